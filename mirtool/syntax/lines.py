"""Parse one instruction, operand or type from a string."""

from collections.abc import Callable
from typing import TypeVar

from mirtool.diagnostics import ParseError
from mirtool.model import Instruction, LowLevelType, Operand
from mirtool.syntax import parse_instructions, parse_operands, parse_values
from mirtool.syntax.tokens import Cursor, Mistake, parse_whole

T = TypeVar("T")


def parse_piece(text: str, parse: Callable[[Cursor], T]) -> T:
    """Apply one of the grammar's parsers to all of `text`. Raises `ParseError`."""
    try:
        return parse_whole(text, parse)
    except Mistake as mistake:
        raise ParseError([mistake.diagnostic(text, 1)]) from None


def parse_instruction(text: str) -> Instruction:
    """The instruction that `text` spells, such as `%1:gpr = COPY $x0`."""
    return parse_piece(text, parse_instructions.parse_instruction)


def parse_operand(text: str) -> Operand:
    """The operand that `text` spells, such as `killed $eax`."""
    return parse_piece(text, parse_operands.parse_operand)


def parse_type(text: str) -> LowLevelType:
    """The low-level type that `text` spells, such as `<4 x s32>`."""
    return parse_piece(text, parse_values.parse_type)
