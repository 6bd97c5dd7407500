"""Apply a change in a back end to the code and the CHECK lines of a test."""

from mirtool.lit.line_edits import Updated
from mirtool.rewrite.changes import (
    Change,
    DropOperand,
    InsertOperand,
    RenameClass,
    RenameOpcode,
    RenamePass,
    RenameRegister,
)
from mirtool.rewrite.engine import rewrite

__all__ = [
    "Change",
    "DropOperand",
    "InsertOperand",
    "RenameClass",
    "RenameOpcode",
    "RenamePass",
    "RenameRegister",
    "Updated",
    "rewrite",
]
