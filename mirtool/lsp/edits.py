"""Formatting and quick fixes."""

import re

from lsprotocol import types

from mirtool.diagnostics import Diagnostic, Fix
from mirtool.diff.alignment import Alignment
from mirtool.formatting import format_file
from mirtool.lsp.buffer import Buffer
from mirtool.lsp.positions import LineSpan
from mirtool.model.fields import Source

_SUGGESTION = re.compile(r"did you mean '([^']+)'\?\Z")
_WORD = re.compile(r"[-\w.$]+")


def formatting(
    buffer: Buffer, params: types.DocumentFormattingParams
) -> list[types.TextEdit] | None:
    """What `mirtool fmt` does. A text with a mistake is left alone; its diagnostic says why."""
    if buffer.has_mistakes:
        return None
    every_line = range(1, len(buffer.source.lines) + 1)
    return replace_lines(buffer, every_line, format_file(buffer.module).text)


def replace_lines(buffer: Buffer, lines: range, text: str) -> list[types.TextEdit]:
    """Edits of only the lines that differ, so that the editor keeps its cursor and its marks."""
    first = lines.start
    old, new = buffer.source.raw_lines()[first - 1 : lines.stop - 1], Source(text).raw_lines()
    return [
        types.TextEdit(
            buffer.positions.of_lines(range(first + start, first + end)), "".join(new[since:until])
        )
        for tag, start, end, since, until in Alignment(old, new).get_opcodes()
        if tag != "equal"
    ]


def quick_fixes(buffer: Buffer, params: types.CodeActionParams) -> list[types.CodeAction]:
    """The repairs for the diagnostics in a range. The safe ones are marked as preferred."""
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    return [
        _action(buffer, diagnostic, fix)
        for diagnostic in buffer.diagnostics
        if diagnostic.line in lines and (fix := diagnostic.fix or _respelling(buffer, diagnostic))
    ]


def _respelling(buffer: Buffer, diagnostic: Diagnostic) -> Fix | None:
    """A repair from the "did you mean" of a syntax error, which points at the misspelt word."""
    suggested = _SUGGESTION.search(diagnostic.message)
    word = _WORD.search(buffer.source.line(diagnostic.line), diagnostic.column - 1)
    if diagnostic.code not in ("syntax", "invalid-value") or not (suggested and word):
        return None
    text = suggested[1]
    return Fix(f"Change to '{text}'", diagnostic.line, word.start() + 1, len(word[0]), text)


def _action(buffer: Buffer, diagnostic: Diagnostic, fix: Fix) -> types.CodeAction:
    span = LineSpan(fix.line, fix.column - 1, fix.column - 1 + fix.length)
    text = fix.text.replace("\n", buffer.source.newline)
    return types.CodeAction(
        fix.title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[buffer.as_lsp(diagnostic)],
        is_preferred=fix.safe,
        edit=types.WorkspaceEdit(
            {buffer.uri: [types.TextEdit(buffer.positions.of_span(span), text)]}
        ),
    )
