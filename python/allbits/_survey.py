"""Audits of a whole library."""

import shlex
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from . import _native
from ._audit import on_columns
from ._dtypes import DTYPES, Holding
from ._libraries import LIBRARIES, Layout, Routine
from ._options import AuditOptions, FormatLike, arguments, format_name
from ._report import Report

_VALUES = Holding(bits=False, container=None)


def audit_library(
    library: str,
    *,
    device: str = "cpu",
    format: FormatLike | Sequence[FormatLike] = (),
    op: str | Sequence[str] = (),
    to: FormatLike | Sequence[FormatLike] = (),
    **options: Unpack[AuditOptions],
) -> Report:
    """Audits the functions and casts of numpy, ml_dtypes, torch or jax, on one of its devices.

    `format`, `op` and `to` select some of them. By default a job of more than 2^24 cases runs its
    edge cases. Each routine is checked on contiguous operands and, where the library has them, on
    strided ones.
    """
    words = arguments(options, AuditOptions.__optional_keys__)
    for key, chosen in {"format": format, "op": op, "to": to}.items():
        names = chosen if isinstance(chosen, list | tuple) else [chosen]
        words += [f"--{key}={format_name(name)}" for name in names]
    return Report(survey(library, device, start(library, device, words, in_shell=False)))


def start(library: str, device: str, words: list[str], *, in_shell: bool) -> _native.Audit:
    command = ["python", "-m", "allbits", library, *(["--device", device] * (device != "cpu"))]
    return _native.Audit(words, shlex.join(command), in_shell)


def survey(name: str, device: str, run: _native.Audit) -> _native.Report:
    if name not in LIBRARIES:
        raise ValueError(f"the libraries are {', '.join(LIBRARIES)}, not {name!r}")
    library = LIBRARIES[name](device)
    jobs = {it: _native.Job(it.format, it.op, it.to, 0) for it in library.routines()}
    selected = {
        routine: job
        for routine, job in jobs.items()
        if run.selects(routine.name, job)
        # A command that reproduces a failure has one case, and has to reach every loop with it.
        and (routine.layout is not Layout.REPEATED or run.is_one_case(job))
    }
    run.match_names(list(selected.values()))
    with library.context():
        for routine, job in selected.items():
            if reason := _lack(routine, job):
                run.skip(routine.name, job, reason)
            else:
                call = on_columns(routine.call, job, _VALUES)
                run.check(routine.name, job, call, _VALUES.left_aligned, len(selected))
    version = str(library.module.__version__)
    details = {"version": version, "device": library.device_name}
    return run.report(f"python:{name}", f"{name} {version} on {library.device_name}", details, None)


def _lack(routine: Routine, job: _native.Job) -> str | None:
    """Why the library does not have the routine for this format or device, if it says so."""
    operands = [np.ones(4, DTYPES[name]) for name in job.operands]
    try:
        with np.errstate(all="ignore"):
            dtype = np.asarray(routine.call(*operands)).dtype
    except Exception as error:  # noqa: BLE001 (the audit meets any other failure again, and names it)
        text = str(error).partition("\n")[0]
        return text if isinstance(error, NotImplementedError) or _says_unsupported(text) else None
    return None if dtype == DTYPES[job.to] else f"it has no such loop, and promotes to {dtype}"


def _says_unsupported(text: str) -> bool:
    phrases = ("not implemented", "not support", "n't support", "unsupported")
    return any(phrase in text.lower() for phrase in phrases)
