"""The parts of a generic opcode's signature.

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
    """How the bits in each lane of a register are interpreted."""

    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    BOOLEAN = auto()
    ANY = auto()


class Access(Enum):
    """How an opcode accesses memory, which decides its memory operands."""

    LOAD = auto()
    EXTENDING_LOAD = auto()
    STORE = auto()
    TRUNCATING_STORE = auto()
    COPY = auto()
    """A memcpy: one memory operand that stores, followed by one that loads."""
    FILL = auto()
    INDEXED_LOAD = auto()
    INDEXED_STORE = auto()
    UPDATE = auto()
    """A read-modify-write: one atomic memory operand that both loads and stores."""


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
    """The dialect feature under which llc checks the set; None if every LLVM does."""


class Constraint(NamedTuple):
    """A relation between the operands of an instruction."""

    aspect: Aspect | None
    """None if llc does not check the constraint, so that only the fuzzer respects it."""
    fault: Callable[[GenericOperands], Fault | None]
    needs: str | None = None
    """The dialect feature under which llc checks the constraint; None if every LLVM does."""

    def meant(self) -> "Constraint":
        """The same constraint, for an opcode on which llc does not check it."""
        return self._replace(aspect=None)


@dataclass(frozen=True)
class RegisterSlot:
    """A register operand. The opcode's description says which operands share a type."""

    domain: Domain
    checked: tuple[TypeSet, ...] = ()
    meant: tuple[TypeSet, ...] = ()
    number: Callable[[TypeFacts], int | None] | None = None
    """Gives the width or the address space that the operand should have, if there is only one."""

    def must(self, *sets: TypeSet) -> "RegisterSlot":
        """A copy of the slot whose type llc checks to be in all these sets."""
        return replace(self, checked=(*self.checked, *sets))

    def should(self, *sets: TypeSet) -> "RegisterSlot":
        """A copy of the slot whose type should be in all these sets, though llc does not check."""
        return replace(self, meant=(*self.meant, *sets))


@dataclass(frozen=True)
class OtherSlot:
    """An operand that is not a register."""

    kind: type
    what: str = ""
    """How a message describes the operand. It is empty if llc does not check the operand."""
    values: range | None = None
    """The range of an immediate; None if any value is allowed."""
    examples: Callable[[GenericOperands], Sequence[Operand]] | None = None
    """Gives operands to try, for the registers' types. None if the operand is a reference."""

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
        """The index of the operand that can be repeated any number of times."""
        self.lanewise = lanewise
        """Whether the registers that may be vectors are meant to have the same lanes."""

    def type_groups(self, opcode: Opcode, count: int) -> dict[int, int]:
        """Map each register among `count` operands to a group, whose members share a type."""
        if self.repeated == 0:
            return {index: int(index == count - 1) for index in range(count)}
        if self.repeated == 1:
            return {index: int(index > 0) for index in range(count)}
        declared = enumerate(opcode.operands)
        return {index: each.type_index for index, each in declared if each.type_index is not None}

    def faults(self, operands: GenericOperands, aspect: Aspect | None) -> Iterator[Fault]:
        """The faults of the constraints about one aspect that this LLVM checks."""
        dialect = operands.facts.dialect
        for constraint in self.constraints:
            if constraint.aspect is aspect and (
                not constraint.needs or dialect.has(constraint.needs)
            ):
                if fault := constraint.fault(operands):
                    yield fault
