"""The top-level functions that draw on several packages."""

from mirtool.syntax import dumps

__all__ = ["dumps"]
