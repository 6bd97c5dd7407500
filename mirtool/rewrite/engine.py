"""Applying a list of changes to one test."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mirtool.diagnostics import MirtoolError, ParseError
from mirtool.lit.line_edits import Updated
from mirtool.rewrite import names
from mirtool.rewrite.changes import (
    Change,
    OperandChange,
    Rename,
    RenameClass,
    RenameOpcode,
    RenamePass,
    RenameRegister,
)
from mirtool.rewrite.lit_file import LitFile, Path
from mirtool.rewrite.operands import change_operands
from mirtool.selection import TargetOptions
from mirtool.syntax import parse


def rewrite(
    text: str,
    changes: Iterable[Change],
    options: TargetOptions | None = None,
    *,
    path: Path | None = None,
) -> Updated:
    """A test with some changes made to its code, its CHECK lines and its RUN lines.

    The diagnostics name each line that could not be followed. A `path` that ends in `.ll` says that
    the test is LLVM IR. Raises `ParseError` if any other text is not MIR at all.
    """
    test = LitFile(text, options or TargetOptions(), path)
    if not test.code and not test.is_ir:
        require_mir(text)
    _apply(test, list(changes))
    return test.result()


def require_mir(text: str) -> None:
    """Raise `ParseError` if a text is LLVM IR, a debug dump or the like."""
    if not_mir := [found for found in parse(text)[1] if found.code == "not-mir"]:
        raise ParseError(not_mir)


def _apply(test: LitFile, changes: Sequence[Change]) -> None:
    """Change operands first, in order, and then make all renamings at once."""
    opcodes = renamings(changes, RenameOpcode)
    for change in changes:
        if isinstance(change, OperandChange):
            # An opcode that is also renamed may be given by either of its names.
            former = [old for old, new in opcodes.items() if new == change.opcode]
            for name in (change.opcode, *(() if change.opcode in opcodes else former)):
                change_operands(test, replace(change, opcode=name))
    if opcodes:
        names.rename_opcodes(test, opcodes)
    if classes := renamings(changes, RenameClass):
        names.rename_classes(test, classes)
    if registers := renamings(changes, RenameRegister):
        names.rename_registers(test, registers)
    if passes := renamings(changes, RenamePass):
        names.rename_passes(test, passes, passes)


def renamings(changes: Iterable[Change], kind: type[Rename]) -> dict[str, str]:
    """The new name for each old one of some kind. Raises `MirtoolError` if one is given two."""
    found: dict[str, str] = {}
    for change in changes:
        if isinstance(change, kind) and found.setdefault(change.old, change.new) != change.new:
            both = f"both '{found[change.old]}' and '{change.new}'"
            raise MirtoolError(f"'{change.old}' cannot be renamed to {both}")
    return found
