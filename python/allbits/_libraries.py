"""The functions and casts of the array libraries, and how to run them on a device."""

import contextlib
import enum
import functools
import importlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ._dtypes import DTYPES, Array


class Names(NamedTuple):
    """What each library calls an operation."""

    numpy: str | None
    torch: str | None
    jax: str | None


def _everywhere(name: str) -> Names:
    return Names(name, name, f"numpy.{name}")


# These libraries' `remainder` is Python's `%`, which is not IEEE 754's operation of that name.
FUNCTIONS = {
    "add": _everywhere("add"),
    "sub": _everywhere("subtract"),
    "mul": _everywhere("multiply"),
    "div": _everywhere("divide"),
    "sqrt": _everywhere("sqrt"),
    "recip": _everywhere("reciprocal"),
    "rsqrt": Names(None, "rsqrt", "lax.rsqrt"),
    "fmod": _everywhere("fmod"),
    "rint": Names("rint", "round", "numpy.rint"),
    "neg": _everywhere("negative"),
    "abs": _everywhere("abs"),
    "copysign": _everywhere("copysign"),
    "nextafter": _everywhere("nextafter"),
    "minimum": _everywhere("minimum"),
    "maximum": _everywhere("maximum"),
    "fmin": _everywhere("fmin"),
    "fmax": _everywhere("fmax"),
    "eq": Names("equal", "eq", "numpy.equal"),
    "lt": _everywhere("less"),
    "le": _everywhere("less_equal"),
    "isnan": _everywhere("isnan"),
    "isinf": _everywhere("isinf"),
    "exp": _everywhere("exp"),
    "exp2": _everywhere("exp2"),
    "expm1": _everywhere("expm1"),
    "log": _everywhere("log"),
    "log2": _everywhere("log2"),
    "log10": _everywhere("log10"),
    "log1p": _everywhere("log1p"),
    "sin": _everywhere("sin"),
    "cos": _everywhere("cos"),
    "tan": _everywhere("tan"),
    "asin": _everywhere("arcsin"),
    "acos": _everywhere("arccos"),
    "atan": _everywhere("arctan"),
    "sinh": _everywhere("sinh"),
    "cosh": _everywhere("cosh"),
    "tanh": _everywhere("tanh"),
    "asinh": _everywhere("arcsinh"),
    "acosh": _everywhere("arccosh"),
    "atanh": _everywhere("arctanh"),
    "cbrt": Names("cbrt", None, "numpy.cbrt"),
    "erf": Names(None, "erf", "lax.erf"),
    "erfc": Names(None, "erfc", "lax.erfc"),
    "lgamma": Names(None, "lgamma", "lax.lgamma"),
    "tgamma": Names(None, None, "scipy.special.gamma"),
    "pow": _everywhere("pow"),
    "atan2": _everywhere("arctan2"),
    "hypot": _everywhere("hypot"),
    "sigmoid": Names(None, "sigmoid", "nn.sigmoid"),
    "silu": Names(None, "nn.functional.silu", "nn.silu"),
    "gelu": Names(None, "nn.functional.gelu", "nn.gelu"),
    "softplus": Names(None, "nn.functional.softplus", "nn.softplus"),
}
_KEYWORDS = {"jax.nn.gelu": {"approximate": False}}
#: Each of a library's formats is cast to and from these.
_CAST_PARTNERS = ("fp64", "fp32", "fp16")
_FP8 = ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")
#: Arrays are padded to this length, since a shorter array may not reach a library's vector loop,
#: and one element has no stride.
_MIN_LENGTH = 1024


class Layout(enum.Enum):
    """How operands lie in memory, which chooses a library's loop. The value ends a check's name."""

    CONTIGUOUS = ""
    #: Every other element of an array, which most libraries give to their scalar code.
    STRIDED = " (strided)"
    #: One case many times over, so that the vector code gets it too.
    REPEATED = " (repeated)"


class Routine(NamedTuple):
    """One job, and the library's way to do it on NumPy arrays."""

    name: str
    layout: Layout
    format: str
    op: str
    to: str | None
    call: Callable[..., object]


