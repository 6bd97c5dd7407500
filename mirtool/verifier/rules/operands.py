"""Rules about an instruction's operands against its opcode's description."""

from collections.abc import Iterator

from mirtool import model
from mirtool.backends import Backend, backend_for
from mirtool.model import Register
from mirtool.rulekit import repairs
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule
from mirtool.target import Opcode, OpcodeFlag, OperandKind

_MAY_BE_EXTRA = (
    *(model.RegisterMask, model.CustomRegisterMask),
    *(model.MetadataRef, model.DIExpression, model.MCSymbol),
)
_FRAME_INDICES = (model.StackRef, model.FixedStackRef)


def _backend(context: InstructionContext) -> Backend:
    return backend_for(context.family.target.name if context.family else None)


def _has_fixed_implicit_operands(opcode: Opcode) -> bool:
    is_open = opcode.flags & (OpcodeFlag.VARIADIC | OpcodeFlag.CALL)
    return not is_open and bool(opcode.implicit_defs or opcode.implicit_uses)


@instruction_rule(stage=Stage.PARSER)
def misplaced_register_flag(context: InstructionContext) -> Iterator[Finding]:
    """Only a definition can be `dead`, and only a use `killed`. A subregister index, a class or a
    type is for virtual registers.

    Bad:
        killed $x0 = COPY $x1
    Good:
        dead $x0 = COPY killed $x1
    """
    for index, operand in context.registers:
        name = operand.name
        if (operand.killed if operand.is_def else operand.dead) and context.dialect.has(
            "register flags are checked"
        ):
            if operand.is_def:
                message = f"the definition of {name} cannot be 'killed'; an unused one is 'dead'"
            else:
                message = f"the use of {name} cannot be 'dead'; a last use is 'killed'"
            yield context.finding(message, index)
        elif name[0] == "$" and (operand.subreg or operand.register_class or operand.type):
            what = (
                "a type" if operand.type else "a subregister index" if operand.subreg else "a class"
            )
            yield context.finding(f"{name} is a physical register, and cannot have {what}", index)


@instruction_rule(when=_has_fixed_implicit_operands, stage=Stage.PARSER)
def missing_implicit_operand(context: InstructionContext) -> Iterator[Finding]:
    """The registers that an opcode always reads or writes must be listed. `check --fix` adds them.

    Bad:
        $w0 = ADDSWrr $w1, $w2
    Good:
        $w0 = ADDSWrr $w1, $w2, implicit-def $nzcv
    """
    written = {(each.name, each.is_def) for _, each in context.registers}
    description = context.description
    missing = [
        *(
            f"implicit-def ${each}"
            for each in description.implicit_defs
            if (f"${each}", True) not in written
        ),
        *(
            f"implicit ${each}"
            for each in description.implicit_uses
            if (f"${each}", False) not in written
        ),
    ]
    if missing:
        text = ", ".join(missing)
        repair = repairs.add_operands(context.instruction, text)
        yield Finding(f"{context.opcode} needs '{text}'", context.instruction, repair=repair)


@instruction_rule(stage=Stage.PARSER)
def invalid_tie(context: InstructionContext) -> Iterator[Finding]:
    """`(tied-def N)` must name a definition, counted from 0, that no other use is tied to.

    Bad:
        $x0 = KILL $x1, implicit $x0(tied-def 1)
    Good:
        $x0 = KILL $x1, implicit $x0(tied-def 0)
    """
    operands = context.instruction.operands
    taken = set()
    for index, use in enumerate(operands):
        if type(use) is not Register or use.tied_def is None:
            continue
        tied = operands[use.tied_def] if use.tied_def < len(operands) else None
        if tied is None:
            reason = f"the last operand is {len(operands) - 1}"
        elif not (isinstance(tied, Register) and tied.is_def):
            reason = "that is no definition"
        elif use.tied_def in taken:
            reason = "another use is tied to that already"
        else:
            taken.add(use.tied_def)
            continue
        message = f"{use.name} is tied to operand {use.tied_def}, but {reason}"
        yield Finding(message, context.instruction, index)


@instruction_rule(stage=Stage.OPERANDS)
def wrong_operand_count(context: InstructionContext) -> Iterator[Finding]:
    """An instruction has the operands that its opcode declares; `mirtool target show` lists them.

    Definitions count, and implicit registers do not.

    Bad:
        $x0 = ADDXri $x1, 4
    Good:
        $x0 = ADDXri $x1, 4, 0
    """
    declared, given = len(context.description.operands), len(context.explicit)
    is_variadic = context.description.flags & OpcodeFlag.VARIADIC
    extra = None
    if given > declared and not is_variadic and context.dialect.has("extra operands are refused"):
        extras = range(declared, given)
        extra = next(
            (i for i in extras if not isinstance(context.explicit[i], _MAY_BE_EXTRA)), None
        )
    # llc lets an implicit register count as the last operand of a variadic opcode.
    may_stand_in = is_variadic and declared > context.description.num_defs
    too_few = len(context.operands) < declared or given < declared - bool(may_stand_in)
    if too_few or extra is not None:
        count = f"{'at least ' if is_variadic else ''}{declared} operand{'s' * (declared != 1)}"
        message = f"{context.opcode} takes {count}, counting definitions, but has {given}"
        yield context.finding(message, extra)


def _checked_count(opcode: Opcode) -> int:
    """How many operands to check. The last operand of a variadic opcode is a placeholder."""
    count = len(opcode.operands)
    is_open = opcode.flags & OpcodeFlag.VARIADIC and count > opcode.num_defs
    return count - 1 if is_open else count


