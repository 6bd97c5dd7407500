"""Run the rules over a module."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.model import BlockRef, Function, Instruction, MetadataRef, Module, Register
from mirtool.selection import Selection
from mirtool.verifier.context import FunctionContext, ModuleContext
from mirtool.verifier.finding import Finding, Suggester
from mirtool.verifier.instruction import InstructionContext
from mirtool.verifier.plan import Plan, plan_for
from mirtool.verifier.rule import InstructionRule, Rule, Stage
from mirtool.verifier.survey import VReg

_REGISTER_SHAPE = attrgetter(
    *("is_def", "subreg", "tied_def", "implicit", "internal", "dead", "killed", "undef"),
    *("early_clobber", "renamable", "debug_use"),
)
_ATTACHMENT_SHAPE = attrgetter(
    *("flags", "in_bundle", "pre_instr_symbol", "post_instr_symbol", "heap_alloc_marker"),
    *("pcsections", "mmra", "cfi_type", "deactivation_symbol", "debug_instr_number"),
)


def run_rules(
    module: Module, selection: Selection, extra: tuple[Rule[Any], ...]
) -> Iterator[Diagnostic]:
    """The diagnostics of a module, in no particular order."""
    target = selection.target.name if selection.target else None
    plan = plan_for(selection.tables, target, selection.llvm, extra)
    suggester = Suggester()
    for rule in plan.module_rules:
        for finding in map(suggester.complete, rule.check(ModuleContext(module, selection))):
            name = finding.node.name if isinstance(finding.node, Function) else None
            yield finding.diagnostic(rule.severity, rule.code, module.source, name)
    for function in module.functions:
        yield from _FunctionRun(FunctionContext(function, module, selection), plan, suggester).run()


class _FunctionRun:
    def __init__(self, context: FunctionContext, plan: Plan, suggester: Suggester) -> None:
        self.context = context
        self.plan = plan
        self.suggester = suggester
        self.diagnostics: list[Diagnostic] = []

    def run(self) -> list[Diagnostic]:
        context = self.context
        self._check_instructions()
        for rule in self.plan.function_rules:
            if not (rule.needs_whole_body and context.function.incomplete):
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
        sound = self.plan.sound_shapes(context.subtarget, context.properties)
        for position, block in enumerate(context.function.blocks):
            for instruction in block.instructions:
                shape = _shape(instruction, context.vregs)
                if known := sound.get(shape):
                    if known[1]:
                        self._check(instruction, position, known[1])
                    continue
                opcode = instruction.opcode
                rules = self.plan.opcode_rules(opcode, context.opcodes.get(opcode))
                if self._check(instruction, position, rules.every):
                    sound[shape] = (*instruction.operands, instruction.memory), rules.contextual

    def _check(self, instruction: Instruction, position: int, rules: list[InstructionRule]) -> bool:
        """Whether the instruction passes all of the rules."""
        context = InstructionContext(instruction, self.context, position)
        last_stage = Stage.MEANING if self._knows_its_registers(instruction) else Stage.PARSER
        passes = last_stage is Stage.MEANING
        for rule in rules:
            if rule.stage > last_stage:
                break
            has_error = False
            for finding in rule.check(context):
                self._report(rule, finding)
                passes, has_error = False, rule.severity is Severity.ERROR
            if has_error:
                if rule.stage is not Stage.NAMES:
                    break
                last_stage = Stage.NAMES
        return passes

    def _knows_its_registers(self, instruction: Instruction) -> bool:
        """A register that lacks its class or type is one mistake, and not one for each use."""
        context = self.context
        for operand in instruction.operands:
            if type(operand) is Register and (vreg := context.vregs.get(operand.name)):
                if vreg.is_generic and vreg.type is None and vreg.definition is not None:
                    return False
                if not (vreg.is_generic or vreg.register_class):
                    if context.subtarget or vreg.class_name is None:
                        return False
        return True


def _shape(instruction: Instruction, vregs: dict[str, VReg]) -> tuple[object, ...]:
    """All that a rule which is not contextual may depend on.

    The parser gives one object for each spelling, so an operand's `id` stands in for its value.
    """
    shape: list[object] = [
        instruction.opcode,
        id(instruction.memory),
        instruction.debug_location is None,
        _ATTACHMENT_SHAPE(instruction),
    ]
    seen: dict[str, int] = {}
    for operand in instruction.operands:
        if type(operand) is Register:
            name = operand.name
            if name[0] == "%":
                vreg = vregs[name]
                shape += (
                    vreg.shape,
                    vreg.definition is None,
                    seen.setdefault(name, len(shape)),
                    operand.type is None,
                    _REGISTER_SHAPE(operand),
                )
                continue
        elif (
            type(operand) is BlockRef or type(operand) is MetadataRef
        ) and not operand.target_flags:
            shape.append(operand.kind)
            continue
        shape.append(id(operand))
    return tuple(shape)
