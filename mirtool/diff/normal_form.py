"""A function's normal form: lines in which equivalent functions differ only by their numbering."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mirtool.analysis.alignment import natural_alignment
from mirtool.edit import drop_inferred, drop_register_table
from mirtool.edit.call_sites import call_entries, instruction_at
from mirtool.edit.inferred import is_even, sure_successors
from mirtool.edit.memory import address_space
from mirtool.edit.registers import declarations, declare
from mirtool.edit.renaming import NUMBERED_KINDS, rename_in_header
from mirtool.edit.stripping import without_ir_name
from mirtool.ir import DataLayout, IRIndex
from mirtool.model import (
    Block,
    FixedStackRef,
    FloatImmediate,
    Function,
    LowLevelType,
    MemoryOperand,
    Operand,
    Register,
    StackRef,
    TypedImmediate,
)
from mirtool.model.header import TableEntry
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.model.probabilities import probabilities
from mirtool.syntax import format_instruction
from mirtool.syntax.print_body import format_label
from mirtool.target import Subtarget

_SHOWN_IN_THE_BODY = ("name", "body", "callSites", "calledGlobals")
_ENTRY = re.compile(rf"%(?:(?:{NUMBERED_KINDS})\.)?\d+")


class NormalForm(NamedTuple):
    header: list[str]
    body: list[str]


def normal_form(original: Function, subtarget: Subtarget | None, ir: IRIndex) -> NormalForm:
    """The function's header and body, each spelled in the one way that `diff` compares."""
    function = _copy(original)
    edges = _edges(function, subtarget)
    for block in function.blocks:
        block.successors = None
    drop_inferred(function)
    drop_register_table(function)
    rename_in_header(function, {}, keep_ir_names=False)
    _drop_implied_alignment(function)

    declared = declarations(function)
    layout = DataLayout(subtarget.data_layout) if subtarget else None
    for instruction in function.instructions():
        instruction.operands = list(map(_normal_operand, instruction.operands))
        instruction.memory = tuple(
            _normal_memory(each, address_space(each, function, ir), layout)
            for each in instruction.memory
        )
        instruction.flags = tuple(sorted(set(instruction.flags)))
    declare(function.instructions(), declared)

    body = list(_body_lines(function, edges))
    # The order of a table does not count, so its entries are sorted by their first use.
    mentioned = dict.fromkeys(name for line in body for name in _ENTRY.findall(line))
    rank = {name: index for index, name in enumerate(mentioned)}
    header = list(_header_lines(function))
    entries = sorted(
        (line.partition(": ") for line in header if line[0] == "%"),
        key=lambda parts: (rank.get(parts[0], len(rank)), parts[0].rstrip("0123456789"), parts[2]),
    )
    return NormalForm([*(line for line in header if line[0] != "%"), *map("".join, entries)], body)


def _copy(function: Function) -> Function:
    """A deep copy, several times faster than the general one on a long body."""
    copy = function.model_copy(update={"body": None}).model_copy(deep=True)
    copy.body = [
        replace(
            block, instructions=[replace(i, operands=[*i.operands]) for i in block.instructions]
        )
        for block in function.blocks
    ]
    return copy


def _drop_implied_alignment(function: Function) -> None:
    """Drop a `maxAlignment` that llc would reach anyway from the stack objects' alignments."""
    alignments = [each.alignment or 1 for each in function.stack or ()]
    alignments += (each.alignment or 1 for each in function.fixed_stack or ())
    frame = function.frame_info
    if frame and (frame.max_alignment or 1) <= max(alignments, default=1):
        frame.max_alignment = None


def _edges(function: Function, subtarget: Subtarget | None) -> list[str]:
    """Each block's successors in layout order, with their probabilities unless those are even."""
    position = {block.number: index for index, block in enumerate(function.blocks)}
    lines = []
    for block, inferred in zip(function.blocks, sure_successors(function, subtarget), strict=True):
        numbers = (
            inferred or [] if block.successors is None else [e.number for e in block.successors]
        )
        shares = probabilities(block.successors or [])
        labels = [""] * len(numbers) if is_even(shares) else [f"({p:#010x})" for p in shares]
        edges = sorted(zip(numbers, labels, strict=True), key=lambda e: position.get(e[0], -1))
        lines.append(", ".join(f"%bb.{number}{label}" for number, label in edges))
    return lines


