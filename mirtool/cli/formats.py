"""The forms in which `check` prints its reports."""

import json
from collections.abc import Callable, Iterable, Iterator

from mirtool.checking import Report
from mirtool.cli.output import render

Format = Callable[[Iterable[Report], bool], Iterator[str]]
"""Takes the reports, and whether to use colour. Gives each piece of text as soon as it can."""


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


FORMATS: dict[str, Format] = {"text": _text, "json": _json}
