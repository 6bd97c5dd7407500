"""Making the repairs that diagnostics offer."""

from collections.abc import Iterable

from mirtool.diagnostics import Diagnostic, Fix
from mirtool.model.fields import Source


def safe_fixes(diagnostics: Iterable[Diagnostic]) -> list[Fix]:
    """The safe repairs, at most one for each line, since an edit shifts the rest of its line."""
    by_line: dict[int, Fix] = {}
    for fix in (each.fix for each in diagnostics if each.fix and each.fix.safe):
        by_line.setdefault(fix.line, fix)
    return list(by_line.values())


def apply_fixes(text: str, fixes: Iterable[Fix]) -> str:
    """Apply repairs, which must be on different lines. The text keeps its line ends."""
    source = Source(text)
    lines = source.raw_lines()
    for fix in fixes:
        line, start = lines[fix.line - 1], fix.column - 1
        new = fix.text.replace("\n", source.newline)
        lines[fix.line - 1] = line[:start] + new + line[start + fix.length :]
    return source.mark + "".join(lines)
