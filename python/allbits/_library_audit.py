"""Audits of a whole library."""

import shlex
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from . import _native
from ._audit import on_columns
from ._dtypes import DTYPES, Encoding
from ._libraries import LIBRARIES, Layout, Routine
from ._options import AuditOptions, FormatLike, format_name, normalised
from ._report import Report

_VALUES = Encoding(bits=False, container=None)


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
    keywords = normalised(options, AuditOptions.__optional_keys__)
    for key, chosen in {"format": format, "op": op, "to": to}.items():
        if names := chosen if isinstance(chosen, list | tuple) else [chosen]:
            keywords[key] = ",".join(map(format_name, names))
    audit = _native.Audit(keywords, reproducing_command(library, device), False)
    return Report(audit_routines(library, device, audit))


def reproducing_command(library: str, device: str) -> str:
    """What comes before the options in a command that reproduces a library's failure."""
    device_option = [] if device == "cpu" else ["--device", device]
    return shlex.join(["python", "-m", "allbits", library, *device_option])


def audit_routines(name: str, device: str, audit: _native.Audit) -> _native.Report:
    """Runs each routine of a library that the audit's options select."""
    if name not in LIBRARIES:
        raise ValueError(f"the libraries are {', '.join(LIBRARIES)}, not {name!r}")
    library = LIBRARIES[name](device)
    jobs = {it: _native.Job(it.format, it.op, it.to, 0) for it in library.routines()}
    selected = {
        routine: job
        for routine, job in jobs.items()
        if audit.selects(routine.name, job)
        # A command that reproduces a failure has one case, and has to reach every loop with it.
        and (routine.layout is not Layout.REPEATED or audit.has_one_case(job))
    }
    audit.plan(list(selected.values()))
    with library.context():
        for routine, job in selected.items():
            if reason := _why_unsupported(routine, job):
                audit.skip(routine.name, job, reason)
            else:
                call = on_columns(routine.call, job, _VALUES)
                audit.run(routine.name, job, call, _VALUES.left_aligned)
    version = str(library.module.__version__)
    details = {"version": version, "device": library.device_name}
    description = f"{name} {version} on {library.device_name}"
    return audit.report(f"python:{name}", description, details)


def _why_unsupported(routine: Routine, job: _native.Job) -> str | None:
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
