"""Hexagon's reserved registers, predication and branches."""

from typing import TYPE_CHECKING

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.exits import Branch, Role
from mirtool.model import Block, Instruction
from mirtool.target import OpcodeFlag

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext

_PREDICATED = 1 << 10
_NEW_VALUE = 1 << 14


class Hexagon(KnownBackend):
    jumps = "J2_jump"
    conditionals = "J2_jump[tf](new)?(pt)?|ENDLOOP[01]"

    def reserved(self, context: "FunctionContext") -> frozenset[str]:
        subtarget, info = subtarget_of(context), context.function.machine_function_info
        reserved = subtarget.reserved_in("plain")
        base = subtarget.registers.get((info.stack_align_base_reg or "")[1:]) if info else None
        return reserved | {base.name} | base.superregs if base else reserved

    def is_predicated(self, context: "FunctionContext", instruction: Instruction) -> bool:
        return bool(context.opcodes[instruction.opcode].ts_flags & _PREDICATED)

    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        description = context.opcodes[instruction.opcode]
        if exits.target_of(instruction) is None:
            return Role.OPAQUE
        if description.ts_flags & _NEW_VALUE and len(description.operands) == 3:
            return Role.CONDITIONAL
        return super().role(context, instruction)

    def analyze_branch(self, context: "FunctionContext", block: Block) -> exits.Exit | None:
        """This looks inside packets, and takes a block to fall through unless a branch is last."""
        instructions = block.instructions
        if any(each.opcode == "EH_LABEL" for each in instructions):
            return None
        if not instructions or not self._ends_block(context, instructions[-1]):
            return exits.Exit()
        ends = (each for each in instructions if self._ends_block(context, each))
        return exits.read_whole([Branch(each, self.role(context, each)) for each in ends])

    def _ends_block(self, context: "FunctionContext", instruction: Instruction) -> bool:
        flags = context.flags(instruction)
        if not flags & OpcodeFlag.TERMINATOR:
            return False
        is_conditional = flags & OpcodeFlag.BRANCH and not flags & OpcodeFlag.BARRIER
        is_predicated = flags & OpcodeFlag.PREDICABLE and self.is_predicated(context, instruction)
        return bool(is_conditional or not is_predicated)
