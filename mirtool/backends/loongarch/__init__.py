"""LoongArch's branches."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from mirtool.backends import exits
from mirtool.backends.base import Backend, BackwardsBackend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.target import OpcodeFlag, Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext
    from mirtool.rulekit.instruction import InstructionContext


class LoongArch(KnownBackend):
    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        """The analysis goes by an opcode's flags, and so takes generic branches too."""
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.BRANCH or flags & OpcodeFlag.INDIRECT_BRANCH:
            return Role.OPAQUE
        return Role.JUMP if flags & OpcodeFlag.BARRIER else Role.CONDITIONAL

    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
