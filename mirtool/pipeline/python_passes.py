"""Passes written in Python, which run between llc's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mirtool.model import Function, Instruction, Module
from mirtool.pipeline.contracts import FIELDS, INFERRED, Contract, Property
from mirtool.selection import Selection


@dataclass(frozen=True, slots=True)
class PassContext:
    """What a pass may look at, besides its function."""

    module: Module
    selection: Selection


class GiveUp(Exception):
    """Raised by a pass that cannot go on: the function gets `failedISel`, and falls back."""

    def __init__(self, reason: str, instruction: Instruction | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.instruction = instruction


PassFunction = Callable[[Function, PassContext], None]


@dataclass(frozen=True, slots=True)
class PythonPass:
    """A named pass that edits one function in place. `machine_pass` makes one."""

    name: str
    run: PassFunction
    contract: Contract
    before: str | None = None
    after: str | None = None
    """The pass of llc's that it stands next to, unless a list of passes names it."""

    def apply(self, function: Function, context: PassContext) -> None:
        """Run the pass, and keep the function's keys in step as LLVM's pass manager does."""
        _write(function, self.contract.clears, False)
        self.run(function, context)
        _write(function, self.contract.sets, True)


def machine_pass(
    name: str,
    *,
    requires: Iterable[Property] = (),
    sets: Iterable[Property] = (),
    clears: Iterable[Property] = (),
    before: str | None = None,
    after: str | None = None,
) -> Callable[[PassFunction], PythonPass]:
    """Make a pass of `def my_pass(function, context)`."""
    if before and after:
        raise ValueError(f"the pass {name} can stand before a pass or after one, not both")
    contract = Contract(*(frozenset(map(Property, group)) for group in (requires, sets, clears)))
    return lambda run: PythonPass(name, run, contract, before, after)


def _write(function: Function, properties: Iterable[Property], value: bool) -> None:
    for name in properties:
        # LLVM 19 has no keys for the inferred ones, so an absent key stays absent.
        if name not in INFERRED or getattr(function, FIELDS[name]) is not None:
            setattr(function, FIELDS[name], value)
