"""Leaving out what llc would infer, so that it reads the function exactly as before."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from mirtool.analysis import CFG, IsBarrier
from mirtool.edit import registers
from mirtool.edit.comments import drop_key, drop_successors_line
from mirtool.model import Block, Function, Successor, VirtualRegister
from mirtool.model.mapping import YamlMapping, keys_of, nested_mappings
from mirtool.model.probabilities import CERTAIN, probabilities
from mirtool.target import Opcode, OpcodeFlag, Subtarget, load_tables

_ALIGNMENTS = ("alignment", "max_alignment")


def drop_inferred(function: Function, subtarget: Subtarget | None = None) -> None:
    """Drop default keys, and the successors, probabilities and registers that llc would infer.

    Without a `subtarget`, successors stay wherever they depend on the target's own opcodes.
    """
    _drop_successors(function, subtarget)
    registers.inline_entries(function, _inferable_registers(function))
    for field, computed in _computed_properties(function).items():
        if getattr(function, field) is computed:
            drop_key(function, function, field)
    saved = [each.callee_saved_register for each in function.fixed_stack or ()]
    saved += (each.callee_saved_register for each in function.stack or ())
    frame = function.frame_info
    if frame and frame.is_callee_saved_info_valid and any(saved):
        drop_key(function, frame, "is_callee_saved_info_valid")
    _drop_defaults(function, function)


def _drop_defaults(function: Function, mapping: YamlMapping) -> None:
    for inner in nested_mappings(mapping):
        _drop_defaults(function, inner)
    for field, key in keys_of(type(mapping)).items():
        value = getattr(mapping, field)
        if value is None or field == "body":
            continue
        if (
            value == key.default
            or (value == [] and key.default == "")
            # An absent alignment is 1, except that of a constant, which its type decides.
            or (field in _ALIGNMENTS and value == 1 and (mapping.flow or field != "alignment"))
            or (isinstance(value, YamlMapping) and _is_empty(value))
        ):
            drop_key(function, mapping, field)


def _is_empty(mapping: YamlMapping) -> bool:
    has_key = any(getattr(mapping, field) is not None for field in keys_of(type(mapping)))
    return not (has_key or mapping.flow or mapping.unknown)


def _computed_properties(function: Function) -> dict[str, bool]:
    """The values that llc computes for these keys when they are absent."""
    heads = [each for each in function.instructions() if not each.in_bundle]
    operands = registers.virtual_operands(function.instructions())
    defs = [operand for _, _, operand in operands if operand.is_def]
    return {
        "no_phis": not any(instruction.is_phi for instruction in heads),
        "is_ssa": len({operand.name for operand in defs if not operand.subreg}) == len(defs),
        "no_vregs": not registers.creation_order(function),
        "has_fake_uses": any(instruction.opcode == "FAKE_USE" for instruction in heads),
    }


def _inferable_registers(function: Function) -> list[VirtualRegister]:
    """The last entries of `registers` that can go without changing llc's order of registers.

    The order decides their numbers, and with them the choices of many passes.
    """
    table = function.registers or []
    if not table or max(Counter(entry.id for entry in table).values()) > 1:
        return []
    in_body = registers.written_on(function.instructions())
    live_in = (live.virtual_reg for live in function.liveins or () if live.virtual_reg)
    rank = {name: index for index, name in enumerate(dict.fromkeys((*live_in, *in_body)))}
    listed = {entry.reference for entry in table}
    # The entries must come before any register that the table never had.
    limit = min((index for name, index in rank.items() if name not in listed), default=len(rank))
    start = len(table)
    while start:
        entry = table[start - 1]
        name = entry.reference
        if (
            name not in in_body
            or rank[name] > limit
            or in_body[name].register_class not in (None, entry.register_class)
            or not registers.says_only_the_class(entry)
        ):
            break
        start, limit = start - 1, rank[name]
    return table[start:]


def opcodes_of(subtarget: Subtarget | None) -> Mapping[str, Opcode]:
    """The opcodes of a subtarget, or only the generic ones if it is not known."""
    return subtarget.opcodes if subtarget else load_tables().generic_opcodes


def barriers(subtarget: Subtarget | None, unknown: bool = False) -> IsBarrier:
    """A test of whether an opcode is a barrier. It gives `unknown` if the tables lack it."""
    opcodes = opcodes_of(subtarget)

    def is_barrier(name: str) -> bool:
        opcode = opcodes.get(name)
        return unknown if opcode is None else bool(opcode.flags & OpcodeFlag.BARRIER)

    return is_barrier


def sure_successors(function: Function, subtarget: Subtarget | None) -> list[list[int] | None]:
    """For each block, the numbers of the successors that llc would infer.

    A block gets None if the answer depends on whether an unknown opcode is a barrier.
    """
    graphs = [CFG(function, barriers(subtarget, unknown)) for unknown in (False, True)]
    blocks = function.blocks
    found: list[list[int] | None] = []
    for position in range(len(blocks)):
        one, other = (graph.inferred_successors(position) for graph in graphs)
        found.append([blocks[each].number for each in one] if one == other else None)
    return found


def is_even(shares: list[int]) -> bool:
    """Whether some probabilities are all equal, apart from rounding."""
    return not shares or max(shares) - min(shares) <= 1


def _drop_successors(function: Function, subtarget: Subtarget | None) -> None:
    if all(block.successors is None for block in function.blocks):
        return
    for block, inferred in zip(function.blocks, sure_successors(function, subtarget), strict=True):
        if (written := block.successors) is None:
            continue
        shares = probabilities(written)
        # llc rounds the even shares of a written list, but truncates those of an inferred one.
        if [edge.number for edge in written] == inferred and all(
            share == CERTAIN // len(shares) for share in shares
        ):
            drop_successors_line(block)
        elif shares == probabilities([Successor(edge.number) for edge in written]):
            even_out(block)


def even_out(block: Block) -> None:
    """Make all of a block's successors equally likely."""
    if block.successors:
        block.successors = [replace(edge, probability=None) for edge in block.successors]
