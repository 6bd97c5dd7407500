"""Comparing MIR by meaning: numbering, defaults, comments and layout do not count."""

from mirtool.diff.comparison import Difference, Hunk, compare, compare_functions, compare_ir

__all__ = ["Difference", "Hunk", "compare", "compare_functions", "compare_ir"]
