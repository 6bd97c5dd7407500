"""Hexagon's reserved registers, predication and branches."""

from collections.abc import Iterable, Iterator

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import TerminatorKind
from mirtool.backends.frame import Frame
from mirtool.model import Block, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import OpcodeFlag, Subtarget

_PREDICATED = 1 << 10
_NEW_VALUE = 1 << 14


class Hexagon(KnownBackend):
    def function_kinds(self, frame: Frame, subtarget: Subtarget) -> Iterator[str]:
        """The frame pointer is always reserved, and the header names the base pointer."""
        return iter(())

    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        info = frame.function.machine_function_info
        return (info.stack_align_base_reg[1:],) if info and info.stack_align_base_reg else ()

    def is_predicated(self, context: FunctionContext, instruction: Instruction) -> bool:
        return bool(context.opcodes[instruction.opcode].ts_flags & _PREDICATED)

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        description = context.opcodes[instruction.opcode]
        if exits.target_of(instruction) is None:
            return TerminatorKind.OPAQUE
        if description.ts_flags & _NEW_VALUE and len(description.operands) == 3:
            return TerminatorKind.CONDITIONAL
        return super().kind_of(context, instruction)

    def analyze_branch(self, context: FunctionContext, block: Block) -> exits.Exit | None:
        """This looks inside packets, and takes a block to fall through unless a branch is last."""
        instructions = block.instructions
        if any(each.opcode == "EH_LABEL" for each in instructions):
            return None
        if not instructions or not self._ends_block(context, instructions[-1]):
            return exits.Exit()
        ends = (each for each in instructions if self._ends_block(context, each))
        return exits.read_whole([(each, self.kind_of(context, each)) for each in ends])

    def _ends_block(self, context: FunctionContext, instruction: Instruction) -> bool:
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.TERMINATOR:
            return False
        is_conditional = flags & OpcodeFlag.BRANCH and not flags & OpcodeFlag.BARRIER
        is_predicated = flags & OpcodeFlag.PREDICABLE and self.is_predicated(context, instruction)
        return bool(is_conditional or not is_predicated)
