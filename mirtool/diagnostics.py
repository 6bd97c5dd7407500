"""Diagnostics, and the exceptions that stop a command."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from mirtool.records import dataclass

__all__ = ["Diagnostic", "Fix", "MirtoolError", "ParseError", "Severity"]


class Severity(StrEnum):
    """How much a diagnostic matters."""

    ERROR = "error"
    """llc refuses the file, or crashes on it."""
    WARNING = "warning"
    """llc accepts the file, but it is wrong or will surprise."""
    NOTE = "note"
    """Something was assumed, or not checked."""


@dataclass(frozen=True, slots=True)
class Fix:
    """A repair: `text` takes the place of `length` characters at a line and column."""

    title: str
    line: int
    column: int
    length: int
    text: str
    safe: bool = False
    """Whether it is the only possible repair, and not a guess at what was meant."""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One finding. Lines and columns count from 1; line 0 means that no place is known."""

    severity: Severity
    code: str
    message: str
    line: int = 0
    column: int = 1
    function: str | None = None
    length: int = 1
    """How many characters the finding is about."""
    fix: Fix | None = None

    def __str__(self) -> str:
        place = f"{self.line}:{self.column}: " if self.line else ""
        return f"{place}{self.severity}: {self.message} [{self.code}]"


class MirtoolError(Exception):
    """A wrong call or an unusable input. The message names the cause."""

    exit_status = 2
    """The exit status of a command that this error stops."""


class ParseError(MirtoolError):
    """The text is not MIR. `diagnostics` holds every mistake that was found."""

    exit_status = 1

    def __init__(
        self, diagnostics: Iterable[Diagnostic], path: str | None = None, lines: Sequence[str] = ()
    ) -> None:
        self.diagnostics = list(diagnostics)
        self.path = path
        self.lines = lines
        """The lines of the text, for showing the mistakes in them."""
        super().__init__(self.diagnostics, path, lines)

    def __str__(self) -> str:
        prefix = f"{self.path}:" if self.path else ""
        return "\n".join(f"{prefix}{diagnostic}" for diagnostic in self.diagnostics)


def describe_bug(error: Exception) -> str:
    """Describe an unexpected exception in one line, with the place that raised it."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.filename.rpartition('mirtool/')[2]}:{frame.lineno}"
    return f"this is a bug in mirtool, please report it: {error!r} at {place}"


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a misspelling of, if any is close."""
    from difflib import SequenceMatcher, get_close_matches

    folded = word.lower()
    by_folded = {name.lower(): name for name in candidates if abs(len(name) - len(word)) <= 4}

    def unlikeliness(match: str) -> tuple[bool, int, int]:
        """Prefer the same first letter, then the fewest edits, then the shorter name."""
        steps = SequenceMatcher(None, match, folded).get_opcodes()
        edits = sum(
            max(end - start, word_end - word_start)
            for tag, start, end, word_start, word_end in steps
            if tag != "equal"
        )
        return match[:1] != folded[:1], edits, len(match)

    matches = get_close_matches(folded, by_folded, n=3, cutoff=0.7)
    return by_folded[min(matches, key=unlikeliness)] if matches else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: a suggestion, or nothing."""
    suggestion = closest(word, candidates)
    return f"; did you mean '{suggestion}'?" if suggestion else ""


def unified_diff(before: str, after: str, before_name: str, after_name: str) -> str:
    """How two texts differ, as `diff -u` shows it."""
    import difflib

    lines = difflib.unified_diff(
        before.splitlines(keepends=True), after.splitlines(keepends=True), before_name, after_name
    )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
