"""Lanai's stack and branches."""

from mirtool.backends.base import BackwardsBackend
from mirtool.backends.exits import Exit
from mirtool.model import Instruction


class Lanai(BackwardsBackend):
    stack_alignment = 8

    def joins(self, branch: Instruction, found: Exit) -> bool:
        return False
