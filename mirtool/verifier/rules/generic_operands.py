"""Rules about what the operands of a generic instruction are."""

from collections.abc import Iterator
from typing import NamedTuple

from mirtool import model
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule
from mirtool.rulekit.typed import same_type, typed
from mirtool.target import Opcode, OpcodeFlag

LIST_OPCODES = (
    *("G_MERGE_VALUES", "G_UNMERGE_VALUES"),
    *("G_BUILD_VECTOR", "G_BUILD_VECTOR_TRUNC", "G_CONCAT_VECTORS"),
)
"""The opcodes that take any number of registers of one type."""


def _is_generic(opcode: Opcode) -> bool:
    return bool(opcode.flags & OpcodeFlag.PRE_ISEL)


def _type_groups(context: InstructionContext) -> dict[int, int]:
    """The operands that need a type, each with a number that it shares with those of its type."""
    count = len(context.operands)
    if context.opcode == "G_UNMERGE_VALUES":
        return {index: int(index == count - 1) for index in range(count)}
    if context.opcode in LIST_OPCODES:
        listed = (index for index in range(count) if index < 2 or context.register(index))
        return {index: int(index > 0) for index in listed}
    if context.opcode == "G_PHI":
        return {index: 0 for index in range(count) if context.register(index)}
    declared = enumerate(context.description.operands)
    return {index: each.type_index for index, each in declared if each.type_index is not None}


def _is_checked(context: InstructionContext) -> bool:
    """LLVM leaves a target's own generic opcodes to the target."""
    return context.opcode in context.function.selection.tables.generic_opcodes


@instruction_rule(when=_is_generic, stage=Stage.OPERANDS)
def untyped_operand(context: InstructionContext) -> Iterator[Finding]:
    """A generic instruction works on virtual registers that have a type. Numbers come from
    G_CONSTANT, and physical registers through a COPY.

    Bad:
        %0:_(s64) = G_FREEZE $x0
    Good:
        %1:_(s64) = COPY $x0
        %0:_(s64) = G_FREEZE %1
    """
    if not _is_checked(context):
        return
    groups = _type_groups(context)
    for index in range(len(context.operands)):
        register = context.register(index)
        if register and register.is_physical:
            fault = "is a physical register; COPY it to or from a virtual one"
        elif index not in groups or context.type(index):
            continue
        elif register and register.is_virtual:
            fault = f"has no type; define it as in '{register.name}:_(s32)'"
        else:
            fault = "is no virtual register; define one, as with G_CONSTANT or G_IMPLICIT_DEF"
        yield context.finding(f"{context.opcode}'s operand {context.name(index)} {fault}", index)
        return


@instruction_rule(when=_is_generic, stage=Stage.OPERANDS)
def type_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """Some operands of a generic opcode share one type, such as all three of G_ADD.

    Bad:
        %0:_(s32) = COPY $w0
        %1:_(s64) = G_ADD %0, %0
    Good:
        %0:_(s32) = COPY $w0
        %1:_(s32) = G_ADD %0, %0
    """
    if not _is_checked(context):
        return
    leaders: dict[int, int] = {}
    for index, group in _type_groups(context).items():
        leader = leaders.setdefault(group, index)
        if leader == index or context.type(leader) is context.type(index):
            continue
        first, this = typed(context, leader), typed(context, index)
        if not same_type(first.type, this.type):
            yield context.finding(f"{context.opcode} needs one type for {first} and {this}", index)
            return


class _Wanted(NamedTuple):
    """An operand that is no register. A negative index counts from the end."""

    at: int
    kind: type | tuple[type, ...]
    what: str
    values: range | None = None


def _number(index: int, what: str, values: range | None = None) -> _Wanted:
    return _Wanted(index, (model.Immediate, model.SubRegisterIndex), what, values)


_WIDTH = _number(2, "a number of bits")
_INTEGER = _Wanted(1, model.TypedImmediate, "an integer with its type, such as 'i32 1'")
_JUMP_TABLE = _Wanted(1, model.JumpTableRef, "a jump table, such as '%jump-table.0'")
_TAIL = "0 or 1, for whether it is a tail call"