class Library:
    """The adapter for NumPy, and the base class of the other libraries' adapters."""

    name: ClassVar[str] = "numpy"
    #: The module that holds the library's functions, which is also its field in `Names`.
    namespace: ClassVar[str] = "numpy"
    formats: ClassVar[tuple[str, ...]] = ("fp16",)
    #: Formats that the library can store and cast, but has no arithmetic for.
    storage: ClassVar[tuple[str, ...]] = ()
    layouts: ClassVar[tuple[Layout, ...]] = tuple(Layout)

    def __init__(self, device: str) -> None:
        self.module: Any = importlib.import_module(self.name)
        self.device_name = self.open(device)

    def open(self, device: str) -> str:
        """Selects a device, and returns its description."""
        if device != "cpu":
            raise ValueError(f"{self.name} has only the device cpu, not {device}")
        return device

    def context(self) -> contextlib.AbstractContextManager[object]:
        """The context manager in which the library's routines run."""
        return contextlib.nullcontext()

    def send(self, array: Array) -> Any:
        return array

    def fetch(self, result: Any) -> object:
        return result

    def cast(self, to: np.dtype[Any], value: Any) -> Any:
        return value.astype(to)

    def routines(self) -> Iterator[Routine]:
        for format, (op, names) in itertools.product(self.formats, FUNCTIONS.items()):
            if name := getattr(names, self.namespace):
                path = f"{self.namespace}.{name}"
                module, _, attribute = path.rpartition(".")
                function = getattr(importlib.import_module(module), attribute)
                function = functools.partial(function, **_KEYWORDS.get(path, {}))
                yield from self._in_each_layout(path, format, op, None, function)
        pairs = itertools.product(self.formats + self.storage, _CAST_PARTNERS)
        casts = [cast for own, other in pairs for cast in [(other, own), (own, other)]]
        for format, to in dict.fromkeys(casts):
            if format != to:
                function = functools.partial(self.cast, DTYPES[to])
                yield from self._in_each_layout(
                    f"{self.name} cast", format, "convert", to, function
                )

    def _in_each_layout(
        self, name: str, format: str, op: str, to: str | None, function: Callable[..., Any]
    ) -> Iterator[Routine]:
        for layout in self.layouts:
            call = functools.partial(self._call, function, layout)
            yield Routine(name + layout.value, layout, format, op, to, call)

    def _call(self, function: Callable[..., Any], layout: Layout, *operands: Array) -> object:
        count = len(operands[0])
        is_padded = layout is not Layout.CONTIGUOUS and count < _MIN_LENGTH
        if is_padded:
            operands = tuple(np.resize(operand, _MIN_LENGTH) for operand in operands)
        if layout is Layout.STRIDED:
            # The view is taken on the device, since a copy to there would close the gaps.
            sent = [self.send(operand.repeat(2))[::2] for operand in operands]
        else:
            sent = [self.send(operand) for operand in operands]
        results = self.fetch(function(*sent))
        return np.asarray(results)[:count] if is_padded else results


class MlDtypes(Library):
    name = "ml_dtypes"
    formats = ("bf16", *_FP8, "e4m3b11fnuz", "ieee-4-3", "ieee-3-4", "e2m3fn", "e3m2fn", "e2m1fn")
    storage = ("e8m0",)


class Torch(Library):
    name = namespace = "torch"
    formats = ("fp16", "bf16")
    storage = (*_FP8, "e8m0")

    def open(self, device: str) -> str:
        self.device = self.module.zeros(1, device=device).device
        backend = getattr(self.module, self.device.type, None)
        named = hasattr(backend, "get_device_name")
        return f"{device} ({backend.get_device_name(self.device)})" if backend and named else device

    def _dtype(self, dtype: np.dtype[Any]) -> Any:
        if not hasattr(self.module, dtype.name):
            raise NotImplementedError(f"this PyTorch has no {dtype.name}")
        return getattr(self.module, dtype.name)

    # PyTorch and NumPy share no dtype for bf16 or fp8, so values cross as integers.
    def send(self, array: Array) -> Any:
        words = self.module.from_numpy(array.view(f"i{array.itemsize}"))
        return words.view(self._dtype(array.dtype)).to(self.device)

    def fetch(self, result: Any) -> object:
        dtype = np.dtype(str(result.dtype).removeprefix("torch."))
        return result.cpu().contiguous().view(self.module.uint8).numpy().view(dtype)

    def cast(self, to: np.dtype[Any], value: Any) -> Any:
        return value.to(self._dtype(to))


class Jax(Library):
    name = namespace = "jax"
    formats = ("fp16", "bf16")
    storage = (*_FP8, "e4m3b11fnuz", "e2m1fn", "e8m0")
    # A slice of a JAX array is a contiguous copy.
    layouts = (Layout.CONTIGUOUS, Layout.REPEATED)

    def open(self, device: str) -> str:
        platform, _, number = device.partition(":")
        devices = self.module.devices(platform)
        if int(number or 0) not in range(len(devices)):
            raise ValueError(f"jax has {len(devices)} {platform} device(s), so no {device}")
        self.device = devices[int(number or 0)]
        return device if platform == "cpu" else f"{device} ({self.device.device_kind})"

    def context(self) -> contextlib.AbstractContextManager[object]:
        # Without this, JAX rounds fp64 operands to fp32 on their way in. The global setting would
        # lose to a caller's own context. Older versions have `enable_x64` in `jax.experimental`.
        is_new = hasattr(self.module, "enable_x64")
        home = self.module if is_new else importlib.import_module("jax.experimental")
        context: contextlib.AbstractContextManager[object] = home.enable_x64(True)
        return context

    def send(self, array: Array) -> Any:
        return self.module.device_put(array, self.device)


LIBRARIES = {library.name: library for library in (Library, MlDtypes, Torch, Jax)}