def _body_lines(function: Function, edges: list[str]) -> Iterator[str]:
    notes: dict[int, str] = {}
    for call in call_entries(function):
        place = id(instruction_at(function, call))
        facts = ", ".join(_pairs(call, ("bb", "offset")))
        notes[place] = f"{notes.get(place, '')} ; call site {{ {facts} }}"
    for block, successors in zip(function.blocks, edges, strict=True):
        yield format_label(block)
        if successors:
            yield f"  successors: {successors}"
        if block.liveins:
            yield f"  liveins: {_liveins(block)}"
        for instruction in block.instructions:
            margin = "    " if instruction.in_bundle else "  "
            yield margin + format_instruction(instruction) + notes.get(id(instruction), "")


def _liveins(block: Block) -> str:
    every_lane = (None, (1 << 64) - 1)
    names = {
        live.register if live.lane_mask in every_lane else f"{live.register}:{live.lane_mask:#x}"
        for live in block.liveins
    }
    return ", ".join(sorted(names))


def _normal_operand(operand: Operand) -> Operand:
    if operand.comment is not None:
        operand = replace(operand, comment=None)
    if isinstance(operand, Register) and (operand.register_class or operand.type):
        operand = replace(operand, register_class=None, type=None)
    if isinstance(operand, Register) and operand.debug_use:
        return replace(operand, debug_use=False)
    if isinstance(operand, TypedImmediate) and 0 < operand.bits <= 1 << 23:
        half = 1 << (operand.bits - 1)
        return replace(operand, value=(operand.value + half) % (2 * half) - half)
    if isinstance(operand, FloatImmediate):
        return replace(operand, literal=_normal_float(operand.literal))
    return without_ir_name(operand)


def _normal_float(literal: str) -> str:
    """One spelling for each double, decimal or hexadecimal. A NaN keeps its bits."""
    if re.fullmatch(r"0x[0-9A-Fa-f]{1,16}", literal):
        value = struct.unpack(">d", int(literal, 16).to_bytes(8))[0]
        return repr(value) if value == value else f"0x{int(literal, 16):016X}"
    return (
        repr(float(literal)) if re.fullmatch(r"[-+]?\d+\.\d*([eE][-+]?\d+)?", literal) else literal
    )


def _normal_memory(
    memory: MemoryOperand, space: int | None, layout: DataLayout | None
) -> MemoryOperand:
    if space is None and layout and isinstance(memory.pointer, StackRef | FixedStackRef):
        space = layout.stack_space
    if isinstance(memory.size, int):
        memory = replace(memory, size=LowLevelType("s", 8 * memory.size))
    if isinstance(memory.pointer, StackRef):
        memory = replace(memory, pointer=replace(memory.pointer, name=None))
    # llc keeps only the alignment of the base, which either keyword sets.
    base = memory.base_align or memory.align
    base = None if base == natural_alignment(memory, layout) else base
    return replace(
        memory,
        flags=tuple(sorted(memory.flags)),
        align=None if memory.offset else base,
        base_align=base if memory.offset else None,
        addrspace=space or None,
    )


def _present(mapping: YamlMapping) -> Iterator[tuple[str, object]]:
    for field, key in keys_of(type(mapping)).items():
        if (value := getattr(mapping, field)) is not None:
            yield key.name, value
    yield from sorted(mapping.unknown.items())


def _header_lines(mapping: YamlMapping, prefix: str = "") -> Iterator[str]:
    for name, value in _present(mapping):
        path = prefix + name
        if path in _SHOWN_IN_THE_BODY:
            continue
        if isinstance(value, YamlMapping) and not value.flow:
            yield from _header_lines(value, f"{path}.")
        elif isinstance(value, list) and value and isinstance(value[0], TableEntry):
            yield from (
                f"{entry.reference}: {', '.join(_pairs(entry, ('id',)))}" for entry in value
            )
        elif isinstance(value, list) and value:
            yield from (f"{path}: {_text(entry)}" for entry in value)
        else:
            yield f"{path}: {_text(value)}"


def _pairs(mapping: YamlMapping, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    return (f"{name}: {_text(value)}" for name, value in _present(mapping) if name not in left_out)


def _text(value: object) -> str:
    if isinstance(value, YamlMapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
