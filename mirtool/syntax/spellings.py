"""The fast path for instructions: split a line at its commas, and look each piece up in a cache.

Real files repeat themselves; some twenty operands share each spelling. A piece is used only if the
grammar reads all of it as one operand. So a split in the wrong place, inside a string or a list,
just sends the line to the full parser.
"""

import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from mirtool.lazy import regex
from mirtool.model import (
    CFIDirective,
    Instruction,
    IRValue,
    LowLevelType,
    MemoryOperand,
    Operand,
    Register,
    StackRef,
)
from mirtool.model.body import ATTACHMENTS, INSTRUCTION_FLAGS
from mirtool.records import dataclass
from mirtool.syntax.keywords import CFI_ARGUMENTS
from mirtool.syntax.parse_instructions import INLINE_ASM, parse_flags
from mirtool.syntax.parse_memory import parse_memory_operand
from mirtool.syntax.parse_operands import parse_operand, parse_register
from mirtool.syntax.parse_values import parse_list, parse_location, parse_type
from mirtool.syntax.tokens import Cursor, Mistake, parse_whole

T = TypeVar("T")

_CAPACITY = 2**16
_OPCODE = re.compile(r"(?!f0x)[A-Za-z]\w*", re.ASCII)
_VIRTUAL = re.compile(
    r"(killed )?(?:(%(?:0|[1-9][0-9]{0,8}))(?:\.([A-Za-z_]\w*))?|(%[A-Za-z_]\w*))"
    r"(?::(?!f0x)([A-Za-z_]\w*))?(?:\(([^()-]+)\))?",
    re.ASCII,
)
_TARGET_FLAGS = regex(r"(?:^|(?<=, ))target-flags\([-\w, ]*+\)")
_SLOT = regex(r"%stack\.([0-9]{1,9})")
_POINTER = regex(
    r"(\([-\w <>()]+ (?:from|into|on) )"
    r"(?:%stack\.([0-9]{1,9})|%ir\.([A-Za-z_][\w.]*))"
    r"(\)|[, ][\w, +!.]*\))",
    re.ASCII,
)


class Spellings(dict[str, T]):
    """A cache of parse results by text. A look-up raises whatever the parser raises."""

    def __init__(self, parse: Callable[[str], T]) -> None:
        self._parse = parse

    def __missing__(self, text: str) -> T:
        if len(self) >= _CAPACITY:
            self.clear()
        value = self[text] = self._parse(text)
        return value


_DraftRegister = dataclass(slots=True, eq=False, repr=False)(
    type(
        "_DraftRegister",
        Register.__bases__,
        {each.name: each.default for each in fields(Register)}
        | {"__annotations__": Register.__annotations__},
    )
)
"""A mutable twin of `Register`. It is quicker to fill in, and then its class is switched."""


def _virtual_register(text: str, is_def: bool) -> Register | None:
    """Read `%7:gpr(s32)` directly, since virtual registers cause most misses of the cache."""
    match = _VIRTUAL.fullmatch(text)
    if not match:
        return None
    killed, numbered, subreg, named, register_class, spelled_type = match.groups()
    low_level_type = _TYPES[spelled_type] if spelled_type else None
    register: Register = _DraftRegister(
        numbered or named, is_def, register_class, low_level_type, subreg, killed=bool(killed)
    )
    register.__class__ = Register
    return register


def _definition(text: str) -> Operand:
    return _virtual_register(text, True) or parse_whole(text, lambda c: parse_register(c, True))


def _operand(text: str) -> Operand:
    if text.startswith("%stack.") and (slot := _SLOT.fullmatch(text)):
        return StackRef(int(slot[1]))
    return _virtual_register(text, False) or parse_whole(text, _listed_operand)


def _listed_operand(cursor: Cursor) -> Operand:
    """Refuse an attachment, and a CFI directive, which may take the pieces after it."""
    if cursor.token in ATTACHMENTS or type(operand := parse_operand(cursor)) is CFIDirective:
        raise Mistake("not a lone operand", 0)
    return operand


def _directive(cursor: Cursor) -> Operand:
    if cursor.token not in CFI_ARGUMENTS:
        raise Mistake("not a CFI directive", 0)
    return parse_operand(cursor)


def _memory(text: str) -> tuple[MemoryOperand, ...]:
    """Most memory operands differ only in their pointer, so the rest is looked up without it."""
    if match := _POINTER.fullmatch(text):
        before, slot, name, after = match.groups()
        pointer = IRValue(name) if name else StackRef(int(slot))
        return (MemoryOperand(**_ACCESSES[f"{before}stack{after}"], pointer=pointer),)
    return parse_whole(text, lambda cursor: parse_list(cursor, parse_memory_operand))


def _fields_of(memory: MemoryOperand) -> dict[str, Any]:
    """The fields, other than its pointer, that do not have their default."""
    values = ((each, getattr(memory, each.name)) for each in fields(memory))
    return {f.name: value for f, value in values if value != f.default and f.name != "pointer"}


def _opcode(word: str) -> str | None:
    """The word if it is an opcode, or None if it is a flag."""
    if word in INSTRUCTION_FLAGS:
        return None
    if word.islower() or word in INLINE_ASM or not _OPCODE.fullmatch(word):
        raise Mistake("not a plain opcode", 0)
    return word


_TYPES: Spellings[LowLevelType] = Spellings(lambda text: parse_whole(text, parse_type))
_DEFINITIONS = Spellings(_definition)
_OPERANDS = Spellings(_operand)
_DIRECTIVES = Spellings(lambda text: parse_whole(text, _directive))
_OPCODES = Spellings(_opcode)
_FLAGS = Spellings(lambda text: parse_whole(text, parse_flags))
_LOCATIONS = Spellings(lambda text: parse_whole(text, parse_location))
_MEMORY = Spellings(_memory)
_ACCESSES = Spellings(lambda text: _fields_of(parse_whole(text, parse_memory_operand)))


def read_instruction(text: str) -> Instruction | None:
    """The instruction on a stripped line; None if the line needs the full parser."""
    try:
        head, has_memory, memory = text.partition(" :: ")
        definitions, has_definitions, rest = head.partition(" = ")
        if has_definitions:
            operands = [_DEFINITIONS[piece] for piece in definitions.split(", ")]
        else:
            operands, rest = [], head
        word, _, rest = rest.partition(" ")
        flags = ""
        while (opcode := _OPCODES[word]) is None:
            flags += f" {word}"
            word, _, rest = rest.partition(" ")
        instruction = Instruction(
            opcode, operands, _FLAGS[flags] if flags else (), _MEMORY[memory] if has_memory else ()
        )
        rest, has_location, location = rest.partition(", debug-location ")
        if opcode == "CFI_INSTRUCTION" and rest:
            operands.append(_DIRECTIVES[rest])
        elif rest:
            if "target-flags(" in rest:  # Keep the commas between flags from being split at.
                rest = _TARGET_FLAGS.sub(lambda flags: flags[0].replace(", ", ","), rest)
            operands += [_OPERANDS[piece] for piece in rest.split(", ")]
        if has_location:
            if not rest:
                return None
            instruction.debug_location = _LOCATIONS[location]
    except Mistake:
        return None
    return instruction
