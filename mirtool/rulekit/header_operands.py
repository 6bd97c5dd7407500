"""The values in a header that are written in the body's grammar, such as `'%bb.1'` or `'$x0'`."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from mirtool.model import (
    BlockRef,
    DIExpression,
    DILocation,
    Function,
    MetadataRef,
    Operand,
    Register,
    StackRef,
)
from mirtool.model.mapping import YamlMapping
from mirtool.syntax.parse_operands import parse_operand
from mirtool.syntax.parse_values import parse_location
from mirtool.syntax.spellings import Spellings
from mirtool.syntax.tokens import Cursor, Mistake, parse_whole


class Wanted(StrEnum):
    """What a key takes."""

    PHYSICAL = "a physical register, such as '$r0'"
    VIRTUAL = "a numbered virtual register, such as '%0'"
    REGISTER = "a physical or a numbered virtual register"
    BLOCK = "a block, such as '%bb.0'"
    STACK = "a stack object, such as '%stack.0'"
    METADATA = "metadata, such as '!7'"


class HeaderOperand(NamedTuple):
    """One such value."""

    mapping: YamlMapping
    key: str
    text: str
    wanted: Wanted
    operand: Operand | DILocation | None
    """None if the text is not what is wanted."""


DEBUG_INFO_KINDS = {
    "debug-info-variable": "DILocalVariable",
    "debug-info-expression": "DIExpression",
    "debug-info-location": "DILocation",
}


def header_operands(function: Function) -> Iterator[HeaderOperand]:
    """Those that all targets share."""
    for mapping, key, text, wanted in _texts(function):
        if text:
            yield HeaderOperand(mapping, key, text, wanted, _PARSED[wanted][text])


def _texts(function: Function) -> Iterator[tuple[YamlMapping, str, str | None, Wanted]]:
    for entry in function.registers or ():
        if entry.preferred_register or entry.split_from or entry.assigned_phys:
            yield entry, "preferred-register", entry.preferred_register, Wanted.REGISTER
            yield entry, "split-from", entry.split_from, Wanted.VIRTUAL
            yield entry, "assigned-phys", entry.assigned_phys, Wanted.PHYSICAL
    for live_in in function.liveins or ():
        yield live_in, "reg", live_in.reg or " ", Wanted.PHYSICAL
        yield live_in, "virtual-reg", live_in.virtual_reg, Wanted.VIRTUAL
    for register in function.callee_saved_registers or ():
        yield function, "calleeSavedRegisters", register or " ", Wanted.PHYSICAL
    yield from _frame_texts(function)
    for site in function.call_sites or ():
        for argument in site.fwd_arg_regs or ():
            yield argument, "reg", argument.reg or " ", Wanted.PHYSICAL
    for table in (function.jump_table.entries or ()) if function.jump_table else ():
        for block in table.blocks or ():
            yield table, "blocks", block or " ", Wanted.BLOCK


def _frame_texts(function: Function) -> Iterator[tuple[YamlMapping, str, str | None, Wanted]]:
    if frame := function.frame_info:
        yield frame, "stackProtector", frame.stack_protector, Wanted.STACK
        yield frame, "functionContext", frame.function_context, Wanted.STACK
        for key, points in (("savePoint", frame.save_point), ("restorePoint", frame.restore_point)):
            if isinstance(points, str):
                yield frame, key, points, Wanted.BLOCK
                continue
            for point in points or ():
                yield point, "point", point.point or " ", Wanted.BLOCK
                for register in point.registers or ():
                    yield point, "registers", register or " ", Wanted.PHYSICAL
    objects = (*(function.fixed_stack or ()), *(function.stack or ()))
    for slot in objects:
        yield slot, "callee-saved-register", slot.callee_saved_register, Wanted.PHYSICAL
    for value in function.entry_values or ():
        yield value, "entry-value-register", value.entry_value_register or " ", Wanted.PHYSICAL
    for each in (*objects, *(function.entry_values or ())):
        texts = each.debug_info_variable, each.debug_info_expression, each.debug_info_location
        for key, text in zip(DEBUG_INFO_KINDS, texts, strict=True) if any(texts) else ():
            yield each, key, text, Wanted.METADATA


def _parse(wanted: Wanted, text: str) -> Operand | DILocation | None:
    def parse(cursor: Cursor) -> Operand | DILocation | int:
        return parse_location(cursor) if cursor.token == "!DILocation" else parse_operand(cursor)

    try:
        operand = parse_whole(text, parse)
    except Mistake:
        return None
    return None if isinstance(operand, int) or not _fits(operand, wanted) else operand


_PARSED = {wanted: Spellings(partial(_parse, wanted)) for wanted in Wanted}


def _fits(operand: Operand | DILocation | None, wanted: Wanted) -> bool:
    if isinstance(operand, Register) and operand == Register(operand.name):
        if operand.is_virtual:
            return operand.name[1].isdigit() and wanted in (Wanted.VIRTUAL, Wanted.REGISTER)
        return wanted in (Wanted.PHYSICAL, Wanted.REGISTER)
    if wanted is Wanted.METADATA:
        return isinstance(operand, MetadataRef | DIExpression | DILocation)
    return (wanted, type(operand)) in ((Wanted.BLOCK, BlockRef), (Wanted.STACK, StackRef))
