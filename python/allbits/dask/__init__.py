"""Spreads a generation or an audit over Dask workers. It needs the extra `allbits[dask]`."""

from ._command import SpreadError
from ._spread import Result, spread

__all__ = ["Result", "SpreadError", "spread"]
