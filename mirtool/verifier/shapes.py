"""The shapes of instructions. Real files have a few over and over, and each is checked once.

A shape is all that an `InstructionContext` tells without its `function` and its `subtarget`, less
the names that only the function gives a meaning: those of virtual registers, blocks, metadata and
IR values.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields

from mirtool.analysis.survey import VReg
from mirtool.model import (
    BlockRef,
    Instruction,
    IRValue,
    MemoryOperand,
    MetadataRef,
    Register,
    StackRef,
)
from mirtool.records import getter
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.rule import InstructionRule
from mirtool.target import Subtarget

Shape = tuple[object, ...]


def _all_fields(of: type, *but: str) -> Callable[[object], Shape]:
    """Read every field but some, so that a new field of the model is part of the shape."""
    return getter(*(each.name for each in fields(of) if each.name not in but))


_INSTRUCTION = _all_fields(Instruction, "operands", "memory", "debug_location", "comments", "line")
_REGISTER = _all_fields(Register, "name", "register_class", "type", "comment", "kind")
_MEMORY = _all_fields(MemoryOperand, "pointer", "size")


def shape_of(instruction: Instruction, context: FunctionContext) -> Shape:
    """An instruction's shape.

    The parser gives one object for each spelling, so an `id` can stand for a value.
    """
    description, vregs = context.opcodes.get(instruction.opcode), context.vregs
    shape = [_INSTRUCTION(instruction), id(description), instruction.debug_location is None]
    seen: dict[VReg, int] = {}
    for operand in instruction.operands:
        if type(operand) is Register:
            if (vreg := vregs.get(operand.name)) is not None:
                which = seen.setdefault(vreg, len(seen))
                shape += _REGISTER(operand), vreg.kind, operand.type and id(operand.type), which
                continue
        elif type(operand) is BlockRef or type(operand) is MetadataRef:
            shape += operand.kind, operand.target_flags, operand.comment
            continue
        shape.append(id(operand))
    for memory in instruction.memory:
        pointer = memory.pointer
        place = pointer.kind if type(pointer) is IRValue or type(pointer) is StackRef else pointer
        shape += _MEMORY(memory), id(memory.size), place
    return tuple(shape)


class Remainder:
    """What is left to check of the instructions that have one shape."""

    __slots__ = ("_alive", "passed_on", "rules")

    def __init__(self, rules: Sequence[InstructionRule], instruction: Instruction) -> None:
        self.rules = rules
        """The rules that have not yet passed on the shape alone."""
        self.passed_on: tuple[Subtarget | None, ...] = ()
        """The subtargets on which those have passed too."""
        # The shape has the `id` of these objects, which no other may get while it is in the memo.
        self._alive = (*instruction.operands, instruction.memory)
