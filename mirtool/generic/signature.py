"""What the signature of a generic opcode is made of.

A signature says two things. What is *checked* is what llc's verifier insists on. What is *meant* is
the rest of what LLVM documents: G_ADD of two pointers passes the verifier, but has no meaning.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from mirtool.generic.operands import GenericOperands
from mirtool.generic.types import TypeFacts
from mirtool.model import Immediate, LowLevelType, Operand
from mirtool.records import dataclass
from mirtool.target import Opcode

Fault = tuple[str, int | None]
"""A message, and the index of the operand that it is about."""


class Domain(Enum):
    """What the bits of a register stand for, in each lane."""

    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    BOOLEAN = auto()
    ANY = auto()


class Access(Enum):
    """How an opcode touches memory, which says what memory operands it has."""

    LOAD = auto()
    EXTENDING_LOAD = auto()
    STORE = auto()
    TRUNCATING_STORE = auto()
    COPY = auto()
    """It has one memory operand that stores, and then one that loads."""
    FILL = auto()
    INDEXED_LOAD = auto()
    INDEXED_STORE = auto()
    UPDATE = auto()
    """It has one atomic memory operand that both loads and stores."""


class Aspect(Enum):
    """What a constraint is about. The verifier has one rule for each."""

    VALUE = auto()
    LANES = auto()
    SIZE = auto()
    CAST = auto()
    ELEMENT = auto()
    PART_COUNT = auto()
    SUBVECTOR = auto()
    MASK = auto()


class TypeSet(NamedTuple):
    """Some low-level types, such as the vectors."""

    name: str
    holds: Callable[[LowLevelType], bool]
    needs: str | None = None
    """The dialect feature of the LLVMs that ask for it, if not all do."""


class Constraint(NamedTuple):
    """A relation between the operands of an instruction."""

    aspect: Aspect | None
    """None if it is only meant."""
    fault: Callable[[GenericOperands], Fault | None]
    needs: str | None = None
    """The dialect feature of the LLVMs that check it, if not all do."""

    def meant(self) -> "Constraint":
        """The same relation, for an opcode of which llc does not check it."""
        return self._replace(aspect=None)


@dataclass(frozen=True)
class RegisterSlot:
    """A register operand. Which of them share a type is in the opcode's description."""

    domain: Domain
    checked: tuple[TypeSet, ...] = ()
    meant: tuple[TypeSet, ...] = ()
    number: Callable[[TypeFacts], int | None] | None = None
    """The width or the address space that it is meant to have, if there is only one."""

    def must(self, *sets: TypeSet) -> "RegisterSlot":
        """The same slot, of which llc checks that its type is in all these sets."""
        return replace(self, checked=(*self.checked, *sets))

    def should(self, *sets: TypeSet) -> "RegisterSlot":
        """The same slot, whose type is meant to be in all these sets."""
        return replace(self, meant=(*self.meant, *sets))


@dataclass(frozen=True)
class OtherSlot:
    """An operand that is no register."""

    kind: type
    what: str = ""
    """How a message describes it. Empty if llc does not check the operand."""
    values: range | None = None
    """The numbers that it can be, if not all."""
    examples: Callable[[GenericOperands], Sequence[Operand]] | None = None
    """Operands to try, given the types of the registers. None if it refers to something."""

    def admits(self, operand: object) -> bool:
        if isinstance(operand, Immediate) and self.values:
            return operand.value in self.values
        return isinstance(operand, self.kind)


class Signature:
    """The operands of a generic opcode, results first, and the relations between them."""

    def __init__(
        self,
        *parts: RegisterSlot | OtherSlot | Constraint,
        memory: Access | None = None,
        repeated: int | None = None,
        lanewise: bool = True,
    ) -> None:
        self.operands = tuple(part for part in parts if not isinstance(part, Constraint))
        self.constraints = tuple(part for part in parts if isinstance(part, Constraint))
        self.memory = memory
        self.repeated = repeated
        """The operand that stands for any number of registers of one type."""
        self.lanewise = lanewise
        """Whether the registers that may be vectors are meant to have the same lanes."""

    def type_groups(self, opcode: Opcode, count: int) -> dict[int, int]:
        """Of `count` operands, the registers, each with a number that those of its type share."""
        if self.repeated == 0:
            return {index: int(index == count - 1) for index in range(count)}
        if self.repeated == 1:
            return {index: int(index > 0) for index in range(count)}
        declared = enumerate(opcode.operands)
        return {index: each.type_index for index, each in declared if each.type_index is not None}

    def faults(self, operands: GenericOperands, aspect: Aspect | None) -> Iterator[Fault]:
        """What breaks the constraints about one aspect, in the LLVM that is meant."""
        dialect = operands.facts.dialect
        for constraint in self.constraints:
            if constraint.aspect is aspect and (
                not constraint.needs or dialect.has(constraint.needs)
            ):
                if fault := constraint.fault(operands):
                    yield fault
