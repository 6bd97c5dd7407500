"""What one LLVM reads and checks."""

from functools import cache

from mirtool.dialect.table import FEATURES


class Dialect:
    """The features of one LLVM."""

    def __init__(self, version: int) -> None:
        self.version = version

    def has(self, feature: str) -> bool:
        """Whether this LLVM has a feature of the dialect table."""
        return FEATURES[feature].is_in(self.version)

    def is_certain(self, feature: str) -> bool:
        """Whether `has` is known for this very LLVM, and not assumed from a version near it."""
        return feature in FEATURES


@cache
def dialect_of(version: int) -> Dialect:
    """The dialect of a release."""
    return Dialect(version)
