"""The record of one path through a function."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mirtool.interpreter.domain.terms import Term, any_of
from mirtool.interpreter.memory import Memory
from mirtool.interpreter.registers import RegisterState
from mirtool.interpreter.values import Value, Word
from mirtool.model import Instruction


class Event(NamedTuple):
    """Something that the outside can see, such as a call, a return or a volatile access."""

    label: str
    """Describes the event without the values of its operands. Equal labels mean equal events."""
    instruction: Instruction
    operands: list[tuple[str, Word]]
    memory: Memory | None
    """The stores since the previous event that could see memory, if this one can."""
    is_understood: bool
    """Whether a pass must keep it. An intrinsic or a library call may become other code instead."""
    is_return: bool


class UBCondition(NamedTuple):
    """A condition under which an instruction has undefined behaviour."""

    condition: Term
    instruction: Instruction
    reason: str


class UndefinedBits(NamedTuple):
    """Bits whose value the function may choose."""

    name: str
    bits: Term
    origin: Term | None
    """The value that they extend or replace, such as the operand of a `G_ANYEXT`."""
    guess: Term | None
    """What an optimizer is likely to pick."""


@dataclass(slots=True)
class Run:
    """What a function did along one path."""

    registers: RegisterState
    memory: Memory
    """The stores since the last event that could see memory."""
    events: list[Event] = field(default_factory=list)
    ub_conditions: list[UBCondition] = field(default_factory=list)
    choices: list[UndefinedBits] = field(default_factory=list)
    path: list[Term] = field(default_factory=list)
    """The conditions that hold because the branches went as they did."""
    applications: list[tuple[str, tuple[Term, ...]]] = field(default_factory=list)
    """The opaque operations that it computed, by their labels, with their operands."""
    opaque_results: dict[str, str] = field(default_factory=dict)
    """The label of each opaque instruction other than a call, by the prefix that the names of its
    results have among the inputs."""
    why_inexact: str | None = None
    """Why the function may give other results than those computed, such as a fast-math flag."""
    steps: list[tuple[Instruction, dict[str, Value]]] = field(default_factory=list)
    """Each instruction that ran, with the registers that it wrote."""
    is_complete: bool = True
    """False if it was cut short in a loop."""

    @property
    def is_undefined(self) -> Term:
        return any_of(ub.condition for ub in self.ub_conditions)
