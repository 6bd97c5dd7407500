"""Branches, traps, and the markers that do nothing."""

from mirtool.model import BlockRef, JumpTableRef
from mirtool.semantics.domain.terms import TRUE, any_of
from mirtool.semantics.machine.machine import Halt
from mirtool.semantics.machine.step import Step, meaning
from mirtool.semantics.machine.values import Word
from mirtool.syntax import parse_operand


@meaning(
    *("LIFETIME_START", "LIFETIME_END", "G_PREFETCH", "G_INVOKE_REGION_START", "EH_LABEL"),
    *("CFI_INSTRUCTION", "PSEUDO_PROBE", "JUMP_TABLE_DEBUG_INFO", "FAKE_USE"),
)
def nothing(step: Step) -> None:
    """These change no register and no memory."""


@meaning("G_BR")
def jump(step: Step) -> None:
    step.machine.next_block = step.operand(0, BlockRef).number


@meaning("G_BRCOND")
def branch(step: Step) -> None:
    if step.program.is_undefined(step.sources[0].name):
        step.machine.undefined_if(TRUE, "its condition is undefined")
    holds, _ = step.truth(Word.of(step.defined(0, "condition")), step.shape(0))
    step.machine.branch(holds, step.operand(1, BlockRef).number)


@meaning("G_BRJT")
def jump_through_table(step: Step) -> None:
    table, index = step.operand(1, JumpTableRef).id, step.defined(2, "index")
    tables = step.program.function.jump_table
    entries = next(
        each.blocks or [] for each in (tables and tables.entries) or () if each.id == table
    )
    step.machine.undefined_if(index.at_least(len(entries)), "its index is past the table")
    cases: dict[int, list[int]] = {}
    for case, entry in enumerate(entries):
        if type(block := parse_operand(entry)) is BlockRef:
            cases.setdefault(block.number, []).append(case)
    *others, last = cases
    for number in others:
        step.machine.branch(any_of(map(index.eq, cases[number])), number)
        if step.machine.next_block is not None:
            return
    step.machine.next_block = last


@meaning("G_TRAP", "G_UBSANTRAP")
def trap(step: Step) -> None:
    kind = f" {step.immediate(0)}" if step.opcode == "G_UBSANTRAP" else ""
    step.machine.emit(f"{step.opcode}{kind}", [], sees_memory=True)
    raise Halt
