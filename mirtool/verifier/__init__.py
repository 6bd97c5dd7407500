"""The verifier. It reports every fault for which llc would refuse a module, and adds warnings."""

import re
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lazy import regex
from mirtool.lit import LlcRun
from mirtool.model import Function, Module
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Rule, Stage, function_rule, instruction_rule, module_rule
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.verifier.engine import CleanRuns
from mirtool.verifier.verdict import ModuleVerifier

__all__ = [
    "Finding",
    "FunctionContext",
    "InstructionContext",
    "ModuleContext",
    "Rule",
    "Stage",
    "function_rule",
    "instruction_rule",
    "module_rule",
    "verify",
]

BEYOND_LLC = frozenset(("unmet-predicate",))
"""The codes of errors that llc's verifier does not check for."""
_SILENCER = regex(r"[;#].*\bmirtool: *ignore\[([-\w, ]+)\]")


def verify(
    module: Module,
    options: TargetOptions | None = None,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    rules: Iterable[Rule[Any]] = (),
    run: LlcRun | None = None,
) -> list[Diagnostic]:
    """Every fault of a module, in the order of its lines.

    `select` keeps only the diagnostics with those codes, and `ignore` drops those. `rules` are
    run beside the built-in ones. `run` is the call of llc that is meant; by default it is that of
    the first RUN line.
    """
    selection = select_target(module, options, run)
    return filter_and_sort(verify_under_each(module, [selection], tuple(rules))[0], select, ignore)


def verify_selected(module: Module, selection: Selection) -> list[Diagnostic]:
    """Like `verify`, but for a target that has been selected already."""
    return verify_under_each(module, [selection])[0]


def errors_in(function: Function, module: Module, selection: Selection) -> list[Diagnostic]:
    """The errors of one function. Skipping the warning rules makes it quicker than `verify`."""
    found = ModuleVerifier(module, selection, (), errors_only=True).diagnostics(function, [])
    return filter_and_sort(each for each in found if each.severity is Severity.ERROR)


def verify_under_each(
    module: Module, selections: Sequence[Selection], rules: tuple[Rule[Any], ...] = ()
) -> list[list[Diagnostic]]:
    """The diagnostics under each of several selections, which share work where they can."""
    verifiers = [
        (ModuleVerifier(module, each, rules, errors_only=False), list(each.notes))
        for each in selections
    ]
    for function in (None, *module.functions):
        clean: CleanRuns = []
        for verifier, found in verifiers:
            found += verifier.diagnostics(function, clean)
    return [
        filter_and_sort(each for each in found if not is_silenced(each, module))
        for _, found in verifiers
    ]


def filter_and_sort(
    diagnostics: Iterable[Diagnostic], select: Collection[str] = (), ignore: Collection[str] = ()
) -> list[Diagnostic]:
    """Filter diagnostics by `select` and `ignore`, and sort them by position."""
    kept = (
        each
        for each in diagnostics
        if (not select or each.code in select) and each.code not in ignore
    )
    return sorted(kept, key=attrgetter("line", "column"))


def is_silenced(diagnostic: Diagnostic, module: Module) -> bool:
    """Whether a comment on its line silences a warning or a note. Nothing silences an error."""
    if diagnostic.severity is Severity.ERROR or module.source is None:
        return False
    match = _SILENCER.search(module.source.line(diagnostic.line))
    return match is not None and diagnostic.code in re.split(r"[, ]+", match[1])
