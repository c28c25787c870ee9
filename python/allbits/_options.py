"""Keywords, which become the runner's own options."""

import itertools
import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

#: A name such as "bf16", or a dtype of NumPy, ml_dtypes, PyTorch or JAX.
FormatLike: TypeAlias = Any
#: An int is a bit pattern and a float is a value. A pair of either is an inclusive range.
#: Text is read as on the command line, as in "3C00-3FFF" or "-8..8".
Span: TypeAlias = int | float | tuple[int, int] | tuple[float, float] | str


class AnswerOptions(TypedDict, total=False):
    """The rules that decide an answer, and the cases that are run."""

    round: str
    daz: bool
    ftz: bool
    tininess: Literal["before", "after"]
    saturate: bool
    profile: str
    inputs: Literal["all", "edges", "edges1"]
    cases: int
    seed: int
    a: Span
    b: Span
    c: Span
    values: bool
    patterns: bool
    container: Literal["fp32"]
    threads: int


class AuditOptions(AnswerOptions, total=False):
    """Those, and what results are held to."""

    max_ulp: float
    max_abs: float
    max_rel: float
    tolerance: str
    baseline: str | os.PathLike[str]
    expect: str
    strict_nan: bool
    any_nan: bool
    host_ftz: bool
    vectors: str | os.PathLike[str]
    shard: str
    depends: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def format_name(format: FormatLike) -> str:
    if isinstance(format, str):
        return format
    if type(format).__module__ == "torch":
        return str(format).removeprefix("torch.")
    return str(np.dtype(format).name)


def arguments(options: Mapping[str, object], known: frozenset[str]) -> list[str]:
    """The options as a command line has them."""
    if unknown := sorted(options.keys() - known):
        raise TypeError(
            f"unknown keyword {unknown[0]!r}; the options are {', '.join(sorted(known))}"
        )
    return [
        f"--{key.replace('_', '-')}{_value(key, value)}"
        for key, given in options.items()
        for value in (given if key == "depends" and isinstance(given, list | tuple) else [given])
        if value is not None and value is not False
    ]


def as_keywords(command: str) -> str:
    """The options of a command line, as a call has them."""
    keywords = []
    for word, following in itertools.pairwise([*shlex.split(command), "--"]):
        if word.startswith("--"):
            key = word[2:].replace("-", "_")
            kind = AuditOptions.__annotations__.get(key)
            value = True if following.startswith("--") else following
            keywords.append(f"{key}={kind(value) if kind in (float, int) else value!r}")
    return ", ".join(keywords)


def _value(key: str, value: object) -> str:
    if value is True:
        return ""
    if isinstance(value, os.PathLike):
        return f"={os.fspath(value)}"
    if key in ("a", "b", "c") and not isinstance(value, str):
        ends = value if isinstance(value, tuple) else (value,)
        if all(isinstance(end, int | np.integer) and end >= 0 for end in ends):
            return "=" + "-".join(f"0x{end:X}" for end in ends)
        if all(isinstance(end, float | np.floating) for end in ends):
            return "=" + "..".join(float(end).hex() for end in ends)
        raise TypeError(
            f"{key} takes a bit pattern (an int), a value (a float), or a pair of one kind,"
            f" not {value!r}"
        )
    return f"={value}"
