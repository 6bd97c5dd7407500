"""Registers with a low-level type, as the rules about generic instructions compare them."""

from typing import NamedTuple

from mirtool.model import LowLevelType
from mirtool.rulekit.instruction import InstructionContext


class Typed(NamedTuple):
    """A register operand with its type. In a message it reads `%0 (s32)`."""

    at: int
    """Its index among the operands."""
    name: str
    type: LowLevelType
    bits: int
    """Of a scalable vector, the least."""

    @property
    def element_bits(self) -> int:
        return self.bits // self.lanes

    @property
    def lanes(self) -> int:
        return self.type.lanes or 1

    @property
    def shape(self) -> tuple[int | None, bool]:
        """Equal for two vectors with the same lanes, and for two types that are no vectors."""
        return self.type.lanes, self.type.scalable

    @property
    def size(self) -> tuple[int, bool]:
        return self.bits, self.type.scalable

    def __str__(self) -> str:
        return f"{self.name} ({self.type})"


def typed(context: InstructionContext, index: int) -> Typed:
    """An operand that the rule `untyped-operand` has let through."""
    low_level_type = context.type(index)
    assert low_level_type is not None
    bits = context.function.size_of(low_level_type)
    return Typed(index, context.name(index), low_level_type, bits)


def same_type(a: LowLevelType, b: LowLevelType) -> bool:
    """Whether LLVM takes two types for one: `s32` matches `i32` and `f32`, which differ."""
    if (a.number, a.lanes, a.scalable) != (b.number, b.lanes, b.scalable):
        return False
    return a.kind == b.kind or ("s" in (a.kind, b.kind) and "p" not in (a.kind, b.kind))


def result_count(context: InstructionContext) -> int:
    """How many definitions an instruction starts with, for an opcode that has any number."""
    count = 0
    while (register := context.register(count)) and register.is_def and not register.implicit:
        count += 1
    return count
