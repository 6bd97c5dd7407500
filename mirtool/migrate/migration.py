"""Take a test through the changes between two versions, and report what is left."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity
from mirtool.lit.line_edits import Updated, warning
from mirtool.migrate.draft import Draft
from mirtool.migrate.header import remove_foreign_keys
from mirtool.migrate.history import HISTORY
from mirtool.migrate.implicit_operands import add_implicit_operands
from mirtool.migrate.numbers import renumber
from mirtool.model import Module
from mirtool.model.mapping import NEXT_LLVM
from mirtool.selection import TargetOptions
from mirtool.syntax import parse
from mirtool.target import bundled_versions
from mirtool.update_checks.places import has_block_body
from mirtool.verifier import verify

OLDEST_READ, OLDEST_WRITTEN = 5, 7
_RULES_WITHOUT_TABLES = ("unsupported-syntax", "unsupported-form")


def migrate(
    text: str, from_version: int, to_version: int, options: TargetOptions | None = None
) -> Updated:
    """A test of one major version of LLVM, rewritten for another, with its comments.

    An error among the diagnostics is something that the new llc will refuse. `options` name the
    target where the test does not. Raises `ParseError` if the text is not MIR at all.
    """
    check_versions(from_version, to_version)
    module, mistakes = parse(text)
    if not_mir := [found for found in mistakes if found.code == "not-mir"]:
        raise ParseError(not_mir)
    if not module.functions and not mistakes:
        return Updated(text, (warning("no-function", "there is no machine function here", 0),))
    if from_version == to_version:
        return Updated(text)
    draft = Draft(text, from_version, to_version, options or TargetOptions())
    _require_block_bodies(module, draft.edits.lines)
    _apply_changes(draft)
    remove_foreign_keys(draft)
    renumber(draft)
    add_implicit_operands(draft)
    new_text = draft.edits.text()
    reported = {found.line for found in draft.diagnostics if found.severity is Severity.ERROR}
    found = [
        *draft.diagnostics,
        *draft.edits.broken_line_references(),
        *(left for left in _leftovers(draft, text, new_text) if left.line not in reported),
    ]
    return Updated(new_text, tuple(sorted(found, key=attrgetter("line", "column"))))


def check_versions(from_version: int, to_version: int) -> None:
    for verb, version, oldest in (
        ("reads", from_version, OLDEST_READ),
        ("writes", to_version, OLDEST_WRITTEN),
    ):
        if not oldest <= version <= NEXT_LLVM:
            known = f"LLVM {oldest} to {NEXT_LLVM} (the main branch)"
            raise MirtoolError(f"migrate {verb} the MIR of {known}, and not of {version}")


def _require_block_bodies(module: Module, lines: list[str]) -> None:
    for function in module.functions:
        if function.blocks and not has_block_body(function, lines):
            raise MirtoolError(
                f"the body at line {function.line_of('body')} is not written after 'body: |'; "
                "'mirtool fmt' makes it so"
            )


def _apply_changes(draft: Draft) -> None:
    is_up = draft.source < draft.goal
    low, high = sorted((draft.source, draft.goal))
    for change in HISTORY if is_up else reversed(HISTORY):
        step = change.up if is_up else change.down
        if step and low < change.version <= high and _is_for(draft, change.target):
            step(draft)


def _is_for(draft: Draft, name: str | None) -> bool:
    if name is None:
        return True
    return draft.selection.target is not None and draft.selection.target.name == name


def _leftovers(draft: Draft, old_text: str, new_text: str) -> Iterator[Diagnostic]:
    """The errors of the new text, less those that the test had before and may well be about."""
    old_numbers = draft.edits.old_numbers()
    known = set()
    if draft.source in bundled_versions():
        known = {(old.line, old.code) for old in _errors(old_text, draft.source, draft.options)}
    for error in _errors(new_text, draft.goal, draft.options):
        line = old_numbers[error.line - 1] if 0 < error.line <= len(old_numbers) else 0
        if (line, error.code) not in known:
            message = error.message.removesuffix("; try 'mirtool migrate'")
            yield replace(error, message=message, line=line, fix=None)
    if draft.goal not in bundled_versions():
        message = f"there are no tables for LLVM {draft.goal}, so only the syntax was checked"
        yield Diagnostic(Severity.NOTE, "not-verified", message)
    if draft.selection.target is None:
        message = "a target's own opcodes were neither translated nor checked; give --mtriple"
        yield Diagnostic(Severity.NOTE, "no-target", message)


def _errors(text: str, version: int, options: TargetOptions) -> list[Diagnostic]:
    module, found = parse(text)
    codes = () if version in bundled_versions() else _RULES_WITHOUT_TABLES
    found += verify(module, replace(options, llvm=version), select=codes)
    return [diagnostic for diagnostic in found if diagnostic.severity is Severity.ERROR]