@instruction_rule(stage=Stage.OPERANDS)
def misplaced_definition(context: InstructionContext) -> Iterator[Finding]:
    """An opcode's results are register definitions, and its other explicit operands are not.

    Bad:
        ADDXrr $x0, $x1, $x2
    Good:
        $x0 = ADDXrr $x1, $x2
    """
    description = context.description
    results = description.num_defs
    if context.opcode == "PATCHPOINT" and not context.register(0):
        results = 0  # Its result is optional.
    for index in range(_checked_count(description)):
        operand = context.operands[index]
        is_def = type(operand) is Register and operand.is_def
        if is_def == (index < results):
            continue
        if type(operand) is Register and description.operands[index].is_optional_def:
            continue
        if is_def and description.flags & OpcodeFlag.VARIADIC_OPS_ARE_DEFS:
            continue
        count = f"{context.opcode} has {results} result{'s' * (results != 1)}"
        advice = "cannot be defined" if is_def else "must be a register before '='"
        yield context.finding(f"{count}, so {context.name(index)} {advice}", index)
        return


@instruction_rule(stage=Stage.OPERANDS)
def wrong_operand_kind(context: InstructionContext) -> Iterator[Finding]:
    """A register operand takes a register or a stack object; an immediate one takes no register.

    Bad:
        $x0 = ADDXrr $x1, 4
    Good:
        $x0 = ADDXrr $x1, $x4
    """
    description = context.description
    for index in range(description.num_defs, _checked_count(description)):
        declared, operand = description.operands[index], context.operands[index]
        if type(operand) is Register:
            if declared.kind is OperandKind.IMMEDIATE:
                wanted = "an immediate"
            elif declared.kind is OperandKind.PCREL:
                if _backend(context).allows_register_as_target(context, index):
                    continue
                wanted = "a block or a symbol"
            else:
                continue
        elif declared.tied_to is not None or (
            declared.kind is OperandKind.REGISTER and not isinstance(operand, _FRAME_INDICES)
        ):
            wanted = "a register"
        else:
            continue
        message = f"operand {index} of {context.opcode} is {wanted}, not {context.name(index)}"
        yield context.finding(message, index)


@instruction_rule(stage=Stage.OPERANDS)
def wrong_tie(context: InstructionContext) -> Iterator[Finding]:
    """Declared operands are tied as their opcode says, and tied physical registers are the same.

    Bad:
        $x0 = MOVKXi $x1, 7, 16
    Good:
        $x0 = MOVKXi $x0, 7, 16
    """
    description = context.description
    declared = description.operands
    for index, use in context.registers:
        wanted = declared[index].tied_to if index < len(declared) else None
        if wanted is not None and use.tied_def in (None, wanted):
            result = context.register(wanted)
            if result and result.is_physical and use.is_physical and result.name != use.name:
                message = f"{use.name} is tied to the result, so it must be {result.name} too"
                yield context.finding(message, index)
        elif use.tied_def is not None and (
            index < len(declared)
            or description.num_defs <= use.tied_def < len(declared)
            or (use.tied_def < description.num_defs and not use.implicit)
        ):
            message = f"{context.opcode} does not tie operand {index} to operand {use.tied_def}"
            yield context.finding(message, index)
        elif use.tied_def is not None and use.tied_def in (each.tied_to for each in declared):
            message = f"{context.opcode} ties operand {use.tied_def} to another use already"
            yield context.finding(message, index)


@instruction_rule(stage=Stage.OPERANDS)
def wrong_undef(context: InstructionContext) -> Iterator[Finding]:
    """`undef` on a virtual register's definition says that the other lanes have no value, so it
    needs a subregister. A generic register is never `undef`: define it with G_IMPLICIT_DEF.

    Bad:
        undef %0:gpr64 = MOVi64imm 1
    Good:
        undef %0.sub_32:gpr64 = MOVi32imm 1
    """
    for index, operand in context.registers:
        if operand.undef and (vreg := context.vreg(index)):
            if vreg.is_generic:
                yield context.finding(f"the generic register {vreg.name} cannot be 'undef'", index)
            elif operand.is_def and operand.subreg is None:
                if context.dialect.has("an undef definition needs a subregister"):
                    message = f"all of {vreg.name} is defined here, so it cannot be 'undef'"
                    yield context.finding(message, index)


@instruction_rule(
    when=lambda opcode: any(each.tied_to is not None for each in opcode.operands),
    needs="a tied undef use is its register's only one",
)
def shared_undef_tie(context: InstructionContext) -> Iterator[Finding]:
    """If an `undef` use is tied to a different virtual register, the instruction has no other
    `undef` use of that register. The two reads would see different values once the tie is resolved.

    Bad (-llvm=main):
        %0:gpr64 = MOVKXi undef %1:gpr64, 1, 0, implicit undef %1
    Good:
        %0:gpr64 = MOVKXi undef %1:gpr64, 1, 0, implicit undef %2:gpr64
    """
    declared = context.description.operands
    undefs = {index: use for index, use in context.registers if use.undef and not use.is_def}
    for index, use in undefs.items():
        tied = declared[index].tied_to if index < len(declared) else use.tied_def
        if tied is not None and use.is_virtual and context.name(tied) != use.name:
            if (
                sum((each.name, each.subreg) == (use.name, use.subreg) for each in undefs.values())
                > 1
            ):
                message = f"the tied {use.name} is read as 'undef' twice; use two registers"
                yield context.finding(message, index)


@instruction_rule(stage=Stage.OPERANDS)
def misplaced_debug_use(context: InstructionContext) -> Iterator[Finding]:
    """Only a debug instruction's uses can be marked `debug-use`.

    Bad:
        $x0 = COPY debug-use $x1
    Good:
        $x0 = COPY $x1
    """
    for index, operand in context.registers:
        if operand.debug_use:
            if operand.is_def or not context.instruction.is_debug:
                yield context.finding(f"{operand.name} is no use by a debug instruction", index)
