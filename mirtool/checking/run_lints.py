"""Warnings about the passes that a test's RUN lines name."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from mirtool.diagnostics import Diagnostic, Severity, did_you_mean
from mirtool.lit import LitWord, Role, Script, read_check_lines
from mirtool.selection import Selection


def unknown_passes(script: Script, selection: Selection) -> Iterator[Diagnostic]:
    """A warning for each pass that the selection's LLVM lacks."""
    tables = selection.tables
    if not selection.has_own_tables or (selection.triple and selection.target is None):
        return
    for run in script.llc_runs:
        for flag, name in () if run.arguments(Role.LOADING) else run.named_passes():
            is_new = flag.name == "passes" or run.is_on("enable-new-pm")
            known: Collection[str] = tables.pipeline_passes if is_new else tables.passes
            if (
                not known
                or name.text in known
                or name.text == "none"
                or "%" in flag.value_word.text
            ):
                continue
            # A test of llc's "unknown pass" error quotes the name in a CHECK line.
            if not run.must_succeed and any(name.text in each for each in _patterns(script)):
                continue
            message = f"{selection.dialect.name} has no pass '{name.text}'"
            yield warning_at(name, "unknown-pass", message + _hint(name.text, known))


def _hint(name: str, known: Collection[str]) -> str:
    """Suggest a pass. Users spell out abbreviated names, so a much longer name may still match."""
    similar = get_close_matches(name, known, n=1, cutoff=0.8)
    return did_you_mean(name, known) or "".join(f"; did you mean '{each}'?" for each in similar)


def _patterns(script: Script) -> Iterator[str]:
    return (check.pattern for check in read_check_lines(script.text, script.check_prefixes))


def warning_at(word: LitWord, code: str, message: str, line: int = 0) -> Diagnostic:
    """A warning that points at a word, or at `line` if the word is not in the file."""
    line, column = word.start or (line, 1)
    length = len(word.text) if word.place else 1
    return Diagnostic(Severity.WARNING, code, message, line, column, length=length)
