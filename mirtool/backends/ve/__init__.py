"""VE's hooks."""

from mirtool.backends.base import KnownBackend


class VE(KnownBackend):
    """It is like the usual target."""
