"""Converting mirtool's diagnostics into the protocol's."""

from lsprotocol import types

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lsp.buffer import Buffer
from mirtool.lsp.positions import LineSpan

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


def as_lsp(buffer: Buffer, diagnostic: Diagnostic) -> types.Diagnostic:
    """Convert a diagnostic. One that has no line is put on the first."""
    start = diagnostic.column - 1
    span = LineSpan(diagnostic.line or 1, start, start + diagnostic.length)
    return types.Diagnostic(
        range=buffer.positions.of_span(span),
        message=diagnostic.message,
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="mirtool",
    )
