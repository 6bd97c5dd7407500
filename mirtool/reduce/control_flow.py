"""Removing blocks and branches, with the edges, PHIs and definitions that depend on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise

from mirtool.analysis.cfg import CFG, ends_in_barrier
from mirtool.analysis.def_use import phi_inputs, phis
from mirtool.edit import Editor
from mirtool.edit.blocks import branch_targets, opcode_flags
from mirtool.edit.call_sites import following_calls
from mirtool.edit.inferred import barriers
from mirtool.edit.registers import declarations, declare
from mirtool.model import Block, BlockRef, Function, Instruction, Register, Successor
from mirtool.reduce.instructions import erase, stub_for, virtual_reads
from mirtool.target import OpcodeFlag, Subtarget


def remove_instructions(
    function: Function, subtarget: Subtarget | None, going: list[Instruction]
) -> None:
    """Remove instructions, and the edges that only they accounted for."""
    branches = {id(each) for each in going if _is_branch(subtarget, each)}
    cut = [b for b in function.blocks if any(id(each) in branches for each in b.instructions)]
    with _editing_edges(function, subtarget):
        erase(function, subtarget, going)
        _drop_stale_edges(function, subtarget, cut)


def remove_blocks(function: Function, subtarget: Subtarget | None, going: list[Block]) -> None:
    """Remove blocks, and the branches to them.

    A block that loses all its predecessors is entered by falling through from the one above it.
    """
    if len(going) == len(function.blocks):
        going = going[1:]  # Most of llc's passes crash on an empty function, whatever the fault.
    gone = {block.number for block in going}
    kept = [block for block in function.blocks if block.number not in gone]
    with _editing_edges(function, subtarget):
        _drop_with_definitions(function, kept, going)
        cut = [block for block in kept if not gone.isdisjoint(_successors(block))]
        for block in cut:
            block.successors = [edge for edge in block.successors or () if edge.number not in gone]
        dangling = [each for block in cut for each in _dangling_branches(block, subtarget, gone)]
        erase(function, subtarget, dangling)
        _drop_stale_edges(function, subtarget, cut)
        _enter_from_above(function, subtarget)
    names = {f"%bb.{number}" for number in gone}
    for table in (function.jump_table and function.jump_table.entries) or ():
        table.blocks = [each for each in table.blocks or () if _unnamed(each) not in names]


def bypass_blocks(function: Function, subtarget: Subtarget | None, going: list[Block]) -> None:
    """Remove blocks, and send control on to the first successor of each."""
    with _editing_edges(function, subtarget):
        erase(function, subtarget, [each for block in going for each in block.instructions])
        editor = Editor(function, subtarget)
        for block in going:
            others = [number for number in _successors(block) if number != block.number]
            to = next((each for each in function.blocks if each.number in others[:1]), None)
            for stub in block.instructions[::-1]:
                if stub.defs[0].is_virtual:
                    function.blocks[0].instructions.insert(0, stub)
            block.instructions = []
            editor.remove_block(block, to)


def merge_blocks(function: Function, subtarget: Subtarget | None, going: list[Block]) -> None:
    """Append each block to the one above it, whose branches are removed."""
    gone = set(map(id, going))
    pairs = [pair for pair in pairwise(function.blocks) if id(pair[1]) in gone]
    with _editing_edges(function, subtarget):
        ends = [i for above, _ in pairs for i in above.instructions if _is_branch(subtarget, i)]
        erase(function, subtarget, ends + [phi for block in going for phi in phis(block)])
        with following_calls(function):
            for above, block in reversed(pairs):
                above.instructions += block.instructions
                above.successors = block.successors
                above.liveins += (each for each in block.liveins if each not in above.liveins)
            function.body = [block for block in function.blocks if id(block) not in gone]
        merged_into: dict[int, int] = {}
        for above, block in pairs:
            merged_into[block.number] = merged_into.get(above.number, above.number)
        for phi in filter(lambda each: each.is_phi, function.instructions()):
            phi.operands = [
                BlockRef(merged_into.get(each.number, each.number))
                if isinstance(each, BlockRef)
                else each
                for each in phi.operands
            ]


@contextmanager
def _editing_edges(function: Function, subtarget: Subtarget | None) -> Iterator[None]:
    """Wrap an edit of the CFG, during which every block has an explicit list of successors.

    Afterwards the PHIs are trimmed to the remaining edges, and lists that llc can infer go again.
    """
    cfg = CFG(function, barriers(subtarget))
    unwritten = {id(block) for block in function.blocks if block.successors is None}
    for block, successors in zip(cfg.blocks, cfg.successors, strict=True):
        if block.successors is None:
            block.successors = [Successor(cfg.blocks[each].number) for each in successors]
    yield
    _trim_phis(function, subtarget)
    cfg = CFG(function, barriers(subtarget))
    for position, block in enumerate(cfg.blocks):
        inferred = cfg.inferred_successors(position)
        if (id(block) in unwritten or not inferred) and inferred == cfg.successors[position]:
            block.successors = None


def _drop_with_definitions(function: Function, kept: list[Block], going: list[Block]) -> None:
    """Drop blocks. A register that only they defined gets a stub in the entry block."""
    declared = declarations(function)
    with following_calls(function):
        function.body = kept
        _trim_phi_entries(function)
        missing = virtual_reads(function.instructions())
        missing &= {each.name for b in going for i in b.instructions for each in i.defs}
        missing -= {each.name for i in function.instructions() for each in i.defs}
        stubs = [stub_for(function, Register(name), declared[name]) for name in sorted(missing)]
        place = len(phis(kept[0]))
        kept[0].instructions[place:place] = stubs
    now = declarations(function)
    declare(function.instructions(), {n: declared[n] for n in now if now[n] != declared[n]})


def _dangling_branches(
    block: Block, subtarget: Subtarget | None, gone: set[int]
) -> list[Instruction]:
    """The branches that must go from a block that has lost successors.

    If the block ends in an unconditional branch that stays, they are those to the lost blocks.
    Otherwise they are all of its branches.
    """
    branches = [each for each in block.instructions if _is_branch(subtarget, each)]
    if branches and gone.isdisjoint(branch_targets(branches[-1])):
        if opcode_flags(subtarget, branches[-1]) & OpcodeFlag.BARRIER:
            return [each for each in branches if not gone.isdisjoint(branch_targets(each))]
    return branches


def _drop_stale_edges(function: Function, subtarget: Subtarget | None, cut: list[Block]) -> None:
    """Drop the edges of the `cut` blocks that no branch, fall-through or landing pad explains."""
    pads = {block.number for block in function.blocks if "landing-pad" in block.flags}
    following = {above.number: below.number for above, below in pairwise(function.blocks)}
    for block in cut:
        flags = (opcode_flags(subtarget, each) for each in block.instructions)
        if any(each & OpcodeFlag.INDIRECT_BRANCH for each in flags):
            continue
        reached = {number for each in block.instructions for number in branch_targets(each)}
        if block.number in following and not ends_in_barrier(block, barriers(subtarget)):
            reached.add(following[block.number])
        numbers = _successors(block)
        block.successors = [Successor(n) for n in numbers if n in reached or n in pads]


def _enter_from_above(function: Function, subtarget: Subtarget | None) -> None:
    """Let control fall through into unreachable blocks, which llc's passes would skip or delete."""
    entered = {n for block in function.blocks for n in _successors(block) if n != block.number}
    for above, block in pairwise(function.blocks):
        if block.number not in entered and not above.successors:
            if not ends_in_barrier(above, barriers(subtarget)):
                above.successors = [Successor(block.number)]


def _trim_phi_entries(function: Function) -> None:
    """Leave each PHI one value for each predecessor, and none for any other block."""
    edges = {(block.number, to) for block in function.blocks for to in _successors(block)}
    for block in function.blocks:
        for phi in phis(block):
            incoming = {
                source.number: (value, source)
                for value, source in phi_inputs(phi)
                if (source.number, block.number) in edges
            }
            phi.operands[1:] = chain.from_iterable(incoming.values())


def _trim_phis(function: Function, subtarget: Subtarget | None) -> None:
    _trim_phi_entries(function)
    if empty := [i for i in function.instructions() if i.is_phi and len(i.operands) == 1]:
        erase(function, subtarget, empty)


def _successors(block: Block) -> list[int]:
    return [edge.number for edge in block.successors or ()]


def _is_branch(subtarget: Subtarget | None, instruction: Instruction) -> bool:
    flags = opcode_flags(subtarget, instruction)
    return bool(flags & OpcodeFlag.BRANCH or branch_targets(instruction))


def _unnamed(reference: str) -> str:
    """`%bb.1` for `%bb.1.loop`."""
    return ".".join(reference.split(".")[:2])
