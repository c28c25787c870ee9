"""Which NumPy dtype holds each format."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import numpy.typing as npt

from . import _native
from ._options import FormatLike, format_name

Array: TypeAlias = npt.NDArray[Any]
#: How a column crosses to and from Rust: little-endian words, or the texts of `decimal`.
Column: TypeAlias = bytearray | list[str]

_NUMPY = "float16 float32 float64 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64"
_ML_DTYPES = """bfloat16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e4m3b11fnuz
    float8_e4m3 float8_e3m4 float8_e8m0fnu float6_e2m3fn float6_e3m2fn float4_e2m1fn"""

DTYPES: dict[str, np.dtype[Any]] = {
    _native.word(dtype.name, False)[0]: dtype
    for dtype in [
        *map(np.dtype, _NUMPY.split()),
        *(np.dtype(getattr(ml_dtypes, name)) for name in _ML_DTYPES.split()),
    ]
}


def dtype(format: FormatLike, *, bits: bool = False, container: str | None = None) -> np.dtype[Any]:
    """The dtype of the arrays that hold a format's values, or with `bits` its patterns."""
    return Encoding(bits, container).dtype(format_name(format))


@dataclass(frozen=True)
class Encoding:
    """Whether arrays hold values or bit patterns, and how the patterns are aligned."""

    bits: bool
    container: str | None

    @property
    def left_aligned(self) -> bool:
        """Whether tf32, ef32 and pxr24 fill the top of a 32-bit word, as in a float32."""
        return not self.bits or self.container is not None

    def dtype(self, format: str) -> np.dtype[Any]:
        name, size, _ = _native.word(format, self.left_aligned)
        if name == "decimal":
            return np.dtypes.StringDType()
        if self.bits or name == "class":
            return np.dtype(f"u{size}")
        if name not in DTYPES:
            raise ValueError(f"no dtype holds {name}: pass bits=True to work on its bit patterns")
        return DTYPES[name]

    def unrepresentable(self, values: Array, format: str) -> Array:
        """The values in a float32 array that the shorter `format` cannot represent."""
        values, spare = values.reshape(-1), _native.word(format, True)[2]
        if self.bits or not spare:
            return values[:0]
        words = values.view(np.uint32)
        kept = words >> spare << spare
        unrepresentable: Array = values[(kept != words) & ~np.isnan(kept.view(np.float32))]
        return unrepresentable


def to_array(column: Column, dtype: np.dtype[Any]) -> Array:
    return np.array(column, dtype) if isinstance(column, list) else np.frombuffer(column, dtype)


def to_bytes(array: Array) -> npt.NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
