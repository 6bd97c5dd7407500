"""A toolkit for LLVM Machine IR.

>>> import mirtool
>>> module = mirtool.loads("name: f\\nfailedISel: true\\n")
>>> module.functions[0].failed_isel
True
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity
    from mirtool.formatting import dumps
    from mirtool.model import Block, Function, Instruction, Module
    from mirtool.selection import TargetOptions
    from mirtool.syntax import load, loads, parse
    from mirtool.verifier import verify

__all__ = [
    "Block",
    "Diagnostic",
    "Function",
    "Instruction",
    "MirtoolError",
    "Module",
    "ParseError",
    "Severity",
    "TargetOptions",
    "dumps",
    "load",
    "loads",
    "parse",
    "verify",
]

_HOMES = {
    **dict.fromkeys(("Diagnostic", "MirtoolError", "ParseError", "Severity"), "diagnostics"),
    **dict.fromkeys(("Block", "Function", "Instruction", "Module"), "model"),
    **dict.fromkeys(("load", "loads", "parse"), "syntax"),
    "TargetOptions": "selection",
    "dumps": "formatting",
    "verify": "verifier",
}


def __getattr__(name: str) -> object:
    """Import a name on its first use, so that a command pays only for what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mirtool' has no attribute {name!r}")
    return getattr(import_module(f"mirtool.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
