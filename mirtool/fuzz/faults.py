"""The oracles, and what they object to."""

import re
import traceback
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from mirtool.llvm import Complaint

_QUOTED = re.compile(r"(?:(?<=character )|(?<=function ))'.*'|(?<!\w)'[^']*\w[^']*'")


class Oracle(StrEnum):
    """What a case is held to."""

    ROUNDTRIP = "roundtrip"
    """mirtool's own print, parse and verify are stable."""
    VERDICT = "verdict"
    """mirtool and llc agree on whether it is valid."""
    REPRINT = "reprint"
    """llc can read what it printed, and means the same by it."""
    PASSES = "passes"
    """Some passes keep valid input valid, and do not crash."""
    MEANING = "meaning"
    """Those passes keep what the function computes."""


OF_PASSES = frozenset((Oracle.PASSES, Oracle.MEANING))
"""The oracles that run passes."""


class Fault(NamedTuple):
    """An oracle's objection to a case."""

    oracle: Oracle
    signature: str
    """It is the same for all cases with one cause, and stays so while a case shrinks."""
    detail: str
    verdict: str | None = None
    """For the oracle `meaning`: `wrong-value` or `more-poison`."""
    passes: tuple[str, ...] = ()
    """The passes that show it."""

    def __str__(self) -> str:
        return f"{self.oracle}: {self.signature}"


def complaint_fault(oracle: Oracle, complaint: Complaint, prefix: str = "") -> Fault:
    """A fault whose signature is the complaint's, less the opcode and quoted names.

    One cause can show with thousands of those.
    """
    signature = _QUOTED.sub("'_'", printable(replace(complaint, instruction=None).signature))
    return Fault(oracle, f"{prefix} | {signature}" if prefix else signature, printable(complaint))


def exception_fault(oracle: Oracle, error: Exception) -> Fault:
    """The fault of an exception in mirtool, by the place that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    signature = f"mirtool raises {type(error).__name__} | {Path(frame.filename).name}, {frame.name}"
    return Fault(oracle, signature, "".join(traceback.format_exception(error)))


def printable(said: object) -> str:
    """llc may quote one byte of a character, which can be neither stored nor printed as it is."""
    return str(said).encode(errors="surrogateescape").decode(errors="backslashreplace")
