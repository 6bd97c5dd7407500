"""What a sweep found, as plain data."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Verdict(StrEnum):
    """What stopping at a boundary, and resuming from the text, does to the assembly."""

    STABLE = "stable"
    TEXT_ONLY = "text-only"
    """For `input`, which has no assembly to compare: llc's reprint does not settle."""
    LABELS_ONLY = "labels-only"
    DEBUG_INFO_ONLY = "debug-info-only"
    DIFFERENT_CODE = "different-code"
    UNREADABLE = "unreadable"
    """llc cannot parse what it printed."""
    VERIFIER_ERROR = "verifier-error"
    CRASH = "crash"
    """llc dies, gives up or hangs, on the way to the boundary or after it."""


@dataclass(frozen=True, slots=True)
class BoundaryResult:
    """One place at which llc was stopped."""

    name: str
    """The pass before the boundary; `input` for a MIR file as it stands."""
    verdict: Verdict
    detail: str = ""
    """llc's complaint, or the first lines that differ."""
    uninterrupted_too: bool = False
    """Whether llc has this fault without being stopped."""
    reprint_settles: bool = True
    """False if llc, reading and printing its own reprint, changes the text once more."""
    mirtool_faults: tuple[str, ...] = ()
    """Where mirtool does not agree with llc, or with itself, about the text."""
    reproduce: str = ""
    """A command for bash that shows what was found; empty if nothing was."""
    text: str | None = None
    """The MIR, if texts were asked for and llc printed it."""

    @property
    def is_fault(self) -> bool:
        """Whether stopping here breaks the compilation, and it was not invalid in any case."""
        if self.verdict is Verdict.VERIFIER_ERROR:
            return not self.uninterrupted_too
        return self.verdict in (Verdict.DIFFERENT_CODE, Verdict.UNREADABLE, Verdict.CRASH)


@dataclass(frozen=True, slots=True)
class SweepResult:
    """A whole sweep."""

    path: str
    boundaries: tuple[BoundaryResult, ...]
    llc: tuple[str, ...]
    """The llc program, and the flags of every call."""
    uninterrupted_failure: str | None = None
    """Why the run without a stop fails, if it does. There is then no assembly to compare."""
    format_version: Literal[1] = 1

    @property
    def ok(self) -> bool:
        """Whether no boundary shows a fault, of llc's or of mirtool's."""
        faults = (each.is_fault or each.mirtool_faults for each in self.boundaries)
        return self.uninterrupted_failure is None and not any(faults)
