"""The oracles, and the faults that they report."""

import re
import traceback
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from mirtool.llvm import Complaint

_QUOTED = re.compile(r"(?:(?<=character )|(?<=function ))'.*'|(?<!\w)'[^']*\w[^']*'")


class Oracle(StrEnum):
    """A property that every case must have."""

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


class OracleFault(NamedTuple):
    """A fault that an oracle has found in a case."""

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


def complaint_fault(oracle: Oracle, complaint: Complaint, prefix: str = "") -> OracleFault:
    """A fault whose signature is the complaint's, less the opcode and quoted names.

    One cause can show with thousands of those.
    """
    signature = _QUOTED.sub("'_'", printable(replace(complaint, instruction=None).signature))
    return OracleFault(
        oracle, f"{prefix} | {signature}" if prefix else signature, printable(complaint)
    )


def exception_fault(oracle: Oracle, error: Exception) -> OracleFault:
    """The fault of an exception in mirtool, by the place that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    signature = f"mirtool raises {type(error).__name__} | {Path(frame.filename).name}, {frame.name}"
    return OracleFault(oracle, signature, "".join(traceback.format_exception(error)))


def printable(said: object) -> str:
    """Text with its stray bytes escaped. llc may quote a single byte of a character."""
    return str(said).encode(errors="surrogateescape").decode(errors="backslashreplace")
