"""LoongArch's branches."""

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import Exit, Role
from mirtool.model import Block, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import OpcodeFlag


class LoongArch(KnownBackend):
    def role(self, context: FunctionContext, instruction: Instruction) -> Role:
        """The analysis goes by an opcode's flags, and so takes generic branches too."""
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.BRANCH or flags & OpcodeFlag.INDIRECT_BRANCH:
            return Role.OPAQUE
        return Role.JUMP if flags & OpcodeFlag.BARRIER else Role.CONDITIONAL

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
