"""The verifier: llc's verdict on a module, for every fault at once, and warnings beyond it."""

import re
from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.model import Module
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Rule, Stage, function_rule, instruction_rule, module_rule
from mirtool.selection import TargetOptions, select_target
from mirtool.verifier.engine import run_rules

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

_SILENCER = re.compile(r"[;#].*\bmirtool: *ignore\[([-\w, ]+)\]")


def verify(
    module: Module,
    options: TargetOptions | None = None,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    rules: Iterable[Rule[Any]] = (),
) -> list[Diagnostic]:
    """Every fault of a module, in the order of its lines.

    `select` keeps only the diagnostics with those codes, and `ignore` drops those. `rules` are
    run beside the built-in ones.
    """
    selection = select_target(module, options)
    found = [*selection.notes, *run_rules(module, selection, tuple(rules))]
    found = [each for each in found if not _is_silenced(each, module)]
    return chosen(found, select, ignore)


def chosen(
    diagnostics: Iterable[Diagnostic], select: Collection[str], ignore: Collection[str]
) -> list[Diagnostic]:
    """The diagnostics that `select` and `ignore` leave, in the order of their lines."""
    kept = (
        each
        for each in diagnostics
        if (not select or each.code in select) and each.code not in ignore
    )
    return sorted(kept, key=attrgetter("line", "column"))


def _is_silenced(diagnostic: Diagnostic, module: Module) -> bool:
    """A comment can silence a warning on its line. An error stays, since llc will not read it."""
    if diagnostic.severity is Severity.ERROR or module.source is None:
        return False
    match = _SILENCER.search(module.source.line(diagnostic.line))
    return match is not None and diagnostic.code in re.split(r"[, ]+", match[1])
