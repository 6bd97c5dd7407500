"""Generating and mutating MIR, and campaigns that hold mirtool and llc against each other."""

from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating.generator import Generator
from mirtool.fuzz.mutating.mutator import mutate
from mirtool.fuzz.stages import Stage

__all__ = ["Dice", "Generator", "Stage", "mutate"]
