"""Run the rules over a module, and gather what they find."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mirtool.backends import backend_for
from mirtool.diagnostics import Severity
from mirtool.generic import UnknownFactError
from mirtool.model import Function, Instruction, Module
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import InstructionRule, Rule, Stage
from mirtool.selection import Selection
from mirtool.verifier.plan import Plan, plan_for
from mirtool.verifier.shapes import objects_in, shape_of


class Breach(NamedTuple):
    """A finding with the rule that made it."""

    rule: Rule[Any]
    finding: Finding


class Engine:
    """The rules that hold for one module. `extra` are the user's own."""

    def __init__(
        self,
        module: Module,
        selection: Selection,
        extra: tuple[Rule[Any], ...] = (),
        use_tables: bool = True,
    ) -> None:
        target = selection.target.name if selection.target else None
        self._module, self._selection, self._use_tables = module, selection, use_tables
        self._backend = backend_for(target)
        self._plan = plan_for(use_tables and selection.tables, target, selection.dialect, extra)

    def check(self, function: Function | None) -> list[Breach]:
        """What the rules find in one function or, given None, in the module as a whole."""
        module, selection = self._module, self._selection
        if function is not None:
            context = FunctionContext(function, module, selection, self._backend, self._use_tables)
            return _FunctionRun(context, self._plan).run()
        found = []
        for rule in self._plan.module_rules:
            with suppress(UnknownFactError):
                found += [
                    Breach(rule, each) for each in rule.check(ModuleContext(module, selection))
                ]
        return found


class _FunctionRun:
    def __init__(self, context: FunctionContext, plan: Plan) -> None:
        self.context = context
        self.plan = plan
        self.found: list[Breach] = []

    def run(self) -> list[Breach]:
        context = self.context
        self._check_instructions()
        rules = self.plan.function_rules(context)
        if context.function.incomplete:
            rules = [rule for rule in rules if not rule.needs_whole_body]
        for rule in rules:
            try:
                findings = [*rule.check(context)]
            except UnknownFactError:
                continue
            if findings:
                if rule.stage > Stage.PARSER:  # They would follow from an error that is there.
                    findings = [each for each in findings if id(each.node) not in context.faulty]
                self._report(rule, findings)
        return self.found

    def _report(self, rule: Rule[Any], findings: list[Finding]) -> None:
        for finding in findings:
            self.found.append(Breach(rule, finding))
            if rule.severity is Severity.ERROR and isinstance(finding.node, Instruction):
                self.context.faulty.add(id(finding.node))

    def _check_instructions(self) -> None:
        context, plan = self.context, self.plan
        memo, vregs, descriptions = plan.memo(context), context.vregs, context.descriptions
        for block in context.blocks:
            for instruction in block.instructions:
                shape = shape_of(instruction, vregs)
                rules = memo.get(shape)
                if rules is None:
                    opcode = instruction.opcode
                    rules = plan.instruction_rules(opcode, descriptions[opcode])
                    if (to_repeat := self._check(instruction, rules)) is not None:
                        memo[shape] = to_repeat
                        plan.kept.append(objects_in(instruction, vregs))
                elif rules:
                    self._check(instruction, rules)

    def _check(
        self, instruction: Instruction, rules: Sequence[InstructionRule]
    ) -> Sequence[InstructionRule] | None:
        """If an instruction passes all the rules, give those that looked at its function."""
        context = InstructionContext(instruction, self.context)
        vague = self.context.survey.vague
        # A register's missing class or type is one mistake, and not one for each of its uses.
        is_vague = vague and any(each.name in vague for _, each in context.registers)
        to_repeat: tuple[InstructionRule, ...] = ()
        try:
            if is_vague:
                self._report_faults(context, rules, Stage.PARSER)
                return None
            for rule in rules:
                for _ in rule.check(context):
                    self._report_faults(context, rules, Stage.MEANING)
                    return None
                if context.saw_function:
                    to_repeat, context.saw_function = (*to_repeat, rule), False
        except UnknownFactError:
            return None
        return to_repeat

    def _report_faults(
        self, context: InstructionContext, rules: Sequence[InstructionRule], last_stage: Stage
    ) -> None:
        """Report the faults of an instruction up to its first error, or else all its unknown
        names."""
        for rule in rules:
            if rule.stage > last_stage:
                return
            findings = [*rule.check(context)]
            self._report(rule, findings)
            if findings and rule.severity is Severity.ERROR:
                if rule.stage is not Stage.NAMES:
                    return
                last_stage = Stage.NAMES
