"""What two runs are compared by, and the conditions under which the second is at fault."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple

from mirtool.interpreter.domain.terms import FALSE, TRUE, Term, all_of, any_of, pieces
from mirtool.interpreter.environment import Environment
from mirtool.interpreter.memory import Memory
from mirtool.interpreter.opcodes import run
from mirtool.interpreter.run import Event, Run
from mirtool.interpreter.values import Word
from mirtool.model import Instruction
from mirtool.semantics.programs import Pair


class Output(NamedTuple):
    """A register, an operand of an event or a byte of memory, as both runs leave it."""

    name: str
    before: Word
    after: Word
    before_writer: Instruction | None
    after_writer: Instruction | None
    address: Term | None = None
    stored: Term | None = None
    """The byte that the function before stored at the address, which a later store may hide."""

    @property
    def differences(self) -> list[Term]:
        """Whether each part, such as a lane, has other bits."""
        cuts = {low for word in (self.before, self.after) for low, _ in pieces(word.bits)}
        first, *ends = [*sorted(cuts - {0}), self.before.width]
        spans = [(low, end - low) for low, end in pairwise([first, *ends])]
        lowest = _differ(self.before.resize(first), self.after.resize(first))
        return [lowest, *(_differ(self.before.slice(*at), self.after.slice(*at)) for at in spans)]

    @property
    def is_wrong(self) -> Term:
        return any_of(self.differences)

    @property
    def is_more_poison(self) -> Term:
        if self.after.poison is self.before.poison:
            return FALSE
        return (self.after.poison & ~self.before.poison).ne(0)


def _differ(before: Word, after: Word) -> Term:
    poison = before.poison | after.poison
    if poison.value == 0:
        return before.bits.ne(after.bits)
    return ((before.bits ^ after.bits) & ~poison).ne(0)


class Comparison:
    """The runs of both functions in one environment."""

    def __init__(self, before: Run, after: Run) -> None:
        self.before = before
        self.after = after
        self.is_complete = self.before.is_complete and self.after.is_complete
        self.stray: tuple[Event | None, Event | None] | None = None
        """The first events that are not the same. None stands for the end of the function."""
        self.outputs = list(self._outputs(self.before, self.after))

    @classmethod
    def of(cls, pair: Pair, environment: Environment) -> "Comparison":
        before = run(pair.before, environment, is_reference=True)
        return cls(before, run(pair.after, environment, is_reference=False))

    def _outputs(self, before: Run, after: Run) -> Iterator[Output]:
        for old, new in zip_longest(before.events, after.events):
            if (not old and not before.is_complete) or (not new and not after.is_complete):
                return
            if not (old and new and old.label == new.label):
                self.stray = old, new
                return
            for (_, a), (name, b) in zip(old.operands, new.operands, strict=True):
                what = f"{name} at {new.instruction.opcode}"
                yield Output(what, a, b, old.instruction, new.instruction)
            if old.memory and new.memory:
                yield from _stores(old.memory, new.memory)
        if self.is_complete:
            yield from _stores(before.memory, after.memory)
            a, b = before.registers, after.registers
            for name in {**a.written, **b.written}:
                writers = a.written.get(name), b.written.get(name)
                yield Output(name, a.read(name), b.read(name), *writers)

    @cached_property
    def differences(self) -> list[Term]:
        """The ways in which a value can be wrong, if both runs are defined."""
        return (
            [TRUE] if self.stray else [part for each in self.outputs for part in each.differences]
        )

    @cached_property
    def new_poison_or_ub(self) -> list[Term]:
        """The ways in which the function after can be less defined than the one before."""
        known = {ub.condition for ub in self.before.ub_conditions}
        # A run that was cut short might have come to the same undefined behaviour later.
        ub_conditions = self.after.ub_conditions if self.before.is_complete else ()
        undefined = (each.condition for each in ub_conditions if each.condition not in known)
        return [*undefined, *(output.is_more_poison for output in self.outputs)]

    @cached_property
    def is_wrong(self) -> Term:
        return any_of(self.differences) & ~self.before.is_undefined & ~self.after.is_undefined

    @cached_property
    def is_fault(self) -> Term:
        return any_of((*self.differences, *self.new_poison_or_ub)) & ~self.before.is_undefined

    @cached_property
    def stays_on_path(self) -> Term:
        """Whether the function before takes this path, which may depend on its choices."""
        return all_of(self.before.path)

    @cached_property
    def shows_something(self) -> Term:
        """Whether the function before is defined, and has an output that is not poison."""
        events = self.before.events
        has_event = len(events) > 1 or any(not event.is_return for event in events)
        visible = any_of(output.before.poison.ne(-1) for output in self.outputs)
        return (TRUE if has_event else visible) & ~self.before.is_undefined


def _stores(before: Memory, after: Memory) -> Iterator[Output]:
    old = {stored.address: stored for stored in before.stores()}
    new = {stored.address: stored for stored in after.stores()}
    for address in {**old, **new}:
        a, b = old.get(address), new.get(address)
        words = before.read(address), after.read(address)
        writers = a.writer if a else None, b.writer if b else None
        yield Output("memory", *words, *writers, address, a.byte.bits if a else None)
