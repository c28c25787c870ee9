"""The cluster that a run is spread over."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

from ._command import SpreadError

_LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def connect(given: Any, local_threads: int | None) -> Iterator[Any]:
    """The caller's client, or one for an address, a scheduler file or a new local cluster."""
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise SpreadError(f"{error}: install the extra allbits[dask]") from error
    with contextlib.ExitStack() as stack:
        if given is None:
            # The shards are processes, so one worker inside this one is enough to wait for them.
            given = stack.enter_context(
                LocalCluster(
                    n_workers=1,
                    threads_per_worker=local_threads,
                    processes=False,
                    memory_limit=0,
                    protocol="tcp",
                    host=_LOOPBACK,
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
                    silence_logs=logging.CRITICAL,
                )
            )
        if not isinstance(given, Client):
            is_file = isinstance(given, str) and os.path.isfile(given)
            place = {"scheduler_file" if is_file else "address": given}
            given = stack.enter_context(Client(**place, set_as_default=False))
        yield given


def threads_of(client: Any) -> int:
    """Waits for a worker, and returns how many shards can run at once."""
    if not client.nthreads():
        print("allbits-dask: waiting for a worker", file=sys.stderr)
        client.wait_for_workers(1)
    return max(1, sum(client.nthreads().values()))
