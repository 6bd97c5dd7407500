"""The mistakes that editing by hand leaves in the IR."""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple


class FaultKind(Enum):
    """What is wrong. The last three are mistakes only to some versions of LLVM."""

    BRACKET = auto()
    OPEN_BODY = auto()
    SYNTAX = auto()
    UNKNOWN_INSTRUCTION = auto()
    MISSING_TERMINATOR = auto()
    UNDEFINED = auto()
    REDEFINED = auto()
    NUMBERING = auto()
    TYPE = auto()
    SKIPPED_LOCAL_NUMBER = auto()
    SKIPPED_GLOBAL_NUMBER = auto()
    UNDECLARED_INTRINSIC = auto()


class Fault(NamedTuple):
    """One mistake, and its place."""

    kind: FaultKind
    message: str
    offset: int
    """Where it is in the text that was read: a function's text, or the whole module's."""
    text: str
    """The characters at fault, if there are any."""
    candidates: Collection[str] | None = None
    """The spellings that `text` may be a slip for."""
