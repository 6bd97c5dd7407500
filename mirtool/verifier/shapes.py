"""The shapes of instructions, and which of them have passed the rules.

A shape is all that a rule may depend on unless it is `contextual`: the opcode, and a number for
each part of the line. Real files have a few shapes over and over, and each is checked once.
"""

from typing import NamedTuple

from mirtool.model import BlockRef, Instruction, MetadataRef, Register
from mirtool.rulekit.rule import InstructionRule
from mirtool.rulekit.survey import VReg
from mirtool.target import Subtarget

Shape = tuple[str | int, ...]

_MOST_SHAPES = 2**16


class _Numbers(dict[object, int]):
    """A number for each description of a part. Being negative, it is no object's `id`."""

    def __missing__(self, description: object) -> int:
        number = self[description] = -2 - len(self)
        return number


class Family:
    """What has passed on any of some subtargets, which only their target's own rules tell apart."""

    def __init__(self) -> None:
        self.shapes: set[Shape] = set()
        self.parts: set[str | int] = set()
        self.kept: list[object] = []
        """The objects whose `id` is in a shape. It stays theirs for as long as they live."""
        self._numbers = _Numbers()

    @property
    def is_full(self) -> bool:
        return len(self.shapes) + len(self._numbers) > _MOST_SHAPES

    def shape_of(self, instruction: Instruction, vregs: dict[str, VReg]) -> Shape:
        """The parser gives one object for each spelling, so an `id` can stand for a value.

        This runs on every instruction, so the fields are spelt out: `attrgetter` is slower.
        """
        numbers, it = self._numbers, instruction
        attached = numbers[
            it.flags, it.in_bundle, it.pre_instr_symbol, it.post_instr_symbol, it.heap_alloc_marker,
            it.pcsections, it.mmra, it.cfi_type, it.deactivation_symbol, it.debug_instr_number,
            it.debug_location is None,
        ]  # fmt: skip
        shape: list[str | int] = [it.opcode, id(it.memory), attached]
        seen: dict[str, int] = {}
        for operand in it.operands:
            if type(operand) is Register:
                if vreg := vregs.get(operand.name):
                    register = (
                        vreg.shape, seen.setdefault(operand.name, len(seen)), operand.type is None,
                        operand.is_def, operand.subreg, operand.tied_def, operand.implicit,
                        operand.internal, operand.dead, operand.killed, operand.undef,
                        operand.early_clobber, operand.renamable, operand.debug_use,
                    )  # fmt: skip
                    shape.append(numbers[register])
                    continue
            elif type(operand) is BlockRef or type(operand) is MetadataRef:
                if not operand.target_flags:
                    shape.append(operand.kind)
                    continue
            shape.append(id(operand))
        return tuple(shape)


class Memory(NamedTuple):
    """What has passed on one subtarget."""

    shapes: dict[Shape, list[InstructionRule]]
    """Each with the rules that must run even so."""
    family: Family


def family_of(subtarget: Subtarget) -> object:
    """What the subtargets of a family have in common. DWARF numbers depend on the triple."""
    tables = id(subtarget.opcodes), id(subtarget.classes), id(subtarget.banks)
    triple = subtarget.triple.arch, subtarget.triple.os == "darwin"
    return tables, triple, subtarget.data_layout, subtarget.vector_index_size
