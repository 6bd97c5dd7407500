"""One version of an open file. Its model and diagnostics are computed on first use."""

from functools import cached_property

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from mirtool.checking import Checker
from mirtool.diagnostics import Diagnostic, MirtoolError, Severity, describe_bug
from mirtool.lsp.positions import LineSpan, Positions
from mirtool.lsp.scopes import Scope, find_scopes
from mirtool.lsp.words import NameAtCursor, word_in_body, word_in_header
from mirtool.model import Module
from mirtool.model.fields import Source
from mirtool.selection import Selection, select_target
from mirtool.syntax import parse

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


class Buffer:
    """The text in the editor, which may be half-written."""

    def __init__(self, uri: str, text: str, checker: Checker, codec: PositionCodec) -> None:
        self.uri = uri
        self.path = to_fs_path(uri)
        self.source = Source(text, self.path)
        self.checker = checker
        self.positions = Positions(self.source, codec)

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """What `mirtool check` reports."""
        try:
            return self.checker.check_text(self.source.text, self.path)[1]
        except Exception as error:  # The next keystroke may mend it, so the server goes on.
            message = str(error) if isinstance(error, MirtoolError) else describe_bug(error)
            return [Diagnostic(Severity.ERROR, "internal-error", message)]

    def as_lsp(self, diagnostic: Diagnostic) -> types.Diagnostic:
        """Convert a diagnostic for the protocol. One that has no line is put on the first."""
        start = diagnostic.column - 1
        span = LineSpan(diagnostic.line or 1, start, start + diagnostic.length)
        return types.Diagnostic(
            range=self.positions.of_span(span),
            message=diagnostic.message,
            severity=_SEVERITIES[diagnostic.severity],
            code=diagnostic.code,
            source="mirtool",
        )

    @cached_property
    def _parsed(self) -> tuple[Module, list[Diagnostic]]:
        """The parser's result, kept apart so that a completion does not wait for the verifier."""
        return parse(self.source.text, self.path)

    @property
    def module(self) -> Module:
        """The part of the text that the parser could read."""
        return self._parsed[0]

    @property
    def has_mistakes(self) -> bool:
        """Whether the text has a syntax error, so that `module` lacks a part of it."""
        return bool(self._parsed[1])

    @cached_property
    def scopes(self) -> list[Scope]:
        return find_scopes(self.source, self.module)

    def scope_at(self, line: int) -> Scope | None:
        return next((scope for scope in self.scopes if line in scope.lines), None)

    def word_at(self, scope: Scope, line: int, offset: int) -> NameAtCursor | None:
        find = word_in_body if line in scope.body else word_in_header
        return find(self.source.line(line), offset)

    @cached_property
    def _selection(self) -> Selection:
        return select_target(self.module, self.checker.options)

    def selection_at(self, line: int) -> Selection:
        """The file's target. If none fits, it is chosen again without the line being typed."""
        if self._selection.target:
            return self._selection
        lines = self.source.lines
        module, _ = parse("\n".join((*lines[: line - 1], *lines[line:])), self.path)
        return select_target(module, self.checker.options)
