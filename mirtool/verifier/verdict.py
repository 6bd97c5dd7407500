"""Decide the severity of each finding. An error means that llc surely refuses the file or crashes.

If the tables are borrowed from another LLVM, or part of the dialect is assumed, a function with an
error is checked a second time without them. Only an error that is found both times stays an error.
So no rule has to declare which facts it depends on.
"""

from copy import copy
from functools import cache, cached_property
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.dialect import Dialect
from mirtool.generic import UnknownFactError
from mirtool.model import Function, Module
from mirtool.rulekit.finding import Suggester
from mirtool.rulekit.rule import Rule, Stage
from mirtool.selection import Selection
from mirtool.verifier.engine import CleanRuns, Engine, Violation


class ModuleVerifier:
    """Turns what the rules find in one module into diagnostics."""

    def __init__(
        self, module: Module, selection: Selection, extra: tuple[Rule[Any], ...], errors_only: bool
    ) -> None:
        self._module, self._selection = module, selection
        self._engine = Engine(module, selection, extra, errors_only=errors_only)
        self._users_codes = {rule.code for rule in extra}
        self._suggester = Suggester()

    def diagnostics(self, function: Function | None, clean: CleanRuns) -> list[Diagnostic]:
        """The diagnostics of one function or, given None, of the module as a whole."""
        violations = (
            self._engine.check(function, clean) if function else self._engine.check_module()
        )
        if not violations:
            return []
        faulty = {_place(each) for each in violations if each.rule.severity is Severity.ERROR}
        confirmed = None
        if faulty and (engine := self._certain_engine):
            again = engine.check(function, []) if function else engine.check_module()
            certain = {_identity(each): each for each in again}
            confirmed, found = set(certain), set(map(_identity, violations))
            # An instruction's first error hides its later ones. If the first is about to become a
            # warning, add the certain error that it hid.
            violations += (
                each for key, each in certain.items() if key not in found and _place(each) in faulty
            )
        return [self._diagnostic(each, function, confirmed) for each in violations]

    @cached_property
    def _certain_engine(self) -> Engine | None:
        """An engine that uses only certain facts; None if the first engine does so already."""
        selection = copy(self._selection)
        selection.dialect = _certain_part(selection.dialect)
        if not selection.has_own_tables:
            selection.target = None
        elif selection.dialect is self._selection.dialect:
            return None
        return Engine(self._module, selection, use_tables=selection.has_own_tables)

    def _diagnostic(
        self, violation: Violation, function: Function | None, confirmed: set[object] | None
    ) -> Diagnostic:
        rule, finding = violation.rule, self._suggester.complete(violation.finding)
        severity = rule.severity
        if severity is Severity.ERROR:
            is_confirmed = confirmed is None or _identity(violation) in confirmed
            if function and function.failed_isel and rule.stage > Stage.PARSER:
                severity = Severity.WARNING  # llc does not verify such a function.
            elif not (finding.certain and (is_confirmed or rule.code in self._users_codes)):
                severity = Severity.WARNING
                # The repair goes too, or `check --fix` would make a file fit another LLVM.
                message = f"{finding.message} ({self._doubt})"
                finding = finding._replace(message=message, repair=None)
        owner = function or (finding.node if isinstance(finding.node, Function) else None)
        source = function.source if function else self._module.source
        return finding.diagnostic(severity, rule.code, source, owner.name if owner else None)

    @property
    def _doubt(self) -> str:
        selection = self._selection
        if selection.has_own_tables:
            return "your LLVM may differ; 'mirtool init BUILD_DIR' asks it"
        tables = f"the tables of LLVM {selection.tables.version}"
        return f"going by {tables}; 'mirtool init BUILD_DIR' imports yours"


def _place(violation: Violation) -> int:
    node = violation.finding.node
    return node if isinstance(node, int) else id(node)


def _identity(violation: Violation) -> object:
    return violation.rule.code, _place(violation), violation.finding.part, violation.finding.text


@cache
def _certain_part(dialect: Dialect) -> Dialect:
    """A copy of a dialect whose `has` raises `UnknownFactError` for a feature that is assumed."""
    if dialect.is_release:
        return dialect

    def has(feature: str) -> bool:
        if not dialect.is_certain(feature):
            raise UnknownFactError(feature)
        return dialect.has(feature)

    part = copy(dialect)
    vars(part).update(has=has, is_certain=dialect.is_certain)
    return part
