"""Atomic read-modify-write operations: a load and a store, each of which is an event."""

from collections.abc import Callable
from functools import partial
from operator import add, sub

from mirtool.interpreter.domain.terms import Term
from mirtool.interpreter.opcodes.arithmetic import extremum
from mirtool.interpreter.opcodes.bits import LOGIC
from mirtool.interpreter.opcodes.memory import load, store
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Word, select

_UPDATES: dict[str, Callable[[Term, Term], Term]] = {
    "XCHG": lambda old, value: value,
    "ADD": add,
    "SUB": sub,
    **LOGIC,
    "NAND": lambda old, value: ~(old & value),
    "MIN": partial(extremum, "SMIN"),
    "MAX": partial(extremum, "SMAX"),
    "UMIN": partial(extremum, "UMIN"),
    "UMAX": partial(extremum, "UMAX"),
    "UINC_WRAP": lambda old, value: (~old.below(value)).choose(0, old + 1),
    "UDEC_WRAP": lambda old, value: (old.eq(0) | old.above(value)).choose(value, old - 1),
    "USUB_COND": lambda old, value: old.below(value).choose(old, old - value),
    "USUB_SAT": lambda old, value: old.below(value).choose(0, old - value),
}


@meaning(*(f"G_ATOMICRMW_{name}" for name in _UPDATES))
def read_modify_write(step: Step) -> None:
    address = step.defined(1, "address")
    old = load(step, 1, address)
    value = step.word(2).resize(old.width)
    new = _UPDATES[step.opcode.removeprefix("G_ATOMICRMW_")](old.bits, value.bits)
    store(step, 1, address, Word.of(new, old.is_poison | value.is_poison))
    step.write(step.any_extend(old, step.shape().size))


@meaning("G_ATOMIC_CMPXCHG", "G_ATOMIC_CMPXCHG_WITH_SUCCESS")
def compare_and_exchange(step: Step) -> None:
    first = len(step.results)
    address = step.defined(first, "address")
    old = load(step, first, address)
    matches = old.bits.eq(step.defined(first + 1, "expected value").resize(old.width))
    store(step, first, address, select(matches, step.word(first + 2).resize(old.width), old))
    step.write(step.any_extend(old, step.shape().size))
    if first > 1:
        step.write(Word.of(step.boolean(matches, 1), old.is_poison), 1)
