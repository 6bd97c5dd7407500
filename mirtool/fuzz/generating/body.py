"""Writing a function's blocks: the edges between them, their PHIs and their terminators."""

from dataclasses import dataclass, field

from mirtool.fuzz.generating import generic_code, target_code
from mirtool.fuzz.generating.generic_code import kind_of
from mirtool.fuzz.generating.writer import FunctionWriter, Values
from mirtool.fuzz.stages import Stage
from mirtool.model.probabilities import CERTAIN

_MOST_BLOCKS = 5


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
    """The virtual registers that hold a value at its end."""


def write_body(writer: FunctionWriter, most_steps: int) -> list[str]:
    """The lines under `body:`, with up to `most_steps` instructions and what those need."""
    dice = writer.dice
    blocks = _lay_out(writer)
    carried = _carried_registers(writer)
    for block in blocks:
        block.values = dict(blocks[_dominator(blocks, block.number)].values)
        writer.start_block(block.lines, block.values, list(carried))
        if block.number and writer.stage is not Stage.ALLOCATED:
            kinds = [_phi_kind(writer) for _ in range(dice.below(3))]
            block.phis = [(writer.define(kind), kind) for kind in kinds]
        for _ in range(dice.between(0, max(1, most_steps // len(blocks)))):
            (generic_code if writer.stage.is_generic else target_code).emit_step(writer)
        writer.may_end_registers = False
        block.terminators = _terminators(writer, block)
        for name in carried:
            writer.make_live(name)
    phis = [[_phi(writer, blocks, block, *phi) for phi in block.phis] for block in blocks]
    lines = []
    for block, its_phis in zip(blocks, phis, strict=True):
        instructions = (*its_phis, *block.lines, *block.terminators)
        content = "\n".join((*_lists(writer, block, carried), *instructions))
        lines.append(f"{writer.symbols.label(block.number)}:")
        lines += (f"  {line}" for line in content.splitlines())
    return lines


def _lay_out(writer: FunctionWriter) -> list[_Block]:
    """Make the CFG. Each block leads to the next, and perhaps to any others but the entry."""
    dice = writer.dice
    count = dice.between(1, _MOST_BLOCKS)
    blocks = [_Block(number) for number in range(count)]
    can_branch = writer.stage.is_generic or writer.instruction_set.conditional_branches
    # Generic jump tables are not legal on every target.
    has_jump_tables = not writer.stage.is_legal and (
        writer.stage.is_generic or writer.idioms.indirect_jump
    )
    for block in blocks[:-1]:
        following = block.number + 1
        wanted = dice.pick((0, 1, 1, 3)) if can_branch else 0
        others = {dice.between(1, count - 1) for _ in range(wanted)} - {following}
        if not has_jump_tables:
            others = set(sorted(others)[:1])
        block.successors = [*sorted(others), following]
    return blocks


def _dominator(blocks: list[_Block], number: int) -> int:
    """A block that dominates this one: the nearest above it that no edge jumps over."""
    for candidate in range(number - 1, 0, -1):
        edges = (successor for block in blocks[:candidate] for successor in block.successors)
        if all(successor <= candidate for successor in edges):
            return candidate
    return 0


def _carried_registers(writer: FunctionWriter) -> list[str]:
    """The physical registers that are live into every block."""
    if writer.stage is not Stage.ALLOCATED:
        return []
    dice, reserved = writer.dice, writer.subtarget.reserved
    classes = [dice.pick(writer.instruction_set.classes) for _ in range(dice.below(3))]
    names = dict.fromkeys(writer.physical(each.members) for each in classes)
    return [name for name in names if name not in reserved]


def _word(writer: FunctionWriter) -> str:
    return str(writer.instruction_set.integer(writer.idioms.word))


def _phi_kind(writer: FunctionWriter) -> str:
    if writer.stage.is_generic:
        return kind_of(writer, writer.dice.pick((_word(writer), "p0")))
    return writer.dice.pick(
        [*writer.values] or [writer.dice.pick(writer.instruction_set.classes).name]
    )


def _phi(
    writer: FunctionWriter, blocks: list[_Block], block: _Block, definition: str, kind: str
) -> str:
    inputs = []
    for predecessor in blocks:
        if block.number in predecessor.successors:
            writer.start_block(predecessor.lines, predecessor.values, [])
            inputs.append(f"{writer.use(kind)}, %bb.{predecessor.number}")
    return f"{definition} = {'G_' * writer.stage.is_generic}PHI {', '.join(inputs)}"


def _terminators(writer: FunctionWriter, block: _Block) -> list[str]:
    """A block's terminators. They stay out of `lines`, to which a PHI may yet add a def."""
    idioms, opcodes = writer.idioms, writer.subtarget.opcodes
    if not block.successors:
        return [target_code.build(writer, opcodes[idioms.returns])] if idioms.returns else []
    if len(block.successors) > 2:
        return [_switch(writer, writer.symbols.jump_table(block.successors))]
    *others, following = (f"%bb.{number}" for number in block.successors)
    terminators = [_branch(writer, target) for target in others]
    if writer.dice.one_in(2):
        if writer.stage.is_generic:
            terminators.append(f"G_BR {following}")
        elif jumps := writer.instruction_set.jumps:
            terminators.append(target_code.build_to(writer, writer.dice.pick(jumps), following))
    return terminators


def _branch(writer: FunctionWriter, target: str) -> str:
    idioms, instruction_set = writer.idioms, writer.instruction_set
    if not writer.stage.is_generic:
        opcode = writer.dice.pick(instruction_set.conditional_branches)
        return target_code.build_to(writer, opcode, target)
    condition = instruction_set.integer(idioms.condition_bits if writer.stage.is_legal else 1)
    return f"G_BRCOND {writer.use(kind_of(writer, condition, idioms.condition_bank))}, {target}"


def _switch(writer: FunctionWriter, table: str) -> str:
    idioms, opcodes = writer.idioms, writer.subtarget.opcodes
    if writer.stage.is_generic:
        writer.emit(f"{writer.define('_(p0)')} = G_JUMP_TABLE {table}")
        address = writer.values["_(p0)"][-1]
        if writer.dice.one_in(3):
            return f"G_BRINDIRECT {address}"
        return f"G_BRJT {address}, {table}, {writer.use(f'_({_word(writer)})')}"
    writer.emit(target_code.build_to(writer, opcodes[idioms.load_address], table))
    return target_code.build(writer, opcodes[idioms.indirect_jump])


def _lists(writer: FunctionWriter, block: _Block, carried: list[str]) -> list[str]:
    """The lines `successors:` and `liveins:`. Without a jump table, llc can infer the first."""
    lines = []
    count = len(block.successors)
    if count > 2 or (count and writer.dice.one_in(2)):
        odds = f"({CERTAIN // count:#010x})" if writer.dice.one_in(2) else ""
        lines.append(f"successors: {', '.join(f'%bb.{each}{odds}' for each in block.successors)}")
    if carried:
        lines.append(f"liveins: {', '.join(f'${name}' for name in carried)}")
    return lines
