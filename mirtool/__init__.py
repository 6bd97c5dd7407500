"""A toolkit for LLVM Machine IR.

>>> import mirtool
>>> module = mirtool.loads("name: f\\nfailedISel: true\\n")
>>> module.functions[0].failed_isel
True
"""

from typing import TYPE_CHECKING

from mirtool.lazy import exports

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

__getattr__ = exports(
    __name__,
    {
        "diagnostics": ("Diagnostic", "MirtoolError", "ParseError", "Severity"),
        "model": ("Block", "Function", "Instruction", "Module"),
        "syntax": ("load", "loads", "parse"),
        "selection": ("TargetOptions",),
        "formatting": ("dumps",),
        "verifier": ("verify",),
    },
)


def __dir__() -> list[str]:
    return __all__
