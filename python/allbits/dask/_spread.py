"""Hands a run's shards to Dask, collects them, and merges them."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._native import VERSION, check_runner_files
from .._programs import command as program
from ._cluster import connect, threads_of
from ._command import Command, SpreadError, divide
from ._task import Job, Refusal, SentFile, hash_of, run_shard

# With this many shards for each thread, the last shards leave threads idle for about 1/16 of a run.
_SHARDS_PER_THREAD = 16
_RETRIES = 2
_MAX_SHARDS = 1 << 24

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    #: False if the plain command would exit with status 1.
    passed: bool
    #: What the command prints: the files that it wrote, or the report.
    output: str


def spread(
    command: Sequence[StrPath],
    *,
    client: Any = None,
    shards: int | None = None,
    send: Iterable[StrPath] = (),
    checkpoint: StrPath | None = None,
) -> Result:
    """Runs `["gen", ...]` or `["runner", ...]` in shards on Dask workers, and merges them here.

    `client` is a Dask client, a cluster, a scheduler's address or its file; the default is a new
    cluster on this machine. Each shard gets a copy of the files in `send`. Shards are collected in
    the folder `checkpoint`, and the same call resumes from the shards that are there.
    """
    divided = divide([os.fspath(word) for word in command])
    if shards is not None and shards < 1:
        raise SpreadError("there is at least one shard")
    threads = 1 if client is None else divided.threads or 1
    files = tuple(_read(Path(path)) for path in send)
    hashes = _check_files(divided, files) if divided.is_audit else ()
    job = Job(divided.is_audit, divided.for_shards, threads, os.getcwd(), files, hashes)
    with _collection(job, shards, checkpoint) as folder:
        with connect(client, divided.threads) as connected:
            if job.is_audit and checkpoint is not None:
                _refuse_a_changed_target(connected, job, folder)
            _collect(connected, job, shards, folder)
        return _merge(divided, folder)


def _check_files(command: Command, sent: Iterable[SentFile]) -> tuple[tuple[str, str], ...]:
    """Refuses the output files that `runner` would refuse, and hashes the target's files."""
    reports = [option for option in command.for_merge if not option.startswith("--out=")]
    inputs = [f"--depends={file.path}" for file in sent]
    try:
        named = check_runner_files([*command.for_shards, *reports, *inputs, "--shard=0/1"])
    except ValueError as error:
        raise SpreadError(str(error)) from error
    # An absolute path may name a library of the workers' own system.
    own = (path for path in map(Path, named) if not path.is_absolute() and path.is_file())
    return tuple((str(path), hash_of(path)) for path in own)


def _read(path: Path) -> SentFile:
    if path.is_absolute() or ".." in path.parts:
        raise SpreadError(f"{path}: only a file under the working directory can be sent")
    return SentFile(str(path), path.stat().st_mode & 0o777, path.read_bytes())


class _MergeError(SpreadError):
    """The merge failed. The shards are kept, since they are costly to compute again."""


@contextlib.contextmanager
def _collection(job: Job, shards: int | None, checkpoint: StrPath | None) -> Iterator[Path]:
    """The folder for this run's shards, which is removed once they are no longer needed."""
    if checkpoint is None:
        folder = Path(tempfile.mkdtemp(prefix="allbits-shards-"))
    else:
        run = repr((VERSION, job.is_audit, job.options, job.files, shards)).encode()
        folder = Path(checkpoint) / hashlib.sha256(run).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    except BaseException as error:
        if checkpoint is None and not isinstance(error, _MergeError):
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)


def _refuse_a_changed_target(client: Any, job: Job, folder: Path) -> None:
    """Refuses to resume if the target has changed. A nearly empty shard is its fingerprint."""
    arguments = (_MAX_SHARDS - 1, _MAX_SHARDS, replace(job, threads=1))
    smallest = client.submit(run_shard, *arguments, pure=False, retries=_RETRIES)
    try:
        now = hashlib.sha256(_result(smallest)).digest()
    finally:
        smallest.cancel()
    kept = folder / "target"
    if not any(folder.glob("*.json")):
        kept.write_bytes(now)
    elif not kept.is_file() or kept.read_bytes() != now:
        raise SpreadError(
            f"{folder} is of another audit: the target, or a file that the options name, "
            "has changed; remove it to start afresh"
        )


def _collect(client: Any, job: Job, shards: int | None, folder: Path) -> None:
    from distributed import as_completed

    extension = "json" if job.is_audit else "shard"
    earlier = [path.stem.split("-of-") for path in folder.glob(f"*-of-*.{extension}")]
    done = {int(index) for index, _ in earlier}
    count = int(earlier[0][1]) if earlier else shards
    count = count or _SHARDS_PER_THREAD * threads_of(client)
    if done:
        print(f"allbits-dask: resuming after {len(done)} of {count} shards", file=sys.stderr)

    left, token = [index for index in range(count) if index not in done], uuid.uuid4().hex
    # As a task of its own, the job goes to each worker once, and outlives any of them.
    shared = client.submit(Job, **vars(job), key=f"allbits-job-{token}")
    keys = [(f"allbits-shard-{token}", index) for index in left]
    futures = client.map(run_shard, left, count=count, job=shared, key=keys, retries=_RETRIES)
    try:
        for future in as_completed(futures, loop=client.loop):
            index = future.key[1]
            partial = folder / f".{index}.part"
            partial.write_bytes(_result(future))
            partial.rename(folder / f"{index}-of-{count}.{extension}")
            future.release()
            done.add(index)
            _show(f"{len(done)} of {count} shards")
    finally:
        _show("")
        client.cancel([shared, *(future for future in futures if future.key[1] not in done)])


def _result(future: Any) -> bytes:
    try:
        result: bytes | Refusal = future.result()
    except Exception as error:
        raise SpreadError(str(error) or type(error).__name__) from error
    if isinstance(result, Refusal):
        raise SpreadError(result.message)
    return result


def _show(progress: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{progress}", end="", file=sys.stderr, flush=True)


def _merge(command: Command, folder: Path) -> Result:
    words = [*program("allbits"), "merge", *command.for_merge, "--", str(folder)]
    merged = subprocess.run(words, capture_output=True, check=False)
    messages = merged.stderr.decode(errors="replace")
    if merged.returncode not in (0, 1) or not merged.stdout:
        raise _MergeError(f"{messages.strip()}; the shards are kept in {folder}")
    sys.stderr.write(messages)
    return Result(merged.returncode == 0, os.fsdecode(merged.stdout))
