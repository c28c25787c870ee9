"""Audits of one callable."""

import inspect
import os
import platform
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from . import _native
from ._dtypes import Array, Column, Encoding, to_array, to_bytes
from ._native import AuditError
from ._options import AuditOptions, FormatLike, format_name, normalised
from ._report import Report

_NO_FLAGS = np.empty(0, np.uint8)
#: Phrases in the errors that NumPy raises when an array is used as a number.
_SCALAR_ERRORS = ("converted to Python scalars", "truth value of an array")


def audit(
    fn: Callable[..., object],
    *,
    format: FormatLike,
    op: str,
    to: FormatLike | None = None,
    bits: bool = False,
    name: str | None = None,
    **options: Unpack[AuditOptions],
) -> Report:
    """Checks `fn` against the correctly rounded answers.

    `fn` gets a one-dimensional array for each operand, of the format's own dtype or with `bits` of
    unsigned integers. It returns an array of results, or a pair of the results and their flags.
    `fn` is called on this thread, with one batch after another, and maybe again for a diagnosis.

    Raises `AuditError` if `fn` raises or returns anything else, and `ValueError` for bad options.
    """
    if not callable(fn):
        raise TypeError(f"an audit needs a callable, not {type(fn).__name__}")
    if not isinstance(op, str):
        raise TypeError(f'op is a name such as "sqrt", not {op!r}')
    name = name or str(getattr(fn, "__name__", type(fn).__name__))
    job = _native.Job(format_name(format), op, None if to is None else format_name(to), 0)
    # A ufunc would take an extra operand as its `out` argument.
    if isinstance(fn, np.ufunc) and fn.nin != len(job.operands):
        raise TypeError(f"{name} takes {fn.nin} operand(s), and {op} has {len(job.operands)}")
    encoding = Encoding(bits, options.get("container"))
    if options.get("shard") and (source := _source_file(fn)):
        given = options.get("depends", ())
        options["depends"] = [source, *([given] if isinstance(given, str | os.PathLike) else given)]
    native = _native.Audit(normalised(options, AuditOptions.__optional_keys__), None, bool(bits))
    try:
        native.run(name, job, on_columns(fn, job, encoding), encoding.left_aligned)
    except AuditError as error:
        if any(words in str(error.__cause__) for words in _SCALAR_ERRORS):
            wrapped = f"numpy.vectorize(fn, otypes=[{str(encoding.dtype(job.to))!r}])"
            error.add_note(f"fn is given arrays: for a function of scalars, audit {wrapped}")
        raise

    description = f"a callable under Python {platform.python_version()} and NumPy {np.__version__}"
    return Report(native.report(f"python:{name}", description, {}))


def _source_file(fn: Callable[..., object]) -> str | None:
    """The file that defines a Python function, unless it is compiled or was typed at a prompt."""
    code = getattr(inspect.unwrap(fn), "__code__", None)
    return code.co_filename if code and os.path.isfile(code.co_filename) else None


def on_columns(
    fn: Callable[..., object], job: _native.Job, encoding: Encoding
) -> Callable[[list[Column]], tuple[Array, Array]]:
    """Wraps `fn` for Rust to call, and checks the shape and the dtype of its results."""
    operand_dtypes = [encoding.dtype(name) for name in job.operands]
    result_dtype = encoding.dtype(job.to)

    def call(columns: list[Column]) -> tuple[Array, Array]:
        operands = list(map(to_array, columns, operand_dtypes))
        count = len(operands[0])
        # Overflow and invalid operands are the point of an audit.
        with np.errstate(all="ignore"):
            returned = fn(*operands)
        flags: Array = _NO_FLAGS
        if isinstance(returned, tuple) and len(returned) == 2:
            returned, flags = returned[0], _checked(returned[1], "flags", flags.dtype, count)
        results = _checked(returned, "results", result_dtype, count)
        if (unrounded := encoding.unrepresentable(results, job.to)).size:
            raise AuditError(f"its result {unrounded[0]} is not rounded to {job.to}")
        return to_bytes(results), to_bytes(flags)

    return call


def _checked(returned: object, what: str, dtype: np.dtype[Any], count: int) -> Array:
    if returned is None:
        raise AuditError(f"it returned None for its {what}")
    array = np.asarray(returned)
    if array.shape != (count,):
        raise AuditError(f"its {what} have the shape {array.shape}, not ({count},)")
    # A cast here would round, and the verdict would be on that cast.
    if array.dtype != dtype:
        are_patterns = array.dtype.kind in "iu" and dtype.kind not in "iub"
        remedy = "bits=True is for bit patterns" if are_patterns else "end it with astype"
        raise AuditError(f"its {what} have the dtype {array.dtype}, not {dtype}; {remedy}")
    return array
