"""Rules about COPY and the other instructions that only move registers or subregisters."""

from collections.abc import Iterator

from mirtool import model
from mirtool.diagnostics import Severity
from mirtool.generic import SIGNATURES
from mirtool.model import NO_REGISTER, LaneMask, LowLevelType
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule

_VARIADIC_OPCODES = [
    opcode for opcode, signature in SIGNATURES.items() if signature.repeated is not None
]
_SYMBOLS = (model.GlobalRef, model.ExternalSymbol, model.ConstantRef, model.BlockAddress)


def _bits(context: InstructionContext, index: int) -> int | None:
    """The size of a whole register, if it is known."""
    register, family = context.register(index), context.family
    if context.type(index):
        return context.generic[index].bits
    if register_class := context.register_class(index):
        return register_class.size
    if register and register.is_physical and family:
        return family.register_size(register.name[1:])
    return None


def _bits_holding(context: InstructionContext, name: str, held: LowLevelType) -> int | None:
    """The size of a physical register in its smallest class for which the type is legal.

    Return None if this LLVM accepts any size once such a class exists.
    """
    family = context.family
    assert family is not None
    plain = LowLevelType("p" if held.kind == "p" else "s", held.number, held.lanes, held.scalable)
    register_class = family.minimal_class(name[1:], str(plain))
    if register_class is None:
        return family.register_size(name[1:])
    fits_anyway = context.dialect.has("a physical register fits any type of one of its classes")
    return None if fits_anyway else register_class.size


@instruction_rule("COPY")
def copy_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """Both sides of a COPY have the same type. If only one has a type, both have the same size.

    Bad:
        %0:_(s32) = COPY $x0
    Good:
        %0:_(s32) = COPY $w0
    """
    types = context.type(0), context.type(1)
    if types[0] and types[1]:
        if not context.types.same(types[0], types[1]):
            message = f"COPY cannot make {context.generic[0]} of {context.generic[1]}; convert it"
            yield context.finding(message, 1)
    elif types[0] or types[1]:
        at = 1 if types[0] else 0
        if fault := _size_fault(context, at):
            yield context.finding(f"COPY needs one size on both sides, but {fault}", at)


def _size_fault(context: InstructionContext, at: int) -> str | None:
    """The size fault, if any, of a COPY whose operand `at` is the one without a type."""
    value, other = context.generic[1 - at], context.register(at)
    if other is None:
        # llc takes a symbol's offset for a register's number, and crashes.
        is_symbol = isinstance(context.operands[at], _SYMBOLS)
        return (
            f"{context.name(at)} is no register; use G_GLOBAL_VALUE or the like"
            if is_symbol
            else None
        )
    if other.name == NO_REGISTER:
        return "$noreg has none; use G_IMPLICIT_DEF"
    bits = _bits(context, at)
    if other.is_physical and context.family:
        if bits is None:
            return f"{other.name} is in no class, and so has no size"
        if value.type.scalable:
            return None
        bits = _bits_holding(context, other.name, value.type)
    of_parts = any((each := context.register(index)) and each.subreg for index in (0, 1))
    if not bits or of_parts or not value.bits or value.size == (bits, False):
        return None
    return f"{other.name} has {bits} bits, unlike {value}"


@instruction_rule("COPY", *_VARIADIC_OPCODES, severity=Severity.WARNING)
def non_register_source(context: InstructionContext) -> Iterator[Finding]:
    """COPY, G_MERGE_VALUES and similar opcodes take only registers. llc does not check that, and
    misreads any other operand as a register.

    Bad:
        $w0 = COPY 7
    Good:
        $w0 = MOVi32imm 7
    """
    for index in range(len(context.operands) if context.opcode != "COPY" else 2):
        if not context.register(index):
            message = f"{context.opcode} takes registers, so put {context.name(index)} into one"
            yield context.finding(message, index)


