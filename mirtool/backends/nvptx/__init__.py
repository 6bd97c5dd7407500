"""NVPTX's hooks."""

from mirtool.backends.base import KnownBackend


class NVPTX(KnownBackend):
    """It is like the usual target."""
