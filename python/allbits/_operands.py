"""Converts operands to the dtype of their format, and refuses any that would be rounded."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt

from ._dtypes import Array, Encoding


def exactly(operand: npt.ArrayLike, format: str, encoding: Encoding) -> Array:
    """The operand in the dtype for `format`. Raises if the conversion would change a value."""
    given = np.asarray(operand)
    if not isinstance(operand, Sequence) and given.dtype != object:
        return _cast(given, format, encoding)
    # NumPy's common dtype for a list may round: [2**63 + 1, 1] becomes float64.
    items, places = list(_items(operand)), defaultdict(list)
    for place, item in enumerate(items):
        places[_dtype_for(item, format)].append(place)
    held = np.empty(given.size, encoding.dtype(format))
    for dtype, alike in places.items():
        held[alike] = _cast(np.array([items[place] for place in alike], dtype), format, encoding)
    return held.reshape(given.shape)


def _items(operand: object) -> Iterator[object]:
    """The scalars of nested sequences and arrays, each with its own type."""
    if isinstance(operand, int | float | str | bytes | np.generic):
        yield operand
    elif isinstance(operand, Sequence):
        for part in operand:
            yield from _items(part)
    else:
        yield from np.asarray(operand).flat


def _dtype_for(item: object, format: str) -> npt.DTypeLike:
    """A dtype that holds this scalar as it is."""
    if isinstance(item, np.generic):
        return item.dtype
    if isinstance(item, float | complex | str | bytes | bool):
        return type(item)
    if isinstance(item, int) and -(2**63) <= item < 2**64:
        return np.int64 if item < 2**63 else np.uint64
    if not isinstance(item, Real | Decimal):
        raise TypeError(f"an operand cannot be a {type(item).__name__}")
    try:
        # Python compares numbers of any two types exactly.
        if float(item) == item or math.isnan(item):
            return np.float64
    except OverflowError:
        pass
    raise ValueError(f"the operand {item} is not exact in {format}")


def _cast(given: Array, format: str, encoding: Encoding) -> Array:
    dtype, kind = encoding.dtype(format), given.dtype.kind
    is_text = kind in "UT"
    # NumPy would parse bytes, and count a date's ticks.
    is_number = kind in "iu" if encoding.bits else kind not in "UTSMm"
    if given.size and not (is_text if dtype.kind == "T" else is_number):
        raise TypeError(f"an operand of dtype {given.dtype} cannot be held as {dtype}")
    with np.errstate(all="ignore"):
        held = given.astype(dtype, copy=False)
        if given.size and not is_text and given.dtype != dtype:
            if (lost := given[~_is_kept(given, held)]).size:
                raise ValueError(f"the operand {lost[0]} is not exact in {dtype}")
            if np.any(_is_signalling(given) != _is_signalling(held)):
                raise ValueError(
                    f"a signalling NaN does not survive the cast from {given.dtype} to {dtype}: "
                    f"give it as {dtype}, or as a pattern with bits=True"
                )
    if (lost := encoding.unrepresentable(held, format)).size:
        raise ValueError(f"the operand {lost[0]} is not exact in {format}")
    return held


def _is_kept(given: Array, held: Array) -> Any:
    back = held.astype(given.dtype)
    # A cast between integer types wraps, and wraps back.
    kept = (back == given) & ((held < 0) == (given < 0))
    for whole, other in (given, held), (held, given):
        if whole.dtype.kind in "iu" and other.dtype.kind not in "iub":
            # A float beyond an integer type's range may be cast to either end of it.
            limits, wide = np.iinfo(whole.dtype), other.astype(np.longdouble)
            kept &= (wide >= float(limits.min)) & (wide < float(limits.max + 1))
    return kept | (np.isnan(back) & np.isnan(given))


def _is_signalling(array: Array) -> Any:
    """A mask of the signalling NaNs, which only formats with infinities have."""
    is_float = array.dtype.kind in "fV" and array.itemsize <= 8
    if not (is_float and np.isinf(np.array(np.inf).astype(array.dtype))):
        return False
    word = np.dtype(f"u{array.itemsize}")
    quiet = np.array(np.nan).astype(array.dtype).view(word)
    return np.isnan(array) & (array.view(word) & quiet != quiet)
