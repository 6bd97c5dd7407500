"""Rules about the class, bank and type of each virtual register. Each is reported once."""

from collections.abc import Iterator

from mirtool.analysis.survey import VReg
from mirtool.model import Register
from mirtool.model.references import REFERRING_FIELDS
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule


def at_first_mention(vreg: VReg, message: str, text: str | None = None) -> Finding:
    """A finding at a register's first def, else its first use, else its `registers` entry."""
    if instruction := vreg.definition or vreg.first:
        return Finding(message, instruction, vreg.operand_in(instruction), text)
    return Finding(message, vreg.entry or 0, "class", text)


@function_rule("unresolved", stage=Stage.NAMES, needs_whole_body=False)
def unknown_class(context: FunctionContext) -> Iterator[Finding]:
    """The target has no such register class or bank. MIR spells them in lower case.

    Bad:
        %0:GPR64 = COPY $x0
    Good:
        %0:gpr64 = COPY $x0
    """
    family = context.family
    if not family:
        return
    for vreg in context.vregs.values():
        name = vreg.class_name
        if name is not None and not (vreg.register_class or vreg.is_generic):
            message = f"{family.target.name} has no register class or bank '{name}'"
            known = (*family.classes, *family.banks)
            node = vreg.entry or vreg.declaration
            assert node is not None
            yield Finding.unknown(message, name, known, node, "class" if vreg.entry else None)


@function_rule("unresolved", *REFERRING_FIELDS, stage=Stage.PARSER)
def missing_class(context: FunctionContext) -> Iterator[Finding]:
    """Each virtual register needs a class, a bank or `_`: on an operand, or under `registers`.

    Bad:
        %0 = COPY $x0
    Good:
        %0:gpr64 = COPY $x0
    """
    for vreg in context.vregs.values():
        if vreg.class_name is None:
            name = vreg.name
            if vreg.definition is None:
                yield at_first_mention(vreg, f"{name} is never defined, and has no class or bank")
            else:
                example = f"{name}:_({vreg.type})" if vreg.type else f"{name}:CLASS"
                yield at_first_mention(vreg, f"{name} has no class or bank; write it as {example}")
    for mapping, key, text, _, operand in context.header_operands:
        if (
            isinstance(operand, Register)
            and operand.is_virtual
            and operand.name not in context.vregs
        ):
            yield Finding(
                f"{text} is in no instruction, and has no class or bank", mapping, key, text
            )


@function_rule("conflicts", stage=Stage.PARSER, needs_whole_body=False)
def conflicting_register(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register has one class or bank, and one type, wherever they are written.

    Bad:
        %0:gpr64 = COPY $x0
        $x1 = COPY %0:gpr64sp
    Good:
        %0:gpr64 = COPY $x0
        $x1 = COPY %0
    """
    reported = set()
    for instruction, operand in context.survey.conflicts:
        vreg = context.vregs[operand.name]
        if operand.register_class not in (None, vreg.class_name):
            here, before = f"'{operand.register_class}'", f"'{vreg.class_name}'"
        else:
            here, before = f"of type {operand.type}", f"of type {vreg.type}"
        if (vreg.name, here) not in reported:
            reported.add((vreg.name, here))
            message = f"{vreg.name} is {here} here, but {before} further up"
            yield Finding(message, instruction, operand)
        context.faulty.add(id(instruction))


@function_rule("vregs", stage=Stage.PARSER, needs_whole_body=False)
def missing_type(context: FunctionContext) -> Iterator[Finding]:
    """Each definition of a generic register, which has a bank or `_`, must say its type.

    Bad:
        %0:_ = COPY $x0
    Good:
        %0:_(s64) = COPY $x0
    """
    for vreg in context.vregs.values():
        if vreg.is_generic and (definition := vreg.untyped_definition):
            example = f"{vreg.name}:{vreg.class_name}({vreg.type or 's32'})"
            message = (
                f"the definition of the generic register {vreg.name} needs a type, as in {example}"
            )
            yield Finding(message, definition, vreg.operand_in(definition, is_def=True))


@function_rule("vregs", stage=Stage.PARSER, needs_whole_body=False)
def invalid_register_entry(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register's class is allocatable. Only a register with a class can have a preferred
    register, and its `flags` must be ones that the target has.

    Bad:
        %0:ccr = COPY $nzcv
    Good:
        %0:gpr64 = COPY $nzcv
    """
    for vreg in context.vregs.values():
        if vreg.register_class and not vreg.register_class.is_allocatable:
            if context.dialect.has("a class that is never allocated is refused"):
                reason = "that class is never allocated"
                yield at_first_mention(
                    vreg, f"{vreg.name} cannot be a '{vreg.class_name}': {reason}"
                )
        if (entry := vreg.entry) is None:
            continue
        if entry.preferred_register and vreg.is_generic:
            yield Finding(f"{vreg.name} is generic, and cannot prefer a register", entry, "class")
        for flag in entry.flags or ():
            if context.family and flag not in (known := context.family.target.vreg_flags):
                message = f"{context.family.target.name} has no register flag '{flag}'"
                yield Finding.unknown(message, flag, known, entry, "flags")


def generic_registers(context: FunctionContext) -> Iterator[VReg]:
    """The generic registers that llc verifies. It skips those that only debug values use."""
    for vreg in context.vregs.values():
        if vreg.is_generic and vreg.first is not None:
            if (
                vreg.definition
                or context.function.tracks_debug_user_values
                or _has_real_use(context, vreg)
            ):
                yield vreg


def _has_real_use(context: FunctionContext, vreg: VReg) -> bool:
    users = context.def_use.users(vreg.name)
    return any(user.opcode not in ("DBG_VALUE", "DBG_VALUE_LIST") for user in users)


@function_rule("vregs", stage=Stage.OPERANDS)
def type_does_not_fit(context: FunctionContext) -> Iterator[Finding]:
    """A generic register has a type, and no more bits than the largest register of its bank.

    Bad:
        %0:gpr(s256) = G_IMPLICIT_DEF
    Good:
        %0:fpr(s256) = G_IMPLICIT_DEF
    """
    for vreg in generic_registers(context):
        if vreg.type is None:
            if vreg.untyped_definition is None:
                yield at_first_mention(vreg, f"the generic register {vreg.name} has no type")
        elif (
            vreg.bank
            and not vreg.type.scalable
            and context.types.size(vreg.type) > vreg.bank.max_size
        ):
            limit = f"the bank '{vreg.class_name}' holds at most {vreg.bank.max_size} bits"
            yield at_first_mention(vreg, f"{vreg.name} is {vreg.type}, but {limit}")
