"""LoongArch's branches."""

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import Exit, TerminatorKind
from mirtool.model import Block, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import OpcodeFlag


class LoongArch(KnownBackend):
    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        """The analysis goes by an opcode's flags, and so takes generic branches too."""
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.BRANCH or flags & OpcodeFlag.INDIRECT_BRANCH:
            return TerminatorKind.OPAQUE
        return TerminatorKind.JUMP if flags & OpcodeFlag.BARRIER else TerminatorKind.CONDITIONAL

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
