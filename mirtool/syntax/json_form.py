"""A module as JSON, for other programs to read and write."""

import reprlib
from collections.abc import Iterable

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mirtool.diagnostics import MirtoolError
from mirtool.model import Module
from mirtool.model.compare import FieldDifference, differences
from mirtool.syntax.parse_module import parse
from mirtool.syntax.print_module import format_module

_SHOWN_ERRORS = 5


def to_json(module: Module, indent: int | None = None) -> str:
    """The module's export, which `schemas/mir-export.schema.json` describes."""
    return module.model_dump_json(indent=indent) + "\n"


def from_json(text: str) -> Module:
    """Read an export. Raises `MirtoolError` unless it prints as MIR that reads back the same."""
    try:
        module = Module.model_validate_json(text.removeprefix("\ufeff"), strict=True)
    except ValidationError as error:
        raise MirtoolError(_explain(error.errors())) from None
    if "format_version" not in module.model_fields_set:
        raise MirtoolError("this is no export of mirtool: it has no 'format_version'")
    _require_printable(module)
    return module


def _explain(errors: list[ErrorDetails]) -> str:
    for error in errors:
        if error["type"] == "json_invalid":
            return f"this is not JSON: {error['ctx']['error']}"
        if not error["loc"]:
            return "this is no export of mirtool: it is not a JSON object"
        if error["loc"] == ("format_version",):
            known = Module.model_fields["format_version"].default
            return (
                f"the export has format version {reprlib.repr(error['input'])}, and this mirtool "
                f"reads up to version {known}; a newer mirtool may read it"
            )
    problems = [f"{_path(error['loc'])}: {_problem(error)}" for error in errors[:_SHOWN_ERRORS]]
    if len(errors) > _SHOWN_ERRORS:
        problems.append(f"and {len(errors) - _SHOWN_ERRORS} more")
    return "\n  ".join(["the JSON does not follow the export's schema:", *problems])


def _path(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]


def _problem(error: ErrorDetails) -> str:
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return "there is no such field"
    return error["msg"][0].lower() + error["msg"][1:]


def _require_printable(module: Module) -> None:
    """Refuse what fits the schema but cannot be MIR, such as a register named `a b`."""
    text = format_module(module)
    again, mistakes = parse(text)
    if mistakes:
        first = mistakes[0]
        where = f"in function '{first.function}', " if first.function else ""
        line = again.source.line(first.line).strip()[:200] if again.source else ""
        raise MirtoolError(f"{where}the line {line!r} would not be MIR: {first.message}")
    for difference in differences(module, again):
        if _matters(difference):
            ours, theirs = map(reprlib.repr, (difference.ours, difference.theirs))
            raise MirtoolError(f"{difference.path}: {ours} would read back from MIR as {theirs}")


def _matters(difference: FieldDifference) -> bool:
    """Whether a difference is more than spacing, the order of flags, or the IR's last newline."""
    path, ours, theirs, _ = difference
    if path.endswith(".flags") and isinstance(ours, tuple) and isinstance(theirs, tuple):
        return set(ours) != set(theirs)
    if path == "ir":
        return str(ours).rstrip() != str(theirs).rstrip()
    return not path.startswith("layout.")
