"""Shrink a MIR file for as long as a test still finds it interesting."""

from mirtool.reduce.driver import reduce, reduce_ir
from mirtool.reduce.predicates import LlcTest, ScriptTest
from mirtool.reduce.problem import Reduction

__all__ = ["LlcTest", "Reduction", "ScriptTest", "reduce", "reduce_ir"]
