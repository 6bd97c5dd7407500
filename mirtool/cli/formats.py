"""The forms in which `check` prints its reports."""

import json
from collections.abc import Callable, Iterable, Iterator

from mirtool.checking import Report
from mirtool.cli.output import render
from mirtool.diagnostics import Severity

Format = Callable[[Iterable[Report], bool], Iterator[str]]
"""A function of the reports and of whether to use colour. It yields text as it becomes ready."""

_GITHUB_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_GITHUB_PROPERTY = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}


def _text(reports: Iterable[Report], color: bool) -> Iterator[str]:
    for report in reports:
        for diagnostic in report.diagnostics:
            yield render(report.path, diagnostic, report.excerpts.get(diagnostic.line, ""), color)


def _json(reports: Iterable[Report], color: bool) -> Iterator[str]:
    fields = ("severity", "code", "message", "line", "column", "function")
    files = [
        {
            "path": report.path,
            "diagnostics": [
                {name: getattr(each, name) for name in fields} for each in report.diagnostics
            ],
        }
        for report in reports
    ]
    yield json.dumps({"files": files}) + "\n"


def _github(reports: Iterable[Report], color: bool) -> Iterator[str]:
    """GitHub Actions' workflow commands, escaped so that no text of a file becomes a command."""
    for report in reports:
        for each in report.diagnostics:
            level = "notice" if each.severity is Severity.NOTE else each.severity
            place = {"line": each.line, "col": each.column, "endColumn": each.column + each.length}
            properties = {"file": report.path, **(place if each.line else {}), "title": each.code}
            escaped = (f"{k}={str(v).translate(_GITHUB_PROPERTY)}" for k, v in properties.items())
            yield f"::{level} {','.join(escaped)}::{each.message.translate(_GITHUB_MESSAGE)}\n"


def _sarif(reports: Iterable[Report], color: bool) -> Iterator[str]:
    from mirtool.cli.sarif import sarif_log

    yield json.dumps(sarif_log(reports), indent=1) + "\n"


FORMATS: dict[str, Format] = {"text": _text, "json": _json, "sarif": _sarif, "github": _github}
