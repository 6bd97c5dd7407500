"""MIR's text: the parser and the printers."""

from typing import Literal

from mirtool.model import Module
from mirtool.syntax.json_form import from_json, to_json
from mirtool.syntax.lines import parse_instruction, parse_operand, parse_type
from mirtool.syntax.parse_module import load, loads, parse
from mirtool.syntax.print_body import format_instruction
from mirtool.syntax.print_module import format_function, format_module
from mirtool.syntax.print_operands import format_operand
from mirtool.syntax.print_preserved import format_preserved
from mirtool.syntax.tokens import Token, tokenize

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


def dumps(module: Module, style: Literal["preserve", "canonical"] = "preserve") -> str:
    """A module's text. `mirtool.dumps` adds the `simple` style, which needs a target."""
    return format_preserved(module) if style == "preserve" else format_module(module)
