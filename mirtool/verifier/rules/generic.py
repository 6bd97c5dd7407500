"""Rules that check a generic instruction against its signature in `mirtool.generic`."""

from collections.abc import Iterator

from mirtool.generic import SIGNATURES, Access, Aspect, OtherSlot, RegisterSlot, Signature
from mirtool.generic.slots import TAIL
from mirtool.model import LowLevelType
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule
from mirtool.target import Opcode, OpcodeFlag

_UNLISTED = Signature()
"""The signature that stands in for an opcode which only a fork or a newer LLVM has."""


def _constrained(aspect: Aspect) -> list[str]:
    """The opcodes that have a constraint about an aspect."""
    return [
        opcode
        for opcode, signature in SIGNATURES.items()
        if any(each.aspect is aspect for each in signature.constraints)
    ]


def _first_fault(context: InstructionContext, aspect: Aspect) -> Iterator[Finding]:
    for message, index in SIGNATURES[context.opcode].faults(context.generic, aspect):
        yield context.finding(message, index)
        return


def _is_generic(opcode: Opcode) -> bool:
    return bool(opcode.flags & OpcodeFlag.PRE_ISEL)


def _type_groups(context: InstructionContext) -> dict[int, int]:
    """Map each operand that needs a type to a group. The operands of a group share a type."""
    if context.opcode == "G_PHI":
        return {index: 0 for index, _ in context.registers}
    signature = SIGNATURES.get(context.opcode, _UNLISTED)
    groups = signature.type_groups(context.description, len(context.operands))
    if signature.repeated == 1:  # llc ignores operands in the list that are not registers.
        return {index: groups[index] for index in groups if index < 2 or context.register(index)}
    return groups


def _is_checked(context: InstructionContext) -> bool:
    """Whether the opcode is target-independent. llc leaves a target's G_ opcodes to the target."""
    return context.opcode in context.tables.generic_opcodes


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
    for index, value in enumerate(context.generic.values):
        if type(value) is LowLevelType:
            continue
        register = context.register(index)
        if register and register.is_physical:
            fault = "is a physical register; COPY it to or from a virtual one"
        elif index not in groups:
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
    operands = context.generic
    leaders: dict[int, int] = {}
    for index, group in _type_groups(context).items():
        leader = leaders.setdefault(group, index)
        if operands.values[leader] is not operands.values[index]:
            first, this = operands[leader], operands[index]
            if not context.types.same(first.type, this.type):
                message = f"{context.opcode} needs one type for {first} and {this}"
                yield context.finding(message, index)
                return


_CHECKED_OTHERS = {
    opcode: slots
    for opcode, signature in SIGNATURES.items()
    if (
        slots := [
            (index, slot)
            for index, slot in enumerate(signature.operands)
            if isinstance(slot, OtherSlot) and slot.what
        ]
    )
}


@instruction_rule(*_CHECKED_OTHERS, *_constrained(Aspect.VALUE), stage=Stage.OPERANDS)
def wrong_generic_operand(context: InstructionContext) -> Iterator[Finding]:
    """Each non-register operand of a generic opcode has a fixed kind, and some immediates have a
    limited range.

    Bad:
        %0:_(s32) = G_CONSTANT 1
    Good:
        %0:_(s32) = G_CONSTANT i32 1
    """
    for index, slot in _CHECKED_OTHERS.get(context.opcode, ()):
        # llc takes the last operand of a memset or bzero as its tail flag, whatever it is.
        at = -1 if slot is TAIL and SIGNATURES[context.opcode].memory is Access.FILL else index
        if not slot.admits(context.generic.values[at]):
            at %= len(context.operands)
            message = f"operand {at} of {context.opcode} is {slot.what}, not {context.name(at)}"
            yield context.finding(message, at)
            return
    yield from _first_fault(context, Aspect.VALUE)


_CHECKED_TYPES = {
    opcode: sets
    for opcode, signature in SIGNATURES.items()
    if (
        sets := [
            (index, types)
            for index, slot in enumerate(signature.operands)
            if isinstance(slot, RegisterSlot)
            for types in slot.checked
        ]
    )
}


