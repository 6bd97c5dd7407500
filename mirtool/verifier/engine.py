"""Run the rules over a module, and gather what they find."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

from mirtool.backends import backend_for
from mirtool.diagnostics import Severity
from mirtool.generic import UnknownFactError
from mirtool.model import Function, Instruction, Module
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import SAW_FUNCTION, InstructionContext
from mirtool.rulekit.rule import FunctionRule, InstructionRule, Rule, Stage
from mirtool.selection import Selection
from mirtool.verifier.plan import Plan, plan_for
from mirtool.verifier.shapes import PendingRules, shape_of


class Violation(NamedTuple):
    """A finding with the rule that made it."""

    rule: Rule[Any]
    finding: Finding


CleanRuns = list["_FunctionRun"]
"""The runs that found nothing in one function. Other RUN lines can reuse their results."""


class Engine:
    """Runs the rules that apply to one module. `extra` are the user's own rules.

    With `errors_only`, the rules that give warnings and notes are left out.
    """

    def __init__(
        self,
        module: Module,
        selection: Selection,
        extra: tuple[Rule[Any], ...] = (),
        use_tables: bool = True,
        errors_only: bool = False,
    ) -> None:
        target = selection.target.name if selection.target else None
        self._module, self._selection, self._use_tables = module, selection, use_tables
        self._backend = backend_for(target)
        tables = use_tables and selection.tables
        self._plan = plan_for(tables, target, selection.dialect, extra, errors_only)

    def check_module(self) -> list[Violation]:
        """Run the module rules."""
        context = ModuleContext(self._module, self._selection)
        found: list[Violation] = []
        for rule in self._plan.module_rules:
            try:
                findings = [*rule.check(context)]
            except UnknownFactError:
                continue
            found += map(Violation, repeat(rule), findings)
        return found

    def check(self, function: Function, clean: CleanRuns) -> list[Violation]:
        """Run the instruction and function rules, reusing a run from `clean` if one fits."""
        selection = self._selection
        for run in reversed(clean):
            if run.plan is self._plan and run.context.move_to(selection):
                if run.still_passes():
                    return []
                clean.remove(run)
                break
        context = FunctionContext(
            function, self._module, selection, self._backend, self._use_tables
        )
        run = _FunctionRun(context, self._plan)
        if not run.found:
            clean.append(run)
        return run.found


class _FunctionRun:
    """One run of the rules over a function."""

    def __init__(self, context: FunctionContext, plan: Plan) -> None:
        self.context, self.plan = context, plan
        self.found: list[Violation] = []
        self._subtarget = context.subtarget
        self._instructions_to_recheck = self._check_instructions(plan)
        rules = plan.function_rules(context)
        if context.function.incomplete:
            rules = [rule for rule in rules if not rule.needs_whole_body]
        self._rules_to_recheck = self._check_function(rules)

    def still_passes(self) -> bool:
        """After `context.move_to`, rerun only the rules that read the subtarget."""
        self._subtarget = self.context.subtarget
        for instruction, pending in self._instructions_to_recheck:
            if self._subtarget not in pending.passed_on:
                self._check(instruction, pending)
        if not self.found:
            self._check_function(self._rules_to_recheck)
        return not self.found

    def _check_function(self, rules: list[FunctionRule]) -> list[FunctionRule]:
        """Run function rules, and return those that read the subtarget."""
        context, to_recheck = self.context, []
        context.saw_subtarget = False
        for rule in rules:
            try:
                findings = [*rule.check(context)]
            except UnknownFactError:
                findings, context.saw_subtarget = [], True
            if context.saw_subtarget:
                to_recheck.append(rule)
                context.saw_subtarget = False
            if findings:
                # Drop findings that may follow from an earlier error.
                if rule.stage > Stage.PARSER:
                    findings = [each for each in findings if id(each.node) not in context.faulty]
                self._report(rule, findings)
        return to_recheck

    def _report(self, rule: Rule[Any], findings: list[Finding]) -> None:
        for finding in findings:
            self.found.append(Violation(rule, finding))
            if rule.severity is Severity.ERROR and isinstance(finding.node, Instruction):
                self.context.faulty.add(id(finding.node))

    def _check_instructions(self, plan: Plan) -> list[tuple[Instruction, PendingRules]]:
        """Check each instruction, and return those that need checking again on other subtargets."""
        context, subtarget = self.context, self._subtarget
        memo, to_recheck = plan.memo(context), []
        for block in context.blocks:
            for instruction in block.instructions:
                shape = shape_of(instruction, context)
                pending = memo.get(shape)
                if pending is None:
                    opcode = instruction.opcode
                    rules = plan.instruction_rules(opcode, context.opcodes.get(opcode))
                    pending = memo[shape] = PendingRules(rules, instruction)
                elif not pending.rules:
                    continue
                if subtarget not in pending.passed_on:
                    self._check(instruction, pending)
                if pending.rules:
                    to_recheck.append((instruction, pending))
        return to_recheck

    def _check(self, instruction: Instruction, pending: PendingRules) -> None:
        """Run the pending rules of a shape, and keep only those that read beyond the shape."""
        context, rules = InstructionContext(instruction, self.context), pending.rules
        unresolved = self.context.survey.unresolved
        # Report a register's missing class or type once, and not again at each of its uses.
        is_unresolved = unresolved and any(each.name in unresolved for _, each in context.registers)
        left: tuple[InstructionRule, ...] = ()
        saw = 0
        try:
            if is_unresolved:
                return self._report_faults(context, rules, Stage.PARSER)
            for rule in rules:
                for _ in rule.check(context):
                    return self._report_faults(context, rules, Stage.MEANING)
                if context.saw:
                    left, saw, context.saw = (*left, rule), saw | context.saw, 0
        except UnknownFactError:
            return None
        pending.rules = left
        if left and not saw & SAW_FUNCTION:
            pending.passed_on += (self._subtarget,)
        return None

    def _report_faults(
        self, context: InstructionContext, rules: Sequence[InstructionRule], last_stage: Stage
    ) -> None:
        """Report an instruction's faults up to its first error. All unknown names are reported."""
        for rule in rules:
            if rule.stage > last_stage:
                return
            findings = [*rule.check(context)]
            self._report(rule, findings)
            if findings and rule.severity is Severity.ERROR:
                if rule.stage is not Stage.NAMES:
                    return
                last_stage = Stage.NAMES
