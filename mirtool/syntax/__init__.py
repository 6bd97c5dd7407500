"""MIR's text: the parser and the printers."""

from typing import TYPE_CHECKING

from mirtool.lazy import exports
from mirtool.syntax.parse_module import load, loads, parse
from mirtool.syntax.tokens import Token, tokenize

if TYPE_CHECKING:
    from mirtool.syntax.json_form import from_json, to_json
    from mirtool.syntax.lines import parse_instruction, parse_operand, parse_type
    from mirtool.syntax.print_body import format_instruction
    from mirtool.syntax.print_module import format_function
    from mirtool.syntax.print_operands import format_operand
    from mirtool.syntax.print_preserved import dumps

__all__ = [
    "Token",
    "dumps",
    "format_function",
    "format_instruction",
    "format_operand",
    "from_json",
    "load",
    "loads",
    "parse",
    "parse_instruction",
    "parse_operand",
    "parse_type",
    "to_json",
    "tokenize",
]

__getattr__ = exports(
    __name__,
    {
        "json_form": ("from_json", "to_json"),
        "lines": ("parse_instruction", "parse_operand", "parse_type"),
        "print_body": ("format_instruction",),
        "print_module": ("format_function",),
        "print_operands": ("format_operand",),
        "print_preserved": ("dumps",),
    },
)
