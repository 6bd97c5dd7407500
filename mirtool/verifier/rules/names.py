"""Rules about the names that the target's tables must know."""

from collections.abc import Iterable, Iterator

from mirtool import model
from mirtool.model import NO_REGISTER, Operand
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, function_rule, instruction_rule


def _unknown(
    context: InstructionContext,
    what: str,
    name: str,
    known: Iterable[str],
    index: int | None = None,
) -> Finding:
    family = context.family
    owner = family.target.name if family else "LLVM"
    part = None if index is None else context.operands[index]
    return Finding.unknown(
        f"{owner} has no {what} '{name}'", name, known, context.instruction, part
    )


@instruction_rule(stage=Stage.NAMES)
def unknown_opcode(context: InstructionContext) -> Iterator[Finding]:
    """The target, in the version of LLVM that is meant, has no such instruction.

    Bad:
        $x0 = ADDXrrr $x1, $x2
    Good:
        $x0 = ADDXrr $x1, $x2
    """
    if context.family and context.description.name != context.opcode:
        yield _unknown(context, "opcode", context.opcode, context.family.target.opcodes)


def _listed_registers(operand: Operand) -> Iterable[str]:
    if isinstance(operand, (model.CustomRegisterMask, model.LiveOut)):
        return operand.registers
    if isinstance(operand, model.CFIDirective):
        return [each for each in operand.arguments if isinstance(each, str)]
    return ()


@instruction_rule(stage=Stage.NAMES)
def unknown_register(context: InstructionContext) -> Iterator[Finding]:
    """The target has no such physical register. MIR spells them in lower case, after `$`.

    Bad:
        $x0 = COPY $X1
    Good:
        $x0 = COPY $x1
    """
    if (family := context.family) is None:
        return
    named = [(index, each.name) for index, each in context.registers if each.name[0] == "$"]
    for index, operand in context.others:
        if type(operand) is not model.Immediate:
            named += ((index, name) for name in _listed_registers(operand))
    for index, name in named:
        if name[1:] not in family.registers and name != NO_REGISTER:
            known = (f"${each}" for each in family.registers)
            yield _unknown(context, "register", name, known, index)


@function_rule(stage=Stage.NAMES, needs_whole_body=False)
def unknown_live_in(context: FunctionContext) -> Iterator[Finding]:
    """A block lists a live-in register that the target does not have.

    Bad:
        liveins: $x32
    Good:
        liveins: $x2
    """
    if family := context.family:
        for block in context.blocks:
            for live_in in block.liveins:
                name = live_in.register
                if name[1:] not in family.registers:
                    message = f"{family.target.name} has no register '{name}'"
                    known = (f"${each}" for each in family.registers)
                    yield Finding.unknown(message, name, known, block, "liveins")


@instruction_rule(stage=Stage.NAMES)
def unknown_subregister_index(context: InstructionContext) -> Iterator[Finding]:
    """The target has no such subregister index.

    Bad:
        $w0 = COPY %0.sub32:gpr64
    Good:
        $w0 = COPY undef %0.sub_32:gpr64
    """
    if (family := context.family) is None:
        return
    for index, register in context.registers:
        if register.subreg is not None and register.subreg not in family.subreg_indices:
            yield _unknown(
                context, "subregister index", register.subreg, family.subreg_indices, index
            )
    for index, operand in context.others:
        if type(operand) is model.SubRegisterIndex and operand.name not in family.subreg_indices:
            yield _unknown(context, "subregister index", operand.name, family.subreg_indices, index)


@instruction_rule(stage=Stage.NAMES)
def unknown_target_name(context: InstructionContext) -> Iterator[Finding]:
    """The target has no such register mask, target index, operand flag or memory operand flag. In
    `target-flags(...)`, only the first flag can be a direct one; the rest must be bitmask flags.

    Bad:
        BLR $x0, csr_aarch64_apcs
    Good:
        BLR $x0, csr_aarch64_aapcs
    """
    if context.family is None:
        return
    target = context.family.target
    for index, operand in context.others:
        if isinstance(operand, model.Register):
            continue
        if isinstance(operand, model.RegisterMask) and operand.name not in target.register_masks:
            yield _unknown(context, "register mask", operand.name, target.register_masks, index)
        if isinstance(operand, model.TargetIndex) and operand.name not in target.target_indices:
            yield _unknown(context, "target index", operand.name, target.target_indices, index)
        for position, flag in enumerate(operand.target_flags):
            known = [*target.bitmask_flags, *(() if position else target.direct_flags)]
            if flag not in known:
                what = "further target flag" if position else "target flag"
                yield _unknown(context, what, flag, known, index)
    for memory in context.instruction.memory:
        for flag in memory.target_flags:
            if flag not in target.memory_flags:
                yield _unknown(context, "memory operand flag", flag, target.memory_flags)


@instruction_rule(stage=Stage.NAMES)
def unknown_intrinsic(context: InstructionContext) -> Iterator[Finding]:
    """LLVM has no such intrinsic.

    Bad:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trapp)
    Good:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trap)
    """
    for _, operand in context.others:
        if type(operand) is model.Intrinsic and not context.tables.find_intrinsic(operand.name):
            tables = context.tables
            message = f"LLVM {tables.version} has no intrinsic '{operand.name}'"
            yield Finding.unknown(
                message, operand.name, tables.intrinsics, context.instruction, operand
            )


@instruction_rule(stage=Stage.PARSER)
def no_dwarf_number(context: InstructionContext) -> Iterator[Finding]:
    """Call frame information can only name registers that have a DWARF number.

    Bad:
        CFI_INSTRUCTION def_cfa_register $nzcv
    Good:
        CFI_INSTRUCTION def_cfa_register $w29
    """
    for index, operand in context.others:
        if type(operand) is model.CFIDirective and (subtarget := context.subtarget):
            for name in _listed_registers(operand):
                if name == NO_REGISTER or subtarget.dwarf_number(name[1:]) is None:
                    yield context.finding(f"{name} has no DWARF number", index)
