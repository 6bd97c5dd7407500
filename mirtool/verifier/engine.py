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
from mirtool.verifier.shapes import Remainder, shape_of


class Breach(NamedTuple):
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

    def check_module(self) -> list[Breach]:
        """Run the module rules."""
        context = ModuleContext(self._module, self._selection)
        found: list[Breach] = []
        for rule in self._plan.module_rules:
            try:
                findings = [*rule.check(context)]
            except UnknownFactError:
                continue
            found += map(Breach, repeat(rule), findings)
        return found

    def check(self, function: Function, clean: CleanRuns) -> list[Breach]:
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
        self.found: list[Breach] = []
        self._subtarget = context.subtarget
        self._open_instructions = self._check_instructions(plan)
        rules = plan.function_rules(context)
        if context.function.incomplete:
            rules = [rule for rule in rules if not rule.needs_whole_body]
        self._open_rules = self._check_function(rules)

    def still_passes(self) -> bool:
        """After `context.move_to`, rerun only the rules that read the subtarget."""
        self._subtarget = self.context.subtarget
        for instruction, remainder in self._open_instructions:
            if self._subtarget not in remainder.passed_on:
                self._check(instruction, remainder)
        if not self.found:
            self._check_function(self._open_rules)
        return not self.found

    def _check_function(self, rules: list[FunctionRule]) -> list[FunctionRule]:
        """Run function rules, and return those that read the subtarget."""
        context, open_rules = self.context, []
        context.saw_subtarget = False
        for rule in rules:
            try:
                findings = [*rule.check(context)]
            except UnknownFactError:
                findings, context.saw_subtarget = [], True
            if context.saw_subtarget:
                open_rules.append(rule)
                context.saw_subtarget = False
            if findings:
                # Drop findings that may follow from an earlier error.
                if rule.stage > Stage.PARSER:
                    findings = [each for each in findings if id(each.node) not in context.faulty]
                self._report(rule, findings)
        return open_rules

    def _report(self, rule: Rule[Any], findings: list[Finding]) -> None:
        for finding in findings:
            self.found.append(Breach(rule, finding))
            if rule.severity is Severity.ERROR and isinstance(finding.node, Instruction):
                self.context.faulty.add(id(finding.node))

    def _check_instructions(self, plan: Plan) -> list[tuple[Instruction, Remainder]]:
        """Check each instruction, and return those that need checking again on other subtargets."""
        context, subtarget = self.context, self._subtarget
        memo, still_open = plan.memo(context), []
        for block in context.blocks:
            for instruction in block.instructions:
                shape = shape_of(instruction, context)
                remainder = memo.get(shape)
                if remainder is None:
                    opcode = instruction.opcode
                    rules = plan.instruction_rules(opcode, context.opcodes.get(opcode))
                    remainder = memo[shape] = Remainder(rules, instruction)
                elif not remainder.rules:
                    continue
                if subtarget not in remainder.passed_on:
                    self._check(instruction, remainder)
                if remainder.rules:
                    still_open.append((instruction, remainder))
        return still_open

    def _check(self, instruction: Instruction, remainder: Remainder) -> None:
        """Run the pending rules of a shape, and keep only those that read beyond the shape."""
        context, rules = InstructionContext(instruction, self.context), remainder.rules
        vague = self.context.survey.vague
        # Report a register's missing class or type once, and not again at each of its uses.
        is_vague = vague and any(each.name in vague for _, each in context.registers)
        left: tuple[InstructionRule, ...] = ()
        reach = 0
        try:
            if is_vague:
                return self._report_faults(context, rules, Stage.PARSER)
            for rule in rules:
                for _ in rule.check(context):
                    return self._report_faults(context, rules, Stage.MEANING)
                if context.reach:
                    left, reach, context.reach = (*left, rule), reach | context.reach, 0
        except UnknownFactError:
            return None
        remainder.rules = left
        if left and not reach & SAW_FUNCTION:
            remainder.passed_on += (self._subtarget,)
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
