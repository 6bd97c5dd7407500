"""The shapes of instructions. Real files repeat a few shapes, and each is checked only once.

A shape is everything that a rule can read from an `InstructionContext` without using `function` or
`subtarget`. It omits the names of virtual registers, blocks, metadata and IR values, since those
have a meaning only within a function.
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
    """A getter of all fields except `but`, so that a new field of the model joins the shape."""
    return getter(*(each.name for each in fields(of) if each.name not in but))


_INSTRUCTION = _all_fields(Instruction, "operands", "memory", "debug_location", "comments", "line")
_REGISTER = _all_fields(Register, "name", "register_class", "type", "comment", "kind")
_MEMORY = _all_fields(MemoryOperand, "pointer", "size")


def shape_of(instruction: Instruction, context: FunctionContext) -> Shape:
    """An instruction's shape.

    The parser shares one object among equal operands, so an `id` can stand for a value.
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


class PendingRules:
    """The rules that must still be run on instructions of one shape."""

    __slots__ = ("_alive", "passed_on", "rules")

    def __init__(self, rules: Sequence[InstructionRule], instruction: Instruction) -> None:
        self.rules = rules
        """At first all rules; once the shape has passed, those that read beyond it."""
        self.passed_on: tuple[Subtarget | None, ...] = ()
        """The subtargets on which `rules` have passed too."""
        # The shape contains the `id` of these objects, so they must outlive its memo entry.
        self._alive = (*instruction.operands, instruction.memory)
