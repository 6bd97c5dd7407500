"""Reports as a SARIF 2.1.0 log, which code scanning services read."""

import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from mirtool.checking import Report
from mirtool.diagnostics import Diagnostic
from mirtool.verifier.explanation import Explanation, explanations

Json = dict[str, object]


def sarif_log(reports: Iterable[Report]) -> Json:
    found = [(report.path, each) for report in reports for each in report.diagnostics]
    codes = {diagnostic.code for _, diagnostic in found}
    rules = [_rule(each) for each in explanations().values() if each.code in codes]
    run = {
        "tool": {"driver": {"name": "mirtool", "version": version("mirtool"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(path, diagnostic) for path, diagnostic in found],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _rule(explanation: Explanation) -> Json:
    return {
        "id": explanation.code,
        "shortDescription": {"text": explanation.summary},
        "help": {"text": explanation.text, "markdown": explanation.markdown()},
        "defaultConfiguration": {"level": explanation.severity},
    }


def _result(path: str, diagnostic: Diagnostic) -> Json:
    file = Path(path)
    uri = file.as_uri() if file.is_absolute() else quote(os.fsencode(file.as_posix()))
    location: Json = {"artifactLocation": {"uri": uri}}
    if diagnostic.line:
        location["region"] = {
            "startLine": diagnostic.line,
            "startColumn": diagnostic.column,
            "endColumn": diagnostic.column + diagnostic.length,
        }
    return {
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": {"text": _literal(diagnostic.message)},
        "locations": [{"physicalLocation": location}],
    }


def _literal(message: str) -> str:
    """In SARIF's messages, `{0}` is a placeholder and `[text](address)` is a link."""
    return message.replace("{", "{{").replace("}", "}}").replace("](", "] (")
