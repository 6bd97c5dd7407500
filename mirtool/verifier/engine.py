"""Run the rules over a module."""

from collections.abc import Iterator
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.model import Function, Instruction, Module, Register
from mirtool.rulekit.context import FunctionContext, ModuleContext
from mirtool.rulekit.finding import Finding, Suggester
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import InstructionRule, Rule, Stage
from mirtool.selection import Selection
from mirtool.verifier.plan import Plan, plan_for
from mirtool.verifier.shapes import Memory, Shape


def run_rules(
    module: Module, selection: Selection, extra: tuple[Rule[Any], ...]
) -> Iterator[Diagnostic]:
    """The diagnostics of a module, in no particular order."""
    target = selection.target.name if selection.target else None
    plan = plan_for(selection.tables, target, selection.dialect, extra)
    suggester = Suggester()
    for rule in plan.module_rules:
        for finding in map(suggester.complete, rule.check(ModuleContext(module, selection))):
            name = finding.node.name if isinstance(finding.node, Function) else None
            yield finding.diagnostic(rule.severity, rule.code, module.source, name)
    for function in module.functions:
        context = FunctionContext(function, module, selection)
        yield from _FunctionRun(context, plan, suggester).run()
        vars(context).clear()  # Its analyses refer back to it, which would keep them all alive.


class _FunctionRun:
    def __init__(self, context: FunctionContext, plan: Plan, suggester: Suggester) -> None:
        self.context = context
        self.plan = plan
        self.suggester = suggester
        self.diagnostics: list[Diagnostic] = []

    def run(self) -> list[Diagnostic]:
        context = self.context
        self._check_instructions()
        incomplete = context.function.incomplete
        for rule in self.plan.function_rules(context.topics()):
            if not (incomplete and rule.needs_whole_body):
                if findings := list(rule.check(context)):
                    self._report_new(rule, findings)
        return self.diagnostics

    def _report_new(self, rule: Rule[Any], findings: list[Finding]) -> None:
        """An instruction that has an error gets no more from a later stage: they would follow."""
        faulty = self.context.faulty
        if rule.stage > Stage.PARSER:
            findings = [finding for finding in findings if id(finding.node) not in faulty]
        for finding in findings:
            self._report(rule, finding)

    def _report(self, rule: Rule[Any], finding: Finding) -> None:
        function = self.context.function
        finding, severity = self.suggester.complete(finding), rule.severity
        if severity is Severity.ERROR:
            if isinstance(finding.node, Instruction):
                self.context.faulty.add(id(finding.node))
            if function.failed_isel and rule.stage > Stage.PARSER:
                severity = Severity.WARNING  # llc does not verify such a function.
        self.diagnostics.append(
            finding.diagnostic(severity, rule.code, function.source, function.name)
        )

    def _check_instructions(self) -> None:
        context = self.context
        memory = self.plan.memory(context.subtarget, context.properties.is_ssa)
        shapes, vregs, shape_of = memory.shapes, context.vregs, memory.family.shape_of
        for position, block in enumerate(context.blocks):
            for instruction in block.instructions:
                shape = shape_of(instruction, vregs)
                rules = shapes.get(shape)
                if rules is None:
                    self._check_new_shape(instruction, position, shape, memory)
                elif rules:
                    self._check(instruction, position, rules)

    def _check_new_shape(
        self, instruction: Instruction, position: int, shape: Shape, memory: Memory
    ) -> None:
        family, description = memory.family, self.context.descriptions[instruction.opcode]
        rules = self.plan.opcode_rules(instruction.opcode, description)
        if shape in family.shapes:
            passes = not rules.particular or self._check(instruction, position, rules.particular)
        elif family.parts.issuperset(shape[1:]):
            passes = self._check(instruction, position, rules.inseparable)
        elif passes := self._check(instruction, position, rules.every):
            family.kept.extend((*instruction.operands, instruction.memory))
            if description:  # Else some of the rules have not run.
                family.parts.update(shape[1:])
        if passes:
            family.shapes.add(shape)
            memory.shapes[shape] = rules.contextual

    def _check(self, instruction: Instruction, position: int, rules: list[InstructionRule]) -> bool:
        """Whether the instruction passes all of the rules."""
        context = InstructionContext(instruction, self.context, position)
        vague = self.context.survey.vague
        if vague and any(
            each.name in vague for each in instruction.operands if type(each) is Register
        ):
            self._report_faults(context, rules, Stage.PARSER)
            return False
        for rule in rules:
            for _ in rule.check(context):
                self._report_faults(context, rules, Stage.MEANING)
                return False
        return True

    def _report_faults(
        self, context: InstructionContext, rules: list[InstructionRule], last_stage: Stage
    ) -> None:
        """The first error ends the checks, but each unknown name is a mistake of its own."""
        for rule in rules:
            if rule.stage > last_stage:
                return
            findings = [*rule.check(context)]
            for finding in findings:
                self._report(rule, finding)
            if findings and rule.severity is Severity.ERROR:
                if rule.stage is not Stage.NAMES:
                    return
                last_stage = Stage.NAMES
