"""A toolkit for LLVM Machine IR.

>>> import mirtool
>>> module = mirtool.loads("name: f\\nfailedISel: true\\n")
>>> module.functions[0].failed_isel
True
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirtool.api import dumps, verify
    from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity
    from mirtool.model import Block, Function, Instruction, Module
    from mirtool.selection import TargetOptions
    from mirtool.syntax import load, loads, parse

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

_HOMES = ("diagnostics", "model", "syntax", "selection", "api")


def __getattr__(name: str) -> object:
    """Import a name on its first use, so that a command pays only for what it needs."""
    if name in __all__:
        for home in _HOMES:
            module = import_module(f"mirtool.{home}")
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'mirtool' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
