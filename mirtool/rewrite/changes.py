"""The changes that `rewrite` can make. Each refuses arguments that are not valid in MIR."""

import re
from dataclasses import dataclass
from typing import ClassVar

from mirtool.diagnostics import MirtoolError, ParseError
from mirtool.syntax import parse_operand

_NAME = r"[A-Za-z_]\w*"


def _require(pattern: str, name: str, what: str) -> None:
    if not re.fullmatch(pattern, name, re.ASCII):
        raise MirtoolError(f"'{name}' cannot be the name of {what}")


@dataclass(frozen=True)
class Rename:
    """What all renamings have in common."""

    old: str
    new: str
    what: ClassVar[str]
    spelling: ClassVar[str] = _NAME

    def __post_init__(self) -> None:
        for name in (self.old, self.new):
            _require(self.spelling, name, self.what)


class RenameOpcode(Rename):
    """An opcode has a new name."""

    what = "an opcode"


class RenameClass(Rename):
    """A register class or bank has a new name. It may be spelt as in MIR or as in TableGen."""

    what = "a register class"


class RenameRegister(Rename):
    """A physical register has a new name. Neither its `$` nor its case matters."""

    what = "a register"
    spelling = rf"\$?{_NAME}"


class RenamePass(Rename):
    """A pass has a new name on llc's command line."""

    what = "a pass"
    spelling = r"\w[-\w.]*"


@dataclass(frozen=True)
class OperandChange:
    """What the changes to an opcode's operands have in common."""

    opcode: str
    index: int
    """Operands count from 0, and the definitions come first."""

    def __post_init__(self) -> None:
        _require(_NAME, self.opcode, "an opcode")
        if self.index < 0:
            raise MirtoolError(f"operands count from 0, so there is no operand {self.index}")


@dataclass(frozen=True)
class InsertOperand(OperandChange):
    """An opcode gains the operand `text`, at that index."""

    text: str

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            parse_operand(self.text)
        except ParseError as error:
            reason = error.diagnostics[0].message
            raise MirtoolError(f"'{self.text}' is not one operand: {reason}") from None
        if re.search(r"[\r\n]|;(?![^\"]*\")", self.text):
            raise MirtoolError(f"{self.text!r} is not one operand: it would end the line")


class DropOperand(OperandChange):
    """An opcode loses the operand with that index."""


Change = RenameOpcode | RenameClass | RenameRegister | RenamePass | InsertOperand | DropOperand
