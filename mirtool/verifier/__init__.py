"""The verifier: llc's verdict on a module, for every fault at once, and warnings beyond it."""

import re
from collections.abc import Collection, Iterable
from itertools import chain
from operator import attrgetter
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit import LlcRun
from mirtool.model import Function, Module
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Rule, Stage, function_rule, instruction_rule, module_rule
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.verifier.verdict import Judge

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
"""The codes of the errors that llc's verifier lets through."""
_WORTH_A_FORK = 10_000
"""How many instructions other processes must take over to make up for starting them."""
_SILENCER = re.compile(r"[;#].*\bmirtool: *ignore\[([-\w, ]+)\]")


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
    return verify_selected(module, selection, select=select, ignore=ignore, rules=rules)


def verify_selected(
    module: Module,
    selection: Selection,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    rules: Iterable[Rule[Any]] = (),
    jobs: int = 1,
) -> list[Diagnostic]:
    """Like `verify`, for a target that is chosen already.

    The functions of a large module are shared among up to `jobs` processes.
    """
    judge, functions = Judge(module, selection, tuple(rules)), module.functions
    found = [*selection.notes, *judge.diagnostics(None)]
    if jobs > 1 and _size(functions) - max(map(_size, zip(functions)), default=0) > _WORTH_A_FORK:
        from mirtool.workers import parallel_map

        def check_share(start: int) -> list[Diagnostic]:
            return [each for one in functions[start::jobs] for each in judge.diagnostics(one)]

        found += chain.from_iterable(parallel_map(check_share, range(jobs), jobs))
    else:
        found += chain.from_iterable(map(judge.diagnostics, functions))
    return chosen((each for each in found if not is_silenced(each, module)), select, ignore)


def _size(functions: Iterable[Function]) -> int:
    return sum(len(block.instructions) for function in functions for block in function.blocks)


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


def is_silenced(diagnostic: Diagnostic, module: Module) -> bool:
    """A comment can silence a warning on its line. An error stays, since llc will not read it."""
    if diagnostic.severity is Severity.ERROR or module.source is None:
        return False
    match = _SILENCER.search(module.source.line(diagnostic.line))
    return match is not None and diagnostic.code in re.split(r"[, ]+", match[1])


_is_silenced = is_silenced