@instruction_rule("COPY_LANEMASK")
def invalid_lane_copy(context: InstructionContext) -> Iterator[Finding]:
    """COPY_LANEMASK copies some lanes of a whole register: not none, and not all.

    Bad (-mtriple=amdgcn):
        $vgpr0_vgpr1 = COPY_LANEMASK $vgpr2_vgpr3, lanemask(0x000000000000000F)
    Good:
        $vgpr0_vgpr1 = COPY_LANEMASK $vgpr2_vgpr3, lanemask(0x0000000000000003)
    """
    source, written, family = context.register(1), context.operands[2], context.family
    # llc reads a number as a mask too.
    mask = written.mask if isinstance(written, LaneMask) else context.immediate(2)
    for index in (0, 1):
        if (register := context.register(index)) and register.subreg:
            message = f"the mask says which part is copied, so leave out '.{register.subreg}'"
            yield context.finding(message, index)
            return
    if source is None or mask is None:
        yield context.finding("COPY_LANEMASK takes a register, then 'lanemask(...)'")
        return
    register_class = context.register_class(1)
    if source.is_physical and family:
        register_class = family.minimal_class(source.name[1:])
    lanes = register_class.lane_mask if register_class else 2**64 - 1
    if mask == 0:
        yield context.finding("the mask must have at least one lane", 2)
    elif mask == lanes:
        yield context.finding(f"the mask has every lane of {source.name}, so use a COPY", 2)
    elif mask % 2**64 > lanes:
        yield context.finding(f"{source.name} has only the lanes 0x{lanes:X}", 2)


@instruction_rule("INSERT_SUBREG")
def subregister_too_small(context: InstructionContext) -> Iterator[Finding]:
    """The register that INSERT_SUBREG inserts is no larger than the subregister that it replaces.

    Bad:
        %0:gpr64 = COPY $x0
        %1:gpr64 = INSERT_SUBREG %0, %0, %subreg.sub_32
    Good:
        %0:gpr64 = COPY $x0
        %1:gpr64 = INSERT_SUBREG %0, %0.sub_32, %subreg.sub_32
    """
    family, inserted = context.family, context.register(2)
    if inserted is None:
        yield context.finding(f"INSERT_SUBREG inserts a register, not {context.name(2)}", 2)
    if family is None or inserted is None:
        return
    number = context.immediate(3)
    indices = family.subreg_indices
    into = next((each for each in indices.values() if each.number == number), None)
    bits = indices[inserted.subreg].size if inserted.subreg else _bits(context, 2)
    if into and into.size and bits and bits > into.size:
        name = f"{inserted.name}.{inserted.subreg}" if inserted.subreg else inserted.name
        yield context.finding(f"{name} has {bits} bits, but {into.name} only {into.size}", 2)


@instruction_rule("REG_SEQUENCE", needs="REG_SEQUENCE is checked")
def malformed_reg_sequence(context: InstructionContext) -> Iterator[Finding]:
    """REG_SEQUENCE defines a whole virtual register from pairs of a register and a subregister
    index.

    Bad:
        %0:dd = REG_SEQUENCE $d0, %subreg.dsub0, $d1
    Good:
        %0:dd = REG_SEQUENCE $d0, %subreg.dsub0, $d1, %subreg.dsub1
    """
    result, count = context.register(0), len(context.operands)
    family = context.family
    if result and (result.is_physical or result.subreg):
        yield context.finding("the result of REG_SEQUENCE must be a whole virtual register", 0)
        return
    for index in range(1, count, 2):
        name = context.name(index)
        if not context.register(index):
            yield context.finding(f"each pair starts with a register, not with {name}", index)
            return
        if index + 1 == count:
            yield context.finding(f"{name} needs a '%subreg.' index after it", index)
            return
        if family and not 0 < (context.immediate(index + 1) or 0) <= len(family.subreg_indices):
            message = f"{name} needs a '%subreg.' index after it, not {context.name(index + 1)}"
            yield context.finding(message, index + 1)
            return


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