@instruction_rule(*_CHECKED_TYPES)
def wrong_type_kind(context: InstructionContext) -> Iterator[Finding]:
    """Many operands of generic opcodes must be a scalar, a pointer or a vector in particular.

    Bad:
        %0:_(s64) = COPY $x0
        %1:_(s64) = G_PTR_ADD %0, %0
    Good:
        %0:_(s64) = COPY $x0
        %2:_(p0) = G_INTTOPTR %0
        %1:_(p0) = G_PTR_ADD %2, %0
    """
    for index, types in _CHECKED_TYPES[context.opcode]:
        given = context.type(index)
        if given and types.holds(given):
            continue
        if types.needs is None or context.dialect.has(types.needs):
            place = f"operand {index}" if index >= context.description.num_defs else "the result"
            operand = context.generic[index] if given else context.name(index)
            message = f"{place} of {context.opcode} must be {types.name}, not {operand}"
            yield context.finding(message, index)
            return


@instruction_rule(*_constrained(Aspect.LANES))
def lane_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """An operation that works lane by lane takes and gives vectors of one length, or no vectors.

    Bad:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(s1) = G_ICMP intpred(eq), %0, %0
    Good:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(<2 x s1>) = G_ICMP intpred(eq), %0, %0
    """
    return _first_fault(context, Aspect.LANES)


@instruction_rule(*_constrained(Aspect.SIZE))
def wrong_size(context: InstructionContext) -> Iterator[Finding]:
    """Sizes fit the operation: an extension widens, a truncation narrows, a constant is as wide as
    its register, a part lies within its whole, and an offset or index has the target's width.

    Bad:
        %0:_(s64) = COPY $x0
        %1:_(s32) = G_ZEXT %0
    Good:
        %0:_(s64) = COPY $x0
        %1:_(s32) = G_TRUNC %0
    """
    return _first_fault(context, Aspect.SIZE)


@instruction_rule(*_constrained(Aspect.CAST))
def invalid_cast(context: InstructionContext) -> Iterator[Finding]:
    """A cast changes the type. G_BITCAST keeps the size, and cannot convert to or from a pointer.

    Bad:
        %0:_(s64) = COPY $x0
        %1:_(p0) = G_BITCAST %0
    Good:
        %0:_(s64) = COPY $x0
        %1:_(p0) = G_INTTOPTR %0
    """
    return _first_fault(context, Aspect.CAST)


@instruction_rule(*_constrained(Aspect.ELEMENT))
def element_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """Building, splitting or shuffling a vector keeps the type of its elements.

    Bad:
        %0:_(s32) = COPY $w0
        %1:_(<2 x s16>) = G_BUILD_VECTOR %0, %0
    Good:
        %0:_(s32) = COPY $w0
        %1:_(<2 x s16>) = G_BUILD_VECTOR_TRUNC %0, %0
    """
    return _first_fault(context, Aspect.ELEMENT)


@instruction_rule(*_constrained(Aspect.PART_COUNT))
def wrong_part_count(context: InstructionContext) -> Iterator[Finding]:
    """The parts that are merged, split or concatenated add up to the whole.

    Bad:
        %0:_(s32) = COPY $w0
        %1:_(s128) = G_MERGE_VALUES %0, %0
    Good:
        %0:_(s32) = COPY $w0
        %1:_(s64) = G_MERGE_VALUES %0, %0
    """
    return _first_fault(context, Aspect.PART_COUNT)


@instruction_rule(*_constrained(Aspect.SUBVECTOR))
def misplaced_subvector(context: InstructionContext) -> Iterator[Finding]:
    """A subvector lies within its vector, and starts at a multiple of its own length.

    Bad:
        %0:_(<4 x s32>) = COPY $q0
        %1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 1
    Good:
        %0:_(<4 x s32>) = COPY $q0
        %1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 2
    """
    return _first_fault(context, Aspect.SUBVECTOR)


@instruction_rule(*_constrained(Aspect.MASK))
def wrong_shuffle_mask(context: InstructionContext) -> Iterator[Finding]:
    """A shuffle mask has an entry for each lane of the result: `undef`, or a lane of the sources,
    which are counted from 0 through both.

    Bad:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(<2 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(0, 4)
    Good:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(<2 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(0, 3)
    """
    return _first_fault(context, Aspect.MASK)
