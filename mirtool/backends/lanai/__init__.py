"""Lanai's branches."""

from mirtool.backends.base import BackwardsBackend
from mirtool.backends.exits import Exit
from mirtool.model import Instruction


class Lanai(BackwardsBackend):
    def joins(self, branch: Instruction, found: Exit) -> bool:
        return False
