"""Making the repairs that diagnostics offer."""

from collections.abc import Iterable

from mirtool.diagnostics import Diagnostic, Fix
from mirtool.model.fields import Source


def safe_fixes(diagnostics: Iterable[Diagnostic]) -> list[Fix]:
    """The repairs that can only be right: one for each line, since each moves what follows it."""
    by_line: dict[int, Fix] = {}
    for fix in (each.fix for each in diagnostics if each.fix and each.fix.safe):
        by_line.setdefault(fix.line, fix)
    return list(by_line.values())


def apply_fixes(text: str, fixes: Iterable[Fix]) -> str:
    """The text with repairs made that are on different lines. Its line ends stay as they are."""
    source = Source(text)
    lines = source.raw_lines()
    for fix in fixes:
        line, start = lines[fix.line - 1], fix.column - 1
        new = fix.text.replace("\n", source.newline)
        lines[fix.line - 1] = line[:start] + new + line[start + fix.length :]
    return source.mark + "".join(lines)
