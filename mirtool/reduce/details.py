"""Finding the small parts of a function to cut: operands, flags, attributes, keys and entries."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any

from mirtool.edit.comments import drop_key
from mirtool.edit.renaming import NUMBERED_KINDS
from mirtool.model import Block, Function, Instruction, MemoryOperand, Register
from mirtool.model.body import ATTACHMENTS
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.reduce.passes import Cut
from mirtool.syntax import format_function
from mirtool.target import Subtarget

_HINTS = ("killed", "dead", "renamable", "early_clobber", "debug_use")
_BLOCK_ATTRIBUTES = [f.name for f in fields(Block) if f.default is None and f.name != "successors"]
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
_TABLE_REFERENCE = re.compile(rf"%(?:{NUMBERED_KINDS})\.\d+")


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
    instruction.operands[index] = _with_default(instruction.operands[index], name)


def _with_default(node: Any, name: str) -> Any:
    """A copy of an operand or a memory operand, with one field set back to its default."""
    return replace(
        node, **{field.name: field.default for field in fields(node) if field.name == name}
    )


def memory_details(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The fields of each memory operand, other than its kind, size and offset."""
    for instruction in function.instructions():
        for index, memory in enumerate(instruction.memory):
            for field in fields(MemoryOperand):
                value = getattr(memory, field.name)
                if field.name not in _MEMORY_ESSENTIALS and value != field.default:
                    yield partial(_reset_memory, instruction, index, field.name)


def _reset_memory(instruction: Instruction, index: int, name: str) -> None:
    memory = list(instruction.memory)
    memory[index] = _with_default(memory[index], name)
    instruction.memory = tuple(memory)


def block_attributes(function: Function, subtarget: Subtarget | None) -> Iterator[Cut]:
    """The attributes in each block's label, and its live-ins."""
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
    """The header's optional keys and list entries. Each comes before the keys inside it."""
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
