"""The record of one path through a function."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mirtool.model import Instruction
from mirtool.semantics.domain.terms import Term, any_of
from mirtool.semantics.machine.memory import Memory
from mirtool.semantics.machine.registers import RegisterFile
from mirtool.semantics.machine.values import Value, Word


class Event(NamedTuple):
    """Something that the outside can see, such as a call, a return or a volatile access."""

    label: str
    """What it is, apart from the values of its operands."""
    instruction: Instruction
    operands: list[tuple[str, Word]]
    memory: Memory | None
    """The stores since the previous event that could see memory, if this one can."""
    is_understood: bool
    """Whether no other code can stand in for it, as code can for an intrinsic."""
    is_return: bool


class Hazard(NamedTuple):
    """A condition under which an instruction has undefined behaviour."""

    condition: Term
    instruction: Instruction
    reason: str


class Choice(NamedTuple):
    """Bits that the function is free to pick."""

    name: str
    bits: Term
    origin: Term | None
    """The value that it goes with, such as the operand of a `G_ANYEXT`."""
    guess: Term | None
    """What an optimizer is likely to pick."""


@dataclass(slots=True)
class Run:
    """What a function did along one path."""

    registers: RegisterFile
    memory: Memory
    """The stores since the last event that could see memory."""
    events: list[Event] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    path: list[Term] = field(default_factory=list)
    """The conditions that hold because the branches went as they did."""
    applications: list[tuple[str, tuple[Term, ...]]] = field(default_factory=list)
    """The opaque operations that it computed, by their labels, with their operands."""
    opaque_results: dict[str, str] = field(default_factory=dict)
    """How the names of the inputs start that opaque instructions other than calls give, with the
    label of each instruction."""
    liberty: str | None = None
    """Why the function may give other results than those computed, such as a fast-math flag."""
    steps: list[tuple[Instruction, dict[str, Value]]] = field(default_factory=list)
    """Each instruction that ran, with the registers that it wrote."""
    is_complete: bool = True
    """False if it was cut short in a loop."""

    @property
    def is_undefined(self) -> Term:
        return any_of(hazard.condition for hazard in self.hazards)
