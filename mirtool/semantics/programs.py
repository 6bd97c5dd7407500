"""Preparing functions for the interpreter, with the meanings of their target's own opcodes."""

from typing import NamedTuple

from mirtool.backends import backend_module
from mirtool.edit import rename
from mirtool.interpreter.program import Program
from mirtool.model import Function
from mirtool.selection import Selection


def load_program(function: Function, selection: Selection) -> Program:
    program = Program(function, selection)
    backend_module(program.target, "meanings")  # Importing it enters them in the table.
    return program


def _renumbered(before: Function, after: Function) -> Function:
    """The function before, with the ids of its stack objects as in `after` if llc renumbered them.

    llc numbers the objects that it reads from 0 in their order, and puts new ones behind them.
    """
    old, new = before.stack or [], after.stack or []
    names = {each.reference: f"%stack.{at}" for at, each in enumerate(old) if each.id != at}
    kept = [(each.id, each.size) for each in new[: len(old)]]
    if not names or kept != [(at, each.size) for at, each in enumerate(old)]:
        return before
    rename(before := before.model_copy(deep=True), names)
    return before


class Pair(NamedTuple):
    """A function before and after a change. Both sides share their registers and objects."""

    before: Program
    after: Program

    @classmethod
    def of(cls, before: Function, after: Function, selection: Selection) -> "Pair":
        pair = cls(
            load_program(_renumbered(before, after), selection), load_program(after, selection)
        )
        for program, other in (pair, pair[::-1]):
            program.mention(other.physical_registers)
            program.escaped |= other.escaped
            for id, (size, alignment) in program.slots.items():  # A pass may raise an alignment.
                program.slots[id] = size, max(alignment, other.slots.get(id, (0, 1))[1])
        return pair

    @property
    def name(self) -> str:
        return self.after.function.name

    @property
    def fuel(self) -> int:
        """The number of instructions after which a run is given up."""
        return 1000 + 2 * max(self.before.size, self.after.size)
