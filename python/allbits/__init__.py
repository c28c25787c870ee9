"""Exhaustive audits of floating-point functions and casts in small formats.

>>> import numpy as np, allbits
>>> allbits.audit(np.sqrt, format="fp16", op="sqrt").passed
True
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *
else:
    # The names are loaded on first use, since the scripts start sooner without NumPy.

    def __getattr__(name):
        # `from . import _native` asks here first, and must not start the other imports.
        if name in ("__all__", "__version__") or not name.startswith("_"):
            api = import_module("._api", __name__)
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
