"""M68k's addressing modes."""

import re

from mirtool.backends.base import Backend
from mirtool.rulekit.instruction import InstructionContext


class M68k(Backend):
    def allows_register_as_target(self, context: InstructionContext, index: int) -> bool:
        """The addressing mode `k`, relative to the program counter, has an index register."""
        modes = "k[a-z]" if index == 1 else "[a-z]k" if index == len(context.explicit) - 1 else None
        return bool(modes and re.search(rf"[A-Z](8|16|32){modes}(_TC)?$", context.opcode))
