"""The operands of one generic instruction, as a signature's constraints see them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mirtool.generic.types import TypeFacts
from mirtool.model import Immediate, LowLevelType


class Typed(NamedTuple):
    """A register operand with its type. In a message it reads `%0 (s32)`."""

    at: int
    """Its index among the operands."""
    type: LowLevelType
    operands: "GenericOperands"

    @property
    def bits(self) -> int:
        """The size in bits. For a scalable vector it is the minimum size."""
        return self.operands.facts.size(self.type)

    @property
    def element_bits(self) -> int:
        return self.operands.facts.element_size(self.type)

    @property
    def lanes(self) -> int:
        return self.type.lanes or 1

    @property
    def size(self) -> tuple[int, bool]:
        """The size in bits, and whether it is multiplied by `vscale`."""
        return self.bits, self.type.scalable

    def __str__(self) -> str:
        return f"{self.operands.name(self.at)} ({self.type})"


class GenericOperands:
    """An instruction's operands, with each register that has a type replaced by that type."""

    __slots__ = ("facts", "name", "opcode", "values")

    def __init__(
        self,
        opcode: str,
        values: Sequence[object],
        facts: TypeFacts,
        name: Callable[[int], str] = "operand {}".format,
    ) -> None:
        self.opcode = opcode
        self.values = values
        self.facts = facts
        self.name = name
        """A function that names the operand at an index, for messages."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: int) -> Typed:
        """An operand that is known to be a register with a type. -1 is the last one."""
        low_level_type = self.values[index]
        assert isinstance(low_level_type, LowLevelType)
        return Typed(index % len(self.values), low_level_type, self)

    def number(self, index: int) -> int:
        """An operand that is known to be a plain number."""
        operand = self.values[index]
        assert isinstance(operand, Immediate)
        return operand.value
