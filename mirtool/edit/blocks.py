"""Splitting and removing blocks, with PHIs, successors and live-ins kept right."""

from dataclasses import replace

from mirtool.analysis import CFG, LiveRegisters
from mirtool.analysis.cfg import ends_in_barrier
from mirtool.analysis.def_use import phi_inputs, phis
from mirtool.analysis.liveness import bundles_backwards
from mirtool.edit.comments import leave_before
from mirtool.edit.inferred import barriers, opcodes_of, sure_successors
from mirtool.edit.renaming import EditError, rename_in_header
from mirtool.model import (
    Block,
    BlockLiveIn,
    BlockRef,
    Function,
    Instruction,
    Operand,
    Register,
    Successor,
)
from mirtool.model.probabilities import CERTAIN, probabilities
from mirtool.syntax import parse_instruction
from mirtool.target import OpcodeFlag, Subtarget

_JUMP = OpcodeFlag.BRANCH | OpcodeFlag.BARRIER


def split(function: Function, subtarget: Subtarget | None, block: Block, position: int) -> Block:
    """Move the instructions from `position` on into a new block, and return that block."""
    head, moved = block.instructions[:position], block.instructions[position:]
    if moved[0].is_phi or moved[0].in_bundle:
        raise EditError(f"bb.{block.number} cannot be split at a PHI or inside a bundle")
    if any(opcode_flags(subtarget, i) & OpcodeFlag.TERMINATOR or branch_targets(i) for i in head):
        raise EditError(f"bb.{block.number} cannot be split after a branch")
    cfg = _certain_cfg(function, subtarget)
    place = _position(function, block)
    successors = [cfg.blocks[each] for each in cfg.successors[place]]
    number = max(each.number for each in function.blocks) + 1
    tail = Block(number, moved, section=block.section, successors=block.successors)
    block.instructions = head
    if tail.successors is not None:
        block.successors = [Successor(number)]
        if not any(opcode_flags(subtarget, each) & OpcodeFlag.CALL for each in moved):
            successors = _leave_landing_pads(block, tail, successors)
    for successor in successors:
        for phi in phis(successor):
            phi.operands = [_retargeted(each, block, tail) for each in phi.operands]
    if function.tracks_reg_liveness:
        tail.liveins = _live_into(moved, successors, subtarget)
    function.blocks.insert(place + 1, tail)
    return tail


def _leave_landing_pads(head: Block, tail: Block, successors: list[Block]) -> list[Block]:
    """Leave the edges to landing pads on the head, which has the call. Return the others."""
    pads = {each.number for each in successors if "landing-pad" in each.flags}
    if pads:
        edges = _with_probabilities(tail.successors or [])
        thrown = [edge for edge in edges if edge.number in pads]
        rest = CERTAIN - sum(edge.probability or 0 for edge in thrown)
        head.successors = [Successor(tail.number, max(rest, 0)), *thrown]
        tail.successors = [edge for edge in edges if edge.number not in pads]
    return [each for each in successors if each.number not in pads]


def _live_into(
    instructions: list[Instruction], successors: list[Block], subtarget: Subtarget | None
) -> list[BlockLiveIn]:
    """The physical registers that are read, here or in a successor, before they are written."""
    needed = {each.register: each for block in successors for each in block.liveins}
    live = LiveRegisters(subtarget, needed)
    for bundle in bundles_backwards(instructions):
        live.step_back(bundle)
    read = {each.name for instruction in instructions for each in instruction.uses}
    # A register that only passes through keeps its lane mask.
    return [
        needed[name] if name in needed and name not in read else BlockLiveIn(name)
        for name in sorted(live.names())
        if name[0] == "$"
    ]


def remove(function: Function, subtarget: Subtarget | None, block: Block, to: Block | None) -> None:
    """Remove a block, and send its predecessors to `to`, by default its only successor."""
    place = _position(function, block)
    if place == 0:
        raise EditError(f"bb.{block.number} is the entry block, and cannot be removed")
    cfg = _certain_cfg(function, subtarget)
    blocks = cfg.blocks
    sources = [each for each in dict.fromkeys(cfg.predecessors[place]) if each != place]
    successors = [blocks[each] for each in dict.fromkeys(cfg.successors[place]) if each != place]
    if to is None and len(successors) == 1:
        to = successors[0]
    if to is block or (to is None and sources):
        raise EditError(f"say where control is to go in place of bb.{block.number}")
    following = blocks[place + 1] if place + 1 < len(blocks) else None
    before = blocks[place - 1]

    if to is not None:
        target = _position(function, to)
        jump = None
        if place - 1 in sources and to is not following and _falls_into(before, block, subtarget):
            jump = _jump(function, subtarget, before, to)
        newcomers = [blocks[each] for each in sources if target not in cfg.successors[each]]
        _add_phi_entries(to, block, newcomers)
        for source in sources:
            _redirect(blocks[source], block, to)
        if jump:
            before.instructions.append(jump)
        renamed = {f"%bb.{block.number}": f"%bb.{to.number}"}
        rename_in_header(function, renamed, keep_ir_names=False)
    for successor in successors:
        for phi in phis(successor):
            entries = (pair for pair in phi_inputs(phi) if pair[1].number != block.number)
            phi.operands[1:] = [operand for pair in entries for operand in pair]
    del function.blocks[place]
    parts = [block.comments, block.successors_comments, block.liveins_comments]
    parts += (instruction.comments for instruction in block.instructions)
    leave_before(function, following, tuple(line for part in parts for line in part.lines()))