_WANTED: dict[str, tuple[_Wanted, ...]] = {
    **dict.fromkeys(("G_ASSERT_SEXT", "G_ASSERT_ZEXT", "G_SEXT_INREG"), (_WIDTH,)),
    **dict.fromkeys(("G_CONSTANT", "G_VSCALE", "G_STEP_VECTOR"), (_INTEGER,)),
    **dict.fromkeys(("G_JUMP_TABLE", "G_BRJT"), (_JUMP_TABLE,)),
    **dict.fromkeys(("G_MEMCPY", "G_MEMMOVE"), (_number(3, _TAIL, range(2)),)),
    **dict.fromkeys(("G_MEMSET", "G_BZERO"), (_number(-1, _TAIL, range(2)),)),
    "G_FCONSTANT": (_Wanted(1, model.FloatImmediate, "a float with its type, as in 'float 1.0'"),),
    "G_CONSTANT_POOL": (_Wanted(1, model.ConstantRef, "a constant, such as '%const.0'"),),
    "G_SHUFFLE_VECTOR": (_Wanted(3, model.ShuffleMask, "a mask, such as 'shufflemask(0, 1)'"),),
    "G_EXTRACT": (_number(2, "an offset in bits"),),
    "G_INSERT": (_number(3, "an offset in bits"),),
    "G_EXTRACT_SUBVECTOR": (_number(2, "the number of a lane"),),
    "G_INSERT_SUBVECTOR": (_number(3, "the number of a lane"),),
    "G_DYN_STACKALLOC": (_number(2, "an alignment"),),
    "G_UBSANTRAP": (_number(0, "a kind of trap from -128 to 127", range(-128, 128)),),
    "G_IS_FPCLASS": (_number(2, "a mask of classes from 0 to 1023", range(1024)),),
    "G_PREFETCH": (
        _number(1, "0 to read or 1 to write", range(2)),
        _number(2, "a locality from 0 to 3", range(4)),
        _number(3, "0 for the instruction cache or 1 for the data cache", range(2)),
    ),
}


@instruction_rule(*_WANTED, "G_BR", "G_BRCOND", "G_ASSERT_ALIGN", stage=Stage.OPERANDS)
def wrong_generic_operand(context: InstructionContext) -> Iterator[Finding]:
    """Where a generic opcode takes no register, it takes one kind of operand, and of some numbers
    only a few values.

    Bad:
        %0:_(s32) = G_CONSTANT 1
    Good:
        %0:_(s32) = G_CONSTANT i32 1
    """
    for index, what in _unmet(context):
        message = f"operand {index} of {context.opcode} is {what}, not {context.name(index)}"
        yield context.finding(message, index)
        return


def _unmet(context: InstructionContext) -> Iterator[tuple[int, str]]:
    """The operands that are not what they should be, with what that is."""
    opcode, operands = context.opcode, context.operands
    for wanted in _WANTED.get(opcode, ()):
        index = wanted.at % len(operands)
        if not isinstance(operands[index], wanted.kind) or (
            wanted.values and context.immediate(index) not in wanted.values
        ):
            yield index, wanted.what
    if opcode in ("G_BR", "G_BRCOND"):
        if not any(isinstance(operand, model.BlockRef) for operand in operands):
            yield len(context.description.operands) - 1, "a block, such as '%bb.1'"
    elif opcode == "G_ASSERT_ALIGN":
        if (alignment := context.immediate(2)) is not None and alignment < 1:
            yield 2, "an alignment of at least 1"
    elif opcode in ("G_VSCALE", "G_STEP_VECTOR") and isinstance(operands[1], model.TypedImmediate):
        unsigned = operands[1].value % 2 ** operands[1].bits
        if opcode == "G_VSCALE" and unsigned == 0:
            yield 1, "a factor other than 0"
        elif opcode == "G_STEP_VECTOR" and not 0 < unsigned < 2 ** (operands[1].bits - 1):
            yield 1, "a step above 0"


@instruction_rule("G_ASSERT_SEXT", "G_ASSERT_ZEXT")
def hint_changes_bank(context: InstructionContext) -> Iterator[Finding]:
    """A hint will be replaced by its source, so its result cannot ask for another class or bank.

    Bad:
        %0:gpr(s32) = COPY $w0
        %1:fpr(s32) = G_ASSERT_ZEXT %0, 8
    Good:
        %0:gpr(s32) = COPY $w0
        %1:gpr(s32) = G_ASSERT_ZEXT %0, 8
    """
    result, source = context.vreg(0), context.vreg(1)
    if not (result and source and (result.bank or result.register_class)):
        return
    if result.bank and source.register_class:
        fits = source.register_class.name in result.bank.classes
    else:
        fits = result.class_name == source.class_name
    if not fits:
        message = (
            f"{context.opcode} cannot move {source.name}:{source.class_name} "
            f"to {result.name}:{result.class_name}; use a COPY for that"
        )
        yield context.finding(message, 0)
