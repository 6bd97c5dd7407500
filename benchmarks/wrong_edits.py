"""Seeded edits that make a function wrong, as the interpreter shows. None may be proved."""

import random
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import zip_longest

from mirtool.diagnostics import MirtoolError
from mirtool.model import Function, Immediate, Module, Predicate, Register, TypedImmediate
from mirtool.selection import Selection
from mirtool.semantics import Evaluation, evaluate
from mirtool.semantics.modules import first_error

KIN = [
    group.split()
    for group in (
        "G_ADD G_SUB G_MUL G_AND G_OR G_XOR G_SMIN G_SMAX G_UMIN G_UMAX G_SDIV G_UDIV G_UREM",
        "G_SHL G_LSHR G_ASHR G_ROTL",
        "G_ZEXT G_SEXT G_ANYEXT",
        "G_LOAD G_ZEXTLOAD G_SEXTLOAD",
        "G_UADDO G_USUBO G_SADDO G_UMULO",
        "G_UADDE G_USUBE G_SADDE",
        "G_FADD G_FSUB G_FMUL G_FMINNUM G_FMAXNUM",
        "G_CTLZ G_CTTZ G_CTPOP",
    )
]
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")


def edit(function: Function, dice: random.Random) -> Function:
    """A copy with one opcode, flag, operand or instruction changed. It need not be valid."""
    edited = function.model_copy(update={"body": deepcopy(function.body)})
    block, instruction = dice.choice([(b, i) for b in edited.blocks for i in b.instructions])
    operands, kind = instruction.operands, dice.randrange(10)
    at = dice.randrange(len(operands)) if operands else None
    if kind < 3:
        instruction.opcode = dice.choice(
            next((k for k in KIN if instruction.opcode in k), ["COPY"])
        )
    elif kind == 3:
        instruction.flags = (dice.choice(("nuw", "nsw", "exact", "disjoint", "nneg")),)
    elif kind == 4 or at is None:
        block.instructions.remove(instruction)
    elif isinstance(operand := operands[at], Immediate | TypedImmediate):
        operands[at] = replace(operand, value=operand.value + dice.choice((-1, 1)))
    elif isinstance(operand, Predicate) and not operand.is_float:
        operands[at] = replace(operand, name=dice.choice(PREDICATES))
    elif isinstance(operand, Register) and not operand.is_def:
        others = [d.name for each in block.instructions for d in each.defs if d.is_virtual]
        operands[at] = Register(dice.choice(others or [operand.name]), implicit=operand.implicit)
    return edited


def _outputs(evaluation: Evaluation) -> dict[object, str]:
    outputs: dict[object, str] = {**evaluation.registers}
    for at, event in enumerate(evaluation.events):
        outputs |= {(at, index): value for index, value in enumerate(event.values.values())}
    for start, data in evaluation.stores.items():
        outputs |= {start + at: byte for at, byte in enumerate(data.split())}
    return outputs


def _contradicts(old: str, new: str) -> bool:
    if "poison" in old:
        return False
    if "poison" in new:
        return True
    digits = zip_longest(*(reversed(text.removeprefix("0x")) for text in (old, new)), fillvalue="0")
    return any(a != b and "?" not in (a, b) for a, b in digits)


def matters(before: Function, edited: Function, selection: Selection, dice: random.Random) -> bool:
    """Whether `evaluate` shows an output that differs on one of a few inputs."""
    inputs: dict[str, int] = {}
    for _ in range(6):
        old, new = (evaluate(each, selection, inputs, fuel=2000) for each in (before, edited))
        if old.is_complete and new.is_complete and not old.undefined:
            ours, theirs = _outputs(old), _outputs(new)
            shared = ours.keys() & theirs.keys()
            if new.undefined or any(_contradicts(ours[key], theirs[key]) for key in shared):
                return True
        # Only registers and first contents of memory vary: all else is not the caller's to pick.
        inputs = {
            name: dice.getrandbits(8) << dice.choice((0, 0, 8, 24)) * name.startswith("$")
            for name in old.inputs
            if name.startswith(("$", "memory"))
        }
    return False


def wrong_edits(
    before: Function, module: Module, after: Function, selection: Selection, seed: int, count: int
) -> Iterator[Function]:
    """Up to `count` valid edits of `after`, which is in `module`, that differ from `before`."""
    dice = random.Random(seed)
    for _ in range(8 * count if any(after.instructions()) else 0):
        edited = edit(after, dice)
        if edited.body == after.body:
            continue
        try:
            is_wrong = not first_error(module, edited, selection) and matters(
                before, edited, selection, dice
            )
        except MirtoolError:
            continue
        if is_wrong:
            yield edited
            if not (count := count - 1):
                return
