"""BPF's hooks."""

from mirtool.backends.base import BackwardsBackend


class BPF(BackwardsBackend):
    """It is like the usual target, but reads a block's branches from the end."""
