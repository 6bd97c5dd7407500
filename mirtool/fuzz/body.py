"""Writing a function's blocks: the edges between them, their PHIs and their terminators."""

from dataclasses import dataclass, field

from mirtool.fuzz import generic_code, target_code
from mirtool.fuzz.draft import Draft, Values
from mirtool.fuzz.generic_code import kind_of
from mirtool.fuzz.stages import Stage

_MOST_BLOCKS = 5
_CERTAIN = 2**31
"""The probability 1."""


@dataclass
class _Block:
    number: int
    successors: list[int] = field(default_factory=list)
    """The next block comes last. Three or more take a jump table."""
    phis: list[tuple[str, str]] = field(default_factory=list)
    """Each one's definition and kind."""
    lines: list[str] = field(default_factory=list)
    terminators: list[str] = field(default_factory=list)
    values: Values = field(default_factory=dict)
    """Those at its end."""


def write_body(draft: Draft, most_steps: int) -> list[str]:
    """The lines under `body:`, with up to `most_steps` instructions and what those need."""
    dice = draft.dice
    blocks = _lay_out(draft)
    carried = _carried_registers(draft)
    for block in blocks:
        block.values = dict(blocks[_dominator(blocks, block.number)].values)
        draft.start_block(block.lines, block.values, list(carried))
        if block.number and draft.stage is not Stage.ALLOCATED:
            kinds = [_phi_kind(draft) for _ in range(dice.below(3))]
            block.phis = [(draft.define(kind), kind) for kind in kinds]
        for _ in range(dice.between(0, max(1, most_steps // len(blocks)))):
            (generic_code if draft.stage.is_generic else target_code).emit_step(draft)
        draft.may_end_registers = False
        block.terminators = _terminators(draft, block)
        for name in carried:
            draft.make_live(name)
    phis = [[_phi(draft, blocks, block, *phi) for phi in block.phis] for block in blocks]
    lines = []
    for block, its_phis in zip(blocks, phis, strict=True):
        instructions = (*its_phis, *block.lines, *block.terminators)
        content = "\n".join((*_lists(draft, block, carried), *instructions))
        lines.append(f"{draft.surroundings.label(block.number)}:")
        lines += (f"  {line}" for line in content.splitlines())
    return lines


def _lay_out(draft: Draft) -> list[_Block]:
    """Each block leads to the next, so all are reached; and may lead to any but the entry."""
    dice = draft.dice
    count = dice.between(1, _MOST_BLOCKS)
    blocks = [_Block(number) for number in range(count)]
    can_branch = draft.stage.is_generic or draft.habits.jump
    for block in blocks[:-1]:
        following = block.number + 1
        wanted = dice.pick((0, 1, 1, 3)) if can_branch else 0
        others = {dice.between(1, count - 1) for _ in range(wanted)} - {following}
        if draft.stage in (Stage.LEGALIZED, Stage.REGBANK_SELECTED):
            others = set(sorted(others)[:1])  # Jump tables are not legal everywhere.
        block.successors = [*sorted(others), following]
    return blocks


def _dominator(blocks: list[_Block], number: int) -> int:
    """The last block before this one that no edge leaps over; for the entry, itself."""
    for candidate in range(number - 1, 0, -1):
        edges = (successor for block in blocks[:candidate] for successor in block.successors)
        if all(successor <= candidate for successor in edges):
            return candidate
    return 0


def _carried_registers(draft: Draft) -> list[str]:
    """The physical registers that are live into every block."""
    if draft.stage is not Stage.ALLOCATED:
        return []
    dice, reserved = draft.dice, draft.subtarget.reserved
    classes = [dice.pick(draft.repertoire.classes) for _ in range(dice.below(3))]
    names = dict.fromkeys(draft.physical(each.members) for each in classes)
    return [name for name in names if name not in reserved]


def _phi_kind(draft: Draft) -> str:
    if draft.stage.is_generic:
        return kind_of(draft, draft.dice.pick((f"s{draft.habits.word}", "p0")))
    return draft.dice.pick([*draft.values] or [draft.dice.pick(draft.repertoire.classes).name])


def _phi(draft: Draft, blocks: list[_Block], block: _Block, definition: str, kind: str) -> str:
    inputs = []
    for predecessor in blocks:
        if block.number in predecessor.successors:
            draft.start_block(predecessor.lines, predecessor.values, [])
            inputs.append(f"{draft.use(kind)}, %bb.{predecessor.number}")
    return f"{definition} = {'G_' * draft.stage.is_generic}PHI {', '.join(inputs)}"


def _terminators(draft: Draft, block: _Block) -> list[str]:
    """They are kept apart, since a PHI may yet need a value from the end of the block."""
    habits, opcodes = draft.habits, draft.subtarget.opcodes
    if not block.successors:
        return [target_code.build(draft, opcodes[habits.returns])] if habits.returns else []
    if len(block.successors) > 2:
        return [_switch(draft, draft.surroundings.jump_table(block.successors))]
    *others, following = (f"%bb.{number}" for number in block.successors)
    terminators = [_branch(draft, target) for target in others]
    if draft.dice.one_in(2):
        if draft.stage.is_generic:
            terminators.append(f"G_BR {following}")
        elif habits.jump:
            terminators.append(target_code.build_idiom(draft, habits.jump, following))
    return terminators


def _branch(draft: Draft, target: str) -> str:
    if not draft.stage.is_generic:
        return target_code.build_idiom(draft, draft.dice.pick(draft.habits.conditionals), target)
    is_legal = draft.stage in (Stage.LEGALIZED, Stage.REGBANK_SELECTED)
    bank, low_level_type = draft.habits.condition if is_legal else (None, "s1")
    return f"G_BRCOND {draft.use(kind_of(draft, low_level_type, bank))}, {target}"


def _switch(draft: Draft, table: str) -> str:
    habits = draft.habits
    if draft.stage.is_generic:
        draft.emit(f"{draft.define('_(p0)')} = G_JUMP_TABLE {table}")
        address = draft.values["_(p0)"][-1]
        if draft.dice.one_in(3):
            return f"G_BRINDIRECT {address}"
        return f"G_BRJT {address}, {table}, {draft.use(f'_(s{habits.word})')}"
    assert habits.address and habits.indirect_jump
    draft.emit(target_code.build_idiom(draft, habits.address, table))
    return target_code.build(draft, draft.subtarget.opcodes[habits.indirect_jump])


def _lists(draft: Draft, block: _Block, carried: list[str]) -> list[str]:
    """The lines `successors:` and `liveins:`. Without a jump table, llc can infer the first."""
    lines = []
    count = len(block.successors)
    if count > 2 or (count and draft.dice.one_in(2)):
        odds = f"({_CERTAIN // count:#010x})" if draft.dice.one_in(2) else ""
        lines.append(f"successors: {', '.join(f'%bb.{each}{odds}' for each in block.successors)}")
    if carried:
        lines.append(f"liveins: {', '.join(f'${name}' for name in carried)}")
    return lines
