"""Shrink a MIR file for as long as a test still finds it interesting."""

from mirtool.reduce.driver import reduce
from mirtool.reduce.predicates import LlcTest, ScriptTest
from mirtool.reduce.problem import Reduction

__all__ = ["LlcTest", "Reduction", "ScriptTest", "reduce"]
