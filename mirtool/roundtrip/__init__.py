"""Is print → parse → verify stable? The checks that `roundtrip`, pipelines and the fuzzer share."""

from mirtool.roundtrip.checks import check_function, check_module
from mirtool.roundtrip.results import Check, Mismatch, RoundTrip

__all__ = ["Check", "Mismatch", "RoundTrip", "check_function", "check_module"]
