"""The correct answers, as arrays."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import numpy.typing as npt

from . import _native
from ._dtypes import Array, Encoding, to_array, to_bytes
from ._operands import exactly
from ._options import AnswerOptions, FormatLike, format_name, normalised

#: Answers are computed this many at a time, so that Ctrl-C is noticed between batches.
_BATCH_CASES = 1 << 18
_MAX_CASES = 1 << 26


class Flags(enum.IntFlag):
    """IEEE 754's exception flags, with TestFloat's values."""

    INEXACT = 0x01
    UNDERFLOW = 0x02
    OVERFLOW = 0x04
    DIVIDE_BY_ZERO = 0x08
    INVALID = 0x10


@dataclass(frozen=True, eq=False)
class Answers:
    """Cases and their answers, in arrays of one shape."""

    operands: tuple[Array, ...]
    results: Array
    #: The `Flags` that each case raises.
    flags: npt.NDArray[np.uint8]
    #: True where no standard or profile fixes the result, so that an audit accepts any.
    open: npt.NDArray[np.bool_]


def answers(
    *operands: npt.ArrayLike,
    format: FormatLike,
    op: str,
    to: FormatLike | None = None,
    bits: bool = False,
    **options: Unpack[AnswerOptions],
) -> Answers:
    """The correctly rounded results and their flags.

    Operands are broadcast together, and each has to be exact in `format`. Without operands, the
    cases are a whole input set of at most 2^26 cases. Use `answer_batches` for a larger set.
    """
    solver = _Solver(format, op, to, bits, options, len(operands))
    if operands:
        return solver.answer(operands)
    if (count := solver.native.count()) > _MAX_CASES:
        raise ValueError(
            f"{count:,} cases are more than 2^26: narrow them, or use allbits.answer_batches"
        )
    parts = list(solver.batches())
    return Answers(
        tuple(map(np.concatenate, zip(*(part.operands for part in parts), strict=True))),
        np.concatenate([part.results for part in parts]),
        np.concatenate([part.flags for part in parts]),
        np.concatenate([part.open for part in parts]),
    )


def answer_batches(
    *,
    format: FormatLike,
    op: str,
    to: FormatLike | None = None,
    bits: bool = False,
    **options: Unpack[AnswerOptions],
) -> Iterator[Answers]:
    """The answers for an input set of any size, in order and a batch at a time."""
    return _Solver(format, op, to, bits, options, 0).batches()


class _Solver:
    def __init__(
        self,
        format: FormatLike,
        op: str,
        to: FormatLike | None,
        bits: bool,
        options: AnswerOptions,
        given: int,
    ) -> None:
        keywords = normalised(options, AnswerOptions.__optional_keys__)
        if given and options.keys() & {"inputs", "cases", "a", "b", "c"}:
            raise TypeError("give operands or a set (inputs, cases, a, b, c), but not both")
        self.encoding = encoding = Encoding(bits, options.get("container"))
        job = _native.Job(format_name(format), op, None if to is None else format_name(to), given)
        self.native = _native.Solver(job, encoding.left_aligned, keywords, not given)
        self.formats = job.operands
        self.operand_dtypes = [encoding.dtype(name) for name in job.operands]
        self.result_dtype = encoding.dtype(job.to)

    def batches(self) -> Iterator[Answers]:
        count = self.native.count()
        for start in range(0, count, _BATCH_CASES):
            columns, (results, marks) = self.native.answer_set(
                start, min(count, start + _BATCH_CASES)
            )
            operands = tuple(map(to_array, columns, self.operand_dtypes))
            yield self._answers(operands, results, marks)

    def answer(self, given: tuple[npt.ArrayLike, ...]) -> Answers:
        each = zip(given, self.formats, strict=True)
        held = [exactly(operand, format, self.encoding) for operand, format in each]
        operands = tuple(np.broadcast_arrays(*held))
        columns = [operand.reshape(-1) for operand in operands]
        results, marks = bytearray(), bytearray()
        for start in range(0, operands[0].size, _BATCH_CASES):
            parts = [column[start : start + _BATCH_CASES] for column in columns]
            more_results, more_marks = self.native.answer(
                [part.tolist() if part.dtype.kind == "T" else to_bytes(part) for part in parts]
            )
            results += more_results
            marks += more_marks
        return self._answers(operands, results, marks)

    def _answers(
        self, operands: tuple[Array, ...], results: bytearray, marks: bytearray
    ) -> Answers:
        shape = operands[0].shape
        marked = np.frombuffer(marks, np.uint8).reshape(shape)
        values = to_array(results, self.result_dtype).reshape(shape)
        return Answers(
            operands, values, marked & np.uint8(_native.OPEN - 1), marked >= _native.OPEN
        )