def _add_phi_entries(to: Block, removed: Block, newcomers: list[Block]) -> None:
    """Give the PHIs of `to` an entry for each predecessor that it gains from the removed block."""
    merged = {phi.defs[0].name: phi for phi in phis(removed) if phi.defs}
    for phi in filter(lambda each: each.defs, phis(to)):
        passed = _incoming(phi, removed) or Register(phi.defs[0].name, undef=True)
        inner = merged.get(passed.name)
        for source in newcomers:
            value = (inner and _incoming(inner, source)) or passed
            phi.operands += (value, BlockRef(source.number))


def _redirect(source: Block, old: Block, new: Block) -> None:
    """Send the branches and edges of `source` to `new` in place of `old`, merging equal edges."""
    for instruction in source.instructions:
        if not instruction.is_phi:
            instruction.operands = [_retargeted(each, old, new) for each in instruction.operands]
    if source.successors is None:
        return
    weighted = any(edge.probability is not None for edge in source.successors)
    shares: dict[int, int] = {}
    for edge in _with_probabilities(source.successors):
        number = new.number if edge.number == old.number else edge.number
        shares[number] = shares.get(number, 0) + (edge.probability or 0)
    source.successors = [
        Successor(number, share if weighted else None) for number, share in shares.items()
    ]


def _falls_into(before: Block, block: Block, subtarget: Subtarget | None) -> bool:
    """Whether `before` falls through into `block`. A landing pad is never reached that way."""
    return "landing-pad" not in block.flags and not ends_in_barrier(before, barriers(subtarget))


def _jump(function: Function, subtarget: Subtarget | None, source: Block, to: Block) -> Instruction:
    """An unconditional branch to `to`, generic or the target's own."""
    if not function.selected and any(i.opcode.startswith("G_") for i in function.instructions()):
        return Instruction("G_BR", [BlockRef(to.number)])
    # A branch of the function's own is the best model: it may be Thumb code on an ARM subtarget.
    candidates = [*function.instructions()]
    candidates += [parse_instruction(subtarget.jump)] if subtarget and subtarget.jump else []
    for model in candidates:
        flags = opcode_flags(subtarget, model)
        if (
            flags & (_JUMP | OpcodeFlag.INDIRECT_BRANCH) == _JUMP
            and len(branch_targets(model)) == 1
        ):
            operands = [
                BlockRef(to.number) if isinstance(each, BlockRef) else each
                for each in model.operands
            ]
            return Instruction(model.opcode, operands)
    raise EditError(f"bb.{source.number} needs a branch to bb.{to.number}: insert one first")


def _certain_cfg(function: Function, subtarget: Subtarget | None) -> CFG:
    """The CFG. It raises `EditError` if an edge depends on opcodes of an unknown target."""
    if subtarget is None:
        for block, sure in zip(function.blocks, sure_successors(function, None), strict=True):
            if block.successors is None and sure is None:
                raise EditError(f"only its target can tell the successors of bb.{block.number}")
    return CFG(function, barriers(subtarget))


def _position(function: Function, block: Block) -> int:
    for position, each in enumerate(function.blocks):
        if each is block:
            return position
    raise EditError(f"bb.{block.number} is not a block of '{function.name}'")


def opcode_flags(subtarget: Subtarget | None, instruction: Instruction) -> int:
    """The `OpcodeFlag`s of an instruction. An opcode that the tables lack has none."""
    opcode = opcodes_of(subtarget).get(instruction.opcode)
    return opcode.flags if opcode else 0


def _with_probabilities(edges: list[Successor]) -> list[Successor]:
    shares = zip(edges, probabilities(edges), strict=True)
    return [replace(edge, probability=share) for edge, share in shares]


def branch_targets(instruction: Instruction) -> list[int]:
    """The numbers of the blocks that an instruction names, unless it is a PHI."""
    operands = () if instruction.is_phi else instruction.operands
    return [operand.number for operand in operands if isinstance(operand, BlockRef)]


def _incoming(phi: Instruction, source: Block) -> Register | None:
    return next((value for value, block in phi_inputs(phi) if block.number == source.number), None)


def _retargeted(operand: Operand, old: Block, new: Block) -> Operand:
    if isinstance(operand, BlockRef) and operand.number == old.number:
        return replace(operand, number=new.number, name=None)
    return operand
