"""What a round trip finds."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from mirtool.diagnostics import Diagnostic


class Check(StrEnum):
    """What is compared."""

    JSON = "json"
    PARSE = "parse"
    MODEL = "model"
    TEXT = "text"
    DIAGNOSTICS = "diagnostics"
    TOKENS = "tokens"
    LLC = "llc"


_FAULTS = {
    Check.JSON: "changes on its way through JSON",
    Check.PARSE: "prints as text that cannot be read",
    Check.MODEL: "changes when it is printed and read again",
    Check.TEXT: "prints differently the second time",
    Check.DIAGNOSTICS: "is reported differently after printing",
    Check.TOKENS: "does not print as it was written",
    Check.LLC: "is read differently by llc after printing",
}


@dataclass(frozen=True, slots=True)
class Mismatch:
    """One thing that did not survive the round trip."""

    check: Check
    function: str | None
    """None for what is outside the functions."""
    field: str
    """A path in the model, a YAML key, or for `DIAGNOSTICS` a diagnostic's code."""
    diff: str
    line: int = 0
    """The line of the original, or 0."""

    @property
    def message(self) -> str:
        owner = "the module" if self.function is None else f"function '{self.function}'"
        return f"in {owner}, {self.field} {_FAULTS[self.check]}"

    @property
    def signature(self) -> str:
        """What mismatches of one kind share, wherever they occur."""
        return f"roundtrip | {self.check} | {re.sub(r'[0-9]+', '', self.field)}"

    def __str__(self) -> str:
        return f"{self.message}\n{self.diff}"


@dataclass(slots=True)
class RoundTrip:
    """The outcome for one module."""

    diagnostics: list[Diagnostic]
    """What the verifier finds in the original. These fail the round trip only if they change."""
    mismatches: list[Mismatch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be compared, and why."""

    @property
    def ok(self) -> bool:
        return not self.mismatches
