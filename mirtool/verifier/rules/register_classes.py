"""Rules about the register classes that an opcode requires of its operands."""

from collections.abc import Iterator

from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, function_rule, instruction_rule
from mirtool.target import Family, OpcodeFlag, RegisterClass


@instruction_rule(stage=Stage.OPERANDS)
def invalid_subregister(context: InstructionContext) -> Iterator[Finding]:
    """Every register of a virtual register's class has the subregister that an operand names.

    Bad:
        %0:gpr64 = COPY $x0
        $s0 = COPY %0.ssub
    Good:
        %0:gpr64 = COPY $x0
        $s0 = COPY %0.sub_32
    """
    for index, operand in context.registers:
        if not operand.subreg or not (vreg := context.vreg(index)):
            continue
        if vreg.is_generic:
            yield context.finding(f"{vreg.name} is generic, and has no subregisters", index)
        elif actual := vreg.register_class:
            narrower = actual.subclass_with_subreg.get(operand.subreg)
            if narrower != actual.name:
                message = f"{vreg.name} is a '{actual.name}', and " + (
                    f"not all of those have a '{operand.subreg}'; make it a '{narrower}'"
                    if narrower
                    else f"those have no '{operand.subreg}'"
                )
                yield context.finding(message, index)


@instruction_rule(
    when=lambda opcode: any(operand.register_class for operand in opcode.operands),
    stage=Stage.OPERANDS,
)
def wrong_register_class(context: InstructionContext) -> Iterator[Finding]:
    """A physical register is in the class that the opcode asks for, and a virtual register's class
    is that one or a subclass of it.

    Bad:
        $x0 = ADDXrr $x1, $w2
    Good:
        $x0 = ADDXrr $x1, $x2
    """
    family = context.family
    if family is None:
        return
    declared = context.description.operands
    for index, operand in context.registers:
        if index >= len(declared) or (name := declared[index].register_class) is None:
            continue
        wanted = family.classes[name]
        if vreg := context.vreg(index):
            actual = vreg.register_class
            if actual is None:
                reason = "has no class"
            elif _fits(context, family, actual, operand.subreg, wanted):
                continue
            elif operand.subreg:
                whole = family.matching_superreg_class(actual, wanted, operand.subreg)
                advice = f"; make it a '{whole.name}'" if whole else ""
                reason = f"is a '{actual.name}', whose '{operand.subreg}' is none{advice}"
            else:
                common = family.common_subclass(actual, wanted)
                reason = f"is a '{actual.name}'" + (f"; '{common.name}' is both" if common else "")
        elif operand.is_physical and operand.name[1:] not in wanted.member_set:
            reason = "is none"
        else:
            continue
        message = f"operand {index} of {context.opcode} is a '{wanted.name}', but {operand.name}"
        yield context.finding(f"{message} {reason}", index)


def _fits(
    context: InstructionContext,
    family: Family,
    actual: RegisterClass,
    subreg: str | None,
    wanted: RegisterClass,
) -> bool:
    if subreg is None:
        return wanted.has_subclass(actual)
    if context.dialect.has("a subregister's class is judged by its register's own"):
        whole = family.matching_superreg_class(actual, wanted, subreg)
        return whole is not None and whole.name == actual.name
    widest = family.classes[actual.largest_legal_superclass or actual.name]
    whole = family.matching_superreg_class(widest, wanted, subreg)
    return whole is not None and whole.has_subclass(actual)


@function_rule("renamable", stage=Stage.OPERANDS, needs_whole_body=False)
def renamable_reserved_register(context: FunctionContext) -> Iterator[Finding]:
    """A reserved register, such as the stack pointer, is never `renamable`.

    Bad:
        $x0 = COPY renamable $sp
    Good:
        $x0 = COPY $sp
    """
    for instruction, operand in context.survey.renamable:
        # llc ignores the flag if the opcode has extra requirements on register allocation.
        demands = (
            OpcodeFlag.EXTRA_DEF_REG_ALLOC_REQ
            if operand.is_def
            else OpcodeFlag.EXTRA_SRC_REG_ALLOC_REQ
        )
        if operand.name[1:] in context.reserved and not context.flags(instruction) & demands:
            yield Finding(
                f"{operand.name} is reserved, so it cannot be 'renamable'", instruction, operand
            )
