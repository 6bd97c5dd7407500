"""Rules about the properties that a function claims."""

from collections.abc import Iterator

from mirtool.analysis.survey import OperandSite
from mirtool.diagnostics import Severity
from mirtool.model import Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule
from mirtool.verifier.rules.virtual_registers import at_first_mention, generic_registers

_ARITHMETIC = (
    *("G_ADD", "G_SUB", "G_MUL", "G_SDIV", "G_UDIV", "G_SREM", "G_UREM"),
    *("G_AND", "G_OR", "G_XOR", "G_SHL", "G_LSHR", "G_ASHR"),
)


def _how_ssa_ends(context: FunctionContext, site: OperandSite) -> str:
    first = context.vregs[site.operand.name].definition
    if first is site.instruction and site.operand.subreg:
        return f"only a part of {site.operand.name} is defined here"
    return f"{site.operand.name} is defined on line {first.line if first else 0} already"


@function_rule("is_ssa", stage=Stage.PARSER, needs_whole_body=False)
def not_ssa(context: FunctionContext) -> Iterator[Finding]:
    """With `isSSA: true`, each virtual register is defined at most once, and as a whole.

    Bad:
        isSSA: true
        body: |
          bb.0:
            undef %0.sub_32:gpr64 = MOVi32imm 1
    Good:
        isSSA: true
        body: |
          bb.0:
            %0:gpr32 = MOVi32imm 1
    """
    if context.function.is_ssa:
        reported = set()
        for site in context.survey.non_ssa:
            if site.operand.name not in reported:
                reported.add(site.operand.name)
                yield Finding(f"{_how_ssa_ends(context, site)}, but 'isSSA' is true", *site)


@function_rule("non_ssa", severity=Severity.WARNING)
def second_definition(context: FunctionContext) -> Iterator[Finding]:
    """A second definition silently takes a function out of SSA form, and passes that need SSA then
    go wrong. If that is intended, say `isSSA: false`.

    It is reported if the function has PHIs or generic registers, and so is plainly meant to be in
    SSA form, or if the first value is overwritten before anything reads it.

    Bad:
        %0:_(s32) = G_CONSTANT i32 1
        %0:_(s32) = G_CONSTANT i32 2
    Good:
        %0:_(s32) = G_CONSTANT i32 1
        %1:_(s32) = G_CONSTANT i32 2
    """
    if context.function.is_ssa is not None or not (sites := context.survey.non_ssa):
        return
    needs_ssa = not context.properties.no_phis or any(
        each.is_generic for each in context.vregs.values()
    )
    if needs_ssa or all(_overwrites_unread_value(context, site) for site in sites):
        message = f"{_how_ssa_ends(context, sites[0])}, so llc takes the function out of SSA form"
        yield Finding(message, *sites[0])


def _overwrites_unread_value(context: FunctionContext, site: OperandSite) -> bool:
    first, second, *others = context.def_use.defs[site.operand.name] * 2
    if len(others) > 2 or first is second or first.register.subreg or second.register.subreg:
        return False
    uses = context.def_use.uses.get(site.operand.name, ())
    return first.block == second.block and not any(
        use.block == first.block and first.position < use.position <= second.position
        for use in uses
    )


@function_rule("no_phis", "no_vregs", "FAKE_USE", stage=Stage.PARSER, needs_whole_body=False)
def false_property(context: FunctionContext) -> Iterator[Finding]:
    """`noPhis: true`, `noVRegs: true` and `hasFakeUses: false` must be true of the body.

    Bad:
        noVRegs: true
        body: |
          bb.0:
            %0:gpr64 = COPY $x0
    Good:
        noVRegs: true
        body: |
          bb.0:
            $x1 = COPY $x0
    """
    function = context.function
    if function.no_phis and not context.properties.no_phis:
        phi = next(each for each in function.instructions() if each.is_phi)
        yield Finding("this is a PHI, but 'noPhis' is true", phi)
    if function.no_vregs and context.vregs:
        vreg = next(iter(context.vregs.values()))
        yield at_first_mention(vreg, f"{vreg.name} is a virtual register, but 'noVRegs' is true")
    if function.has_fake_uses is False and "FAKE_USE" in context.survey.opcodes:
        use = next(each for each in function.instructions() if each.opcode == "FAKE_USE")
        yield Finding("this is a fake use, but 'hasFakeUses' is false", use)


def _is_generic(context: FunctionContext, instruction: Instruction) -> bool:
    opcode = instruction.opcode
    return opcode.startswith("G_") and opcode in context.tables.generic_opcodes


@function_rule("selected", stage=Stage.OPERANDS, needs_whole_body=False)
def not_selected(context: FunctionContext) -> Iterator[Finding]:
    """With `selected: true`, no generic instruction and no generic register is left.

    Bad:
        selected: true
        body: |
          bb.0:
            %0:gpr(s64) = COPY $x0
    Good:
        selected: true
        body: |
          bb.0:
            %0:gpr64 = COPY $x0
    """
    if not context.properties.selected:
        return
    found = [
        Finding(f"{instruction.opcode} is generic", instruction)
        for instruction in context.function.instructions()
        if _is_generic(context, instruction)
    ]
    found = found or [
        at_first_mention(vreg, f"{vreg.name} has no register class")
        for vreg in generic_registers(context)
    ]
    yield from _first_only(found, "'selected' is true")


@function_rule("reg_bank_selected", stage=Stage.OPERANDS, needs_whole_body=False)
def missing_bank(context: FunctionContext) -> Iterator[Finding]:
    """With `regBankSelected: true`, each generic register has a bank.

    Bad:
        regBankSelected: true
        body: |
          bb.0:
            %0:_(s64) = COPY $x0
    Good:
        regBankSelected: true
        body: |
          bb.0:
            %0:gpr(s64) = COPY $x0
    """
    if context.properties.reg_bank_selected and not context.properties.selected:
        found = [
            at_first_mention(vreg, f"{vreg.name} has no bank")
            for vreg in generic_registers(context)
            if vreg.bank is None
        ]
        yield from _first_only(found, "'regBankSelected' is true")


def _first_only(found: list[Finding], claim: str) -> Iterator[Finding]:
    """Report only the first place that contradicts a key, since the key is the likely mistake."""
    if found:
        others = f" (and so do {len(found) - 1} more places)" if len(found) > 1 else ""
        yield found[0]._replace(
            message=f"{found[0].message}, which contradicts that {claim}{others}"
        )


@function_rule("legalized", severity=Severity.WARNING)
def not_legalized(context: FunctionContext) -> Iterator[Finding]:
    """With `legalized: true`, no arithmetic is left on a scalar whose size is not whole bytes.

    No target can select that, and llc does not check the claim. What else is legal is decided by a
    target's C++ code, which mirtool cannot ask.

    Bad:
        legalized: true
        body: |
          bb.0:
            %0:_(s7) = G_IMPLICIT_DEF
            %1:_(s7) = G_ADD %0, %0
    Good:
        legalized: true
        body: |
          bb.0:
            %0:_(s32) = G_IMPLICIT_DEF
            %1:_(s32) = G_ADD %0, %0
    """
    if not context.properties.legalized or context.properties.failed_isel:
        return
    for vreg in context.vregs.values():
        if vreg.type and vreg.type.number % 8 and vreg.type.number > 1 and vreg.type.is_scalar:
            if vreg.definition and vreg.definition.opcode in _ARITHMETIC:
                message = f"no target has a {vreg.definition.opcode} of {vreg.type}"
                yield at_first_mention(vreg, f"{message}, but 'legalized' is true")
                return
