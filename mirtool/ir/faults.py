"""The mistakes that editing by hand leaves in the IR."""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple


class FaultKind(Enum):
    """The kind of a mistake. The last three are mistakes only in some versions of LLVM."""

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
    """The offset into the text that was checked: a function's, or the whole module's."""
    text: str
    """The characters at fault, if there are any."""
    candidates: Collection[str] | None = None
    """The names among which to look for a suggestion."""
