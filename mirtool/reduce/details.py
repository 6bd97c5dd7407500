"""The small parts of a function: operands, flags, attributes, keys and the entries of tables."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial

from mirtool.edit.comments import drop_key
from mirtool.model import (
    Block,
    Function,
    Instruction,
    MemoryOperand,
    Register,
)
from mirtool.model.body import ATTACHMENTS
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.reduce.step import Cut
from mirtool.syntax import format_function
from mirtool.target import Subtarget

_HINTS = ("killed", "dead", "renamable", "early_clobber", "debug_use")
_BLOCK_ATTRIBUTES = (
    *("name", "ir_block", "ir_block_address_taken", "alignment", "max_bytes_for_alignment"),
    *("section", "bb_id", "call_frame_size"),
)
_MEMORY_ESSENTIALS = ("load", "store", "size", "offset")
_INDISPENSABLE = ("body", "value")
"""Keys that are optional to YAML, but without which llc cannot go on."""
PROPERTY_FIELDS = (
    "legalized",
    "reg_bank_selected",
    "selected",
    "failed_isel",
    "tracks_reg_liveness",
)
"""The properties that llc cannot infer. Passes rely on them, and only a build with assertions
checks that they hold, so a function that has one keeps it."""
_TABLE_REFERENCE = re.compile(r"%(?:stack|fixed-stack|const|jump-table)\.\d+")


def operands(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The operands that the opcode does not declare: extra implicit ones, and a variadic tail."""
    for instruction in function.instructions():
        opcode = subtarget.opcodes.get(instruction.opcode) if subtarget else None
        if opcode is None or instruction.is_phi:
            continue
        implied = (*opcode.implicit_uses, *opcode.implicit_defs)
        for index, operand in enumerate(instruction.operands):
            is_required = isinstance(operand, Register) and operand.name[1:] in implied
            if index >= len(opcode.operands) and not is_required:
                yield partial(instruction.operands.pop, index)


def flags(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The flags of instructions and operands, attachments, and memory operands."""
    for instruction in function.instructions():
        for flag in instruction.flags:
            yield partial(_drop_flag, instruction, flag)
        for index, operand in enumerate(instruction.operands):
            for field in (*_HINTS, "target_flags", "comment"):
                if getattr(operand, field, None):
                    yield partial(_reset_operand, instruction, index, field)
        for field in ATTACHMENTS.values():
            if getattr(instruction, field) is not None:
                yield partial(setattr, instruction, field, None)
        if instruction.memory:
            yield partial(setattr, instruction, "memory", ())


def _drop_flag(node: Instruction | Block, flag: str) -> None:
    node.flags = tuple(each for each in node.flags if each != flag)


def _reset_operand(instruction: Instruction, index: int, name: str) -> None:
    operand = instruction.operands[index]
    default = {field.name: field.default for field in fields(operand) if field.name == name}
    instruction.operands[index] = replace(operand, **default)  # type: ignore[arg-type]


def memory_details(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """What a memory operand that has to stay says beyond its kind and size."""
    for instruction in function.instructions():
        for index, memory in enumerate(instruction.memory):
            for field in fields(MemoryOperand):
                value = getattr(memory, field.name)
                if field.name not in _MEMORY_ESSENTIALS and value != field.default:
                    yield partial(_reset_memory, instruction, index, {field.name: field.default})


def _reset_memory(instruction: Instruction, index: int, default: dict[str, object]) -> None:
    memory = list(instruction.memory)
    memory[index] = replace(memory[index], **default)  # type: ignore[arg-type]
    instruction.memory = tuple(memory)


def block_attributes(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """What a label says beyond its number, and live-ins."""
    for block in function.blocks:
        for field in _BLOCK_ATTRIBUTES:
            if getattr(block, field) is not None:
                yield partial(setattr, block, field, None)
        for flag in block.flags:
            yield partial(_drop_flag, block, flag)
        for index in range(len(block.liveins)):
            yield partial(block.liveins.pop, index)


def unused_entries(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The stack objects, constants and jump tables to which nothing refers."""
    named = set(_TABLE_REFERENCE.findall(format_function(function)))
    jump_tables = function.jump_table.entries if function.jump_table else None
    for table in (function.stack, function.fixed_stack, function.constants, jump_tables):
        for index, entry in enumerate(table or ()):
            if table and entry.reference not in named:
                yield partial(table.pop, index)


def keys(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The optional keys of the header and the entries of its lists, each before what it holds."""
    return _keys(function, function)


def _keys(function: Function, mapping: YamlMapping) -> Iterator[Cut]:
    for field in keys_of(type(mapping)):
        value = getattr(mapping, field)
        if value is None or field in _INDISPENSABLE or (value and field in PROPERTY_FIELDS):
            continue
        if not type(mapping).model_fields[field].is_required():
            yield partial(drop_key, function, mapping, field)
        for index, inner in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(value, list):
                yield partial(value.pop, index)
            if isinstance(inner, YamlMapping):
                yield from _keys(function, inner)
    for name in mapping.unknown:
        yield partial(mapping.unknown.pop, name)
