"""The shapes of instructions. Real files have a few over and over, and each is checked once.

A shape is all that an `InstructionContext` tells without its `function`, less the names that only
the function gives a meaning: those of virtual registers, blocks, metadata and IR values.
"""

from collections.abc import Mapping
from dataclasses import fields
from operator import attrgetter

from mirtool.analysis.survey import RegisterKind
from mirtool.model import (
    BlockRef,
    Instruction,
    IRValue,
    MemoryOperand,
    MetadataRef,
    Register,
    StackRef,
)

Shape = tuple[object, ...]


def _all_fields(of: type, *but: str) -> "attrgetter[Shape]":
    """Read every field but some, so that a new field of the model is part of the shape."""
    return attrgetter(*(each.name for each in fields(of) if each.name not in but))


_INSTRUCTION = _all_fields(Instruction, "operands", "memory", "debug_location", "comments", "line")
_REGISTER = _all_fields(Register, "name", "register_class", "type", "comment", "kind")
_MEMORY = _all_fields(MemoryOperand, "pointer", "size")


def shape_of(instruction: Instruction, vregs: Mapping[str, RegisterKind]) -> Shape:
    """An instruction's shape.

    The parser gives one object for each spelling, so an `id` can stand for a value. Whoever keeps a
    shape must keep `objects_in` it too, or another object could get the same `id`.
    """
    shape: list[object] = [_INSTRUCTION(instruction), instruction.debug_location is None]
    seen: dict[str, int] = {}
    for operand in instruction.operands:
        if type(operand) is Register:
            if (vreg := vregs.get(operand.name)) is not None:
                which = seen.setdefault(operand.name, len(seen))
                shape += _REGISTER(operand), which, vreg.class_name, id(vreg.type), id(operand.type)
                continue
        elif type(operand) is BlockRef or type(operand) is MetadataRef:
            shape += operand.kind, operand.target_flags, operand.comment
            continue
        shape.append(id(operand))
    for memory in instruction.memory:
        pointer = memory.pointer
        place = pointer.kind if type(pointer) is IRValue or type(pointer) is StackRef else pointer
        shape += _MEMORY(memory), memory.size, place
    return tuple(shape)


def objects_in(instruction: Instruction, vregs: Mapping[str, RegisterKind]) -> object:
    """The objects whose `id` is in an instruction's shape."""
    operands = instruction.operands
    named = (vregs.get(each.name) for each in operands if type(each) is Register)
    return [*operands, *[vreg.type for vreg in named if vreg]]
