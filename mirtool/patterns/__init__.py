"""A target's TableGen patterns at work on MIR: selecting with them, and testing llc with them."""

from mirtool.patterns.coverage import Outcome, Trial, try_fixtures
from mirtool.patterns.fixtures import Fixture, format_fixtures, make_fixtures
from mirtool.patterns.selector import select_module, select_patterns

__all__ = [
    "Fixture",
    "Outcome",
    "Trial",
    "format_fixtures",
    "make_fixtures",
    "select_module",
    "select_patterns",
    "try_fixtures",
]
