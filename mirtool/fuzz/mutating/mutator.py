"""Edits to any function, which know its structure: some keep it valid, and some break a rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mirtool.edit import EditError, Editor, drop_probabilities, name_registers, renumber
from mirtool.fuzz.dice import Dice
from mirtool.fuzz.mutating.breaking import BREAKING
from mirtool.fuzz.mutating.recomputing import RECOMPUTING
from mirtool.fuzz.mutating.subject import NoPlace, Subject
from mirtool.model import Block, Function, Instruction
from mirtool.model.body import INSTRUCTION_FLAGS
from mirtool.target import OpcodeFlag, Subtarget

_TRIES = 20
_HARMLESS_FLAGS = ("frame-setup", "frame-destroy", "nsw", "nnan", "nofpexcept", "unpredictable")


def _renumber(subject: Subject) -> None:
    renumber(subject.function)


def _name_registers(subject: Subject) -> None:
    name_registers(subject.function)


def _drop_probabilities(subject: Subject) -> None:
    drop_probabilities(subject.function)


def _drop_kill(subject: Subject) -> None:
    place, register = subject.register(lambda each: each.killed or each.dead)
    place.put(replace(register, killed=False, dead=False))


def _add_flag(subject: Subject) -> None:
    instruction = subject.instruction()
    flags = {*instruction.flags, subject.dice.pick(_HARMLESS_FLAGS)}
    instruction.flags = tuple(flag for flag in INSTRUCTION_FLAGS if flag in flags)


def _align_block(subject: Subject) -> None:
    subject.pick(subject.function.blocks).alignment = 2 ** subject.dice.between(1, 6)


def _add_unreachable_block(subject: Subject) -> None:
    """Add a block at the end, where the last one ends in a barrier and so cannot fall into it."""
    blocks = subject.function.blocks
    last = subject.pick(blocks[-1:])
    if not last.instructions or not subject.flags(last.instructions[-1]) & OpcodeFlag.BARRIER:
        raise NoPlace
    blocks.append(Block(max(block.number for block in blocks) + 1))


def _insert_barrier(subject: Subject) -> None:
    place = _plain_instruction(subject)
    Editor(subject.function, subject.subtarget).insert_before(place, "MEMBARRIER")


def _split_block(subject: Subject) -> None:
    """Split a block that reads no physical register and holds no call frame."""
    place = _plain_instruction(subject)
    editor = Editor(subject.function, subject.subtarget)
    framing = subject.subtarget.call_frame_setup, subject.subtarget.call_frame_destroy
    block = editor.block_of(place)
    for each in block.instructions:
        if each.opcode in framing or any(use.is_physical for use in each.uses):
            raise NoPlace
    editor.split_block(place)


def _plain_instruction(subject: Subject) -> Instruction:
    """An instruction before which any other may be inserted."""
    candidates = []
    for block in subject.function.blocks:
        for each in block.instructions:
            if subject.flags(each) & OpcodeFlag.TERMINATOR or each.opcode == "BUNDLE":
                break
            if not (each.is_phi or each.in_bundle):
                candidates.append(each)
    return subject.pick(candidates)


KEEPING: tuple[Callable[[Subject], None], ...] = (
    *(_add_flag, _drop_kill, _renumber, _name_registers, _drop_probabilities),
    *(_align_block, _add_unreachable_block, _insert_barrier, _split_block),
)


def mutate(function: Function, subtarget: Subtarget, dice: Dice, *, breaking: bool) -> str | None:
    """Make one edit in place and return its name; None if the function has no place for any.

    A `breaking` edit aims at one rule. It may miss, as when the instruction that it deletes was
    not needed.
    """
    return _edit(Subject(function, subtarget, dice), BREAKING if breaking else KEEPING)


def mutate_computation(function: Function, subtarget: Subtarget, dice: Dice) -> str | None:
    """Like `mutate`, with an edit that changes what a generic function computes."""
    return _edit(Subject(function, subtarget, dice), RECOMPUTING)


def _edit(subject: Subject, edits: Sequence[Callable[[Subject], None]]) -> str | None:
    for _ in range(_TRIES):
        edit = subject.dice.pick(edits)
        try:
            edit(subject)
        except (NoPlace, EditError):
            continue
        return edit.__name__.strip("_").replace("_", "-")
    return None
