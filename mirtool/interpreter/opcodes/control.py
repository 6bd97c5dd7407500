"""Branches, traps, and the markers that do nothing."""

from mirtool.interpreter.domain.terms import TRUE, Term, any_of
from mirtool.interpreter.machine import Halt
from mirtool.interpreter.step import Step, meaning
from mirtool.interpreter.values import Unsupported, Word
from mirtool.model import BlockRef, JumpTableRef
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
    _switch(step, {number: any_of(map(index.eq, each)) for number, each in cases.items()})


@meaning("G_BRINDIRECT")
def jump_to_address(step: Step) -> None:
    """Which successor an address stands for is an unknown function."""
    machine, cfg, address = step.machine, step.program.cfg, step.defined(0, "target")
    position = cfg.position[machine.block]
    if not cfg.successors[position]:
        raise Unsupported("a G_BRINDIRECT without successors has no meaning")
    machine.run.applications.append((step.opcode, (address,)))
    target = machine.environment.apply(f"G_BRINDIRECT s{address.width}", [address], 32)
    numbers = sorted(cfg.blocks[at].number for at in cfg.successors[position])
    _switch(step, {number: target.eq(number) for number in numbers})


def _switch(step: Step, conditions: dict[int, Term]) -> None:
    """Jump to the first block whose condition holds, or else to the last."""
    *others, last = conditions
    for number in others:
        step.machine.branch(conditions[number], number)
        if step.machine.next_block is not None:
            return
    step.machine.next_block = last


@meaning("G_TRAP", "G_UBSANTRAP")
def trap(step: Step) -> None:
    kind = f" {step.immediate(0)}" if step.opcode == "G_UBSANTRAP" else ""
    step.machine.emit(f"{step.opcode}{kind}", [], sees_memory=True)
    raise Halt
