"""The relations between the types and numbers of a generic instruction."""

from collections.abc import Callable
from functools import partial

from mirtool.generic.operands import GenericOperands, Typed
from mirtool.generic.signature import Aspect, Constraint, Fault
from mirtool.model import BlockRef, FloatImmediate, Immediate, ShuffleMask, TypedImmediate
from mirtool.syntax.keywords import FLOAT_BITS

_Test = Callable[[GenericOperands], Fault | None]


def _about(aspect: Aspect | None, needs: str | None = None) -> Callable[[_Test], Constraint]:
    return partial(Constraint, aspect, needs=needs)


def _needs(operands: GenericOperands, what: str, at: int | None) -> Fault:
    return f"{operands.opcode} needs {what}", at


def _is_not(operands: GenericOperands, at: int, what: str) -> Fault:
    return f"operand {at} of {operands.opcode} is {what}, not {operands.name(at)}", at


@_about(Aspect.VALUE)
def names_a_block(operands: GenericOperands) -> Fault | None:
    """llc accepts the block as any operand."""
    if any(isinstance(each, BlockRef) or each is BlockRef for each in operands.values):
        return None
    return _is_not(operands, len(operands) - 1, "a block, such as '%bb.1'")


@_about(Aspect.VALUE, "G_ASSERT_ALIGN needs an alignment")
def positive_alignment(operands: GenericOperands) -> Fault | None:
    if isinstance(operands.values[2], Immediate) and operands.number(2) < 1:
        return _is_not(operands, 2, "an alignment of at least 1")
    return None


@_about(Aspect.VALUE)
def nonzero_factor(operands: GenericOperands) -> Fault | None:
    factor = operands.values[1]
    assert isinstance(factor, TypedImmediate)
    return None if factor.value % 2**factor.bits else _is_not(operands, 1, "a factor other than 0")


@_about(Aspect.VALUE)
def positive_step(operands: GenericOperands) -> Fault | None:
    step = operands.values[1]
    assert isinstance(step, TypedImmediate)
    is_positive = 0 < step.value % 2**step.bits < 2 ** (step.bits - 1)
    return None if is_positive else _is_not(operands, 1, "a step above 0")


def _lanes_fault(operands: GenericOperands, at: int) -> Fault | None:
    result, other = operands[0], operands[at]
    if result.type.is_vector != other.type.is_vector:
        return _needs(operands, f"vectors for both or neither of {result} and {other}", at)
    if (result.lanes, result.type.scalable) != (other.lanes, other.type.scalable):
        return _needs(operands, f"the same number of lanes in {result} and {other}", at)
    return None


def same_lanes(at: int) -> Constraint:
    """The operand has as many lanes as the result."""
    return Constraint(Aspect.LANES, partial(_lanes_fault, at=at))


@_about(Aspect.LANES)
def vector_amount(operands: GenericOperands) -> Fault | None:
    """A vector is shifted by a vector. llc does not count the lanes."""
    is_mixed = operands[0].type.is_vector != operands[2].type.is_vector
    return _lanes_fault(operands, 2) if is_mixed else None


@_about(Aspect.LANES)
def condition_lanes(operands: GenericOperands) -> Fault | None:
    """A vector condition has the result's lanes. A scalar one may select whole vectors."""
    return _lanes_fault(operands, 1) if operands[1].type.is_vector else None


@_about(Aspect.SIZE)
def constant_fits(operands: GenericOperands) -> Fault | None:
    result, value = operands[0], operands.values[1]
    assert isinstance(value, TypedImmediate | FloatImmediate)
    bits = value.bits if isinstance(value, TypedImmediate) else FLOAT_BITS[value.type]
    if bits == result.element_bits:
        return None
    wanted = f"a constant of {result.element_bits} bits for {result}"
    return _needs(operands, f"{wanted}, not one of {bits}", 1)


@_about(Aspect.SIZE)
def widens(operands: GenericOperands) -> Fault | None:
    result, source = operands[0], operands[1]
    if result.element_bits > source.element_bits:
        return None
    return _needs(operands, f"a result that is wider than {source}, not {result}", 0)


@_about(Aspect.SIZE)
def narrows(operands: GenericOperands) -> Fault | None:
    result, source = operands[0], operands[1]
    if result.element_bits < source.element_bits:
        return None
    return _needs(operands, f"a result that is narrower than {source}, not {result}", 0)


@_about(Aspect.SIZE)
def width_within_source(operands: GenericOperands) -> Fault | None:
    source, width = operands[1], operands.number(2)
    if 0 < width < source.element_bits:
        return None
    return _needs(operands, f"a width above 0 and below that of {source}, not {width}", 2)


@_about(Aspect.SIZE, "G_PTR_ADD takes an offset of the index size")
def offset_fits_pointer(operands: GenericOperands) -> Fault | None:
    pointer, offset = operands[1], operands[2]
    bits = operands.facts.offset_size(pointer.type.number)
    if offset.element_bits == bits:
        return None
    return _needs(operands, f"an offset of {bits} bits for {pointer}, not {offset}", 2)


def lane_index(at: int) -> Constraint:
    """The operand that chooses a lane has the width that the target uses for that."""

    def fault(operands: GenericOperands) -> Fault | None:
        bits, index = operands.facts.vector_index_size, operands[at]
        if bits is None or index.size == (bits, False):
            return None
        return _needs(operands, f"an index of {bits} bits here, not {index}", at)

    return Constraint(Aspect.SIZE, fault, "the operands of G_EXTRACT_VECTOR_ELT are checked")


def bit_field(part_at: int, offset_at: int) -> Constraint:
    """A bit field at an offset lies within operand 1, and is smaller than it."""

    def fault(operands: GenericOperands) -> Fault | None:
        whole, part, offset = operands[1], operands[part_at], operands.number(offset_at)
        if part.bits == whole.bits or (part_at and part.bits > whole.bits):
            return _needs(operands, f"a part that is smaller than {whole}, not {part}", part_at)
        if offset + part.bits > whole.bits:
            overrun = f"from bit {offset} it runs past the end"
            return _needs(operands, f"{part} to lie within {whole}, but {overrun}", offset_at)
        return None

    return Constraint(Aspect.SIZE, fault)


@_about(Aspect.SIZE, "G_BSWAP takes pairs of bytes")
def pairs_of_bytes(operands: GenericOperands) -> Fault | None:
    if operands[0].element_bits % 16:
        return _needs(operands, f"a multiple of 16 bits, not {operands[0]}", 0)
    return None


@_about(Aspect.SIZE, "G_SCMP gives at least two bits")
def holds_an_ordering(operands: GenericOperands) -> Fault | None:
    if operands[0].element_bits < 2:
        return _needs(operands, f"at least 2 bits to hold -1, 0 or 1, not {operands[0]}", 0)
    return None


@_about(Aspect.SIZE)
def source_fills_a_lane(operands: GenericOperands) -> Fault | None:
    result, source = operands[0], operands[1]
    if source.bits >= result.element_bits:
        return None
    return _needs(operands, f"a source at least as wide as a lane of {result}, not {source}", 1)


def _cannot_cast(operands: GenericOperands, reason: str) -> Fault:
    return f"{operands.opcode} cannot make {operands[0]} of {operands[1]}: {reason}", 0


@_about(Aspect.CAST)
def changes_type(operands: GenericOperands) -> Fault | None:
    if operands.facts.identical(operands[0].type, operands[1].type):
        return _cannot_cast(operands, "the type does not change, so use a COPY")
    return None


@_about(Aspect.CAST)
def keeps_bits(operands: GenericOperands) -> Fault | None:
    result, source = operands[0], operands[1]
    if result.type.is_pointer != source.type.is_pointer:
        right = "G_INTTOPTR" if result.type.is_pointer else "G_PTRTOINT"
        return _cannot_cast(operands, f"use {right}")
    return None if result.size == source.size else _cannot_cast(operands, "their sizes differ")


def _element_fault(operands: GenericOperands, whole: Typed, part: Typed) -> Fault | None:
    if operands.facts.same(whole.type.element, part.type.element):
        return None
    return _needs(operands, f"one type of element in {whole} and {part}", part.at)


def same_elements(whole: int, part: int) -> Constraint:
    """Two operands have the same element type. A scalar or pointer is its own element."""
    return Constraint(Aspect.ELEMENT, lambda each: _element_fault(each, each[whole], each[part]))


@_about(Aspect.ELEMENT, "G_UNMERGE_VALUES splits only a vector into vectors")
def splits_between_lanes(operands: GenericOperands) -> Fault | None:
    whole, part = operands[-1], operands[0]
    if not part.type.is_vector:
        return None
    if not whole.type.is_vector:
        advice = "G_BITCAST it first"
        return f"{whole} is no vector, so it cannot be split into {part}; {advice}", whole.at
    if whole.type.kind == "p" and not operands.facts.dialect.has("G_UNMERGE_VALUES keeps pointers"):
        return None
    return _element_fault(operands, whole, part)


def _mixes_vscale(operands: GenericOperands, whole: Typed, part: Typed, at: int) -> Fault:
    return _needs(operands, f"'vscale' in both or neither of {whole} and {part}", at)


def parts_add_up(whole_at: int, part_at: int, unit: str) -> Constraint:
    """The `bits` or `lanes` of all other operands add up to those of the whole."""

    def fault(operands: GenericOperands) -> Fault | None:
        whole, part, count = operands[whole_at], operands[part_at], len(operands) - 1
        if whole.type.scalable != part.type.scalable:
            return _mixes_vscale(operands, whole, part, whole.at)
        given, wanted = count * getattr(part, unit), getattr(whole, unit)
        if given == wanted:
            return None
        return f"{count} of {part.type} make {given} {unit}, but {whole} has {wanted}", whole.at

    return Constraint(Aspect.PART_COUNT, fault)


@_about(Aspect.PART_COUNT)
def several_parts(operands: GenericOperands) -> Fault | None:
    if len(operands) > 2:
        return None
    return _needs(operands, "two vectors or more; for one, use a COPY", None)


def subvector(whole_at: int, part_at: int, start_at: int) -> Constraint:
    """A subvector lies within its vector, and starts at a multiple of its own length."""

    def fault(operands: GenericOperands) -> Fault | None:
        whole, part, start = operands[whole_at], operands[part_at], operands.number(start_at)
        has = operands.facts.dialect.has
        if not has("a subvector starts at a multiple of its length"):
            if start and part.lanes % start:
                return f"this LLVM needs an index of 0 or a divisor of {part.lanes}", start_at
            return None
        is_mixed = whole.type.scalable != part.type.scalable
        if is_mixed and (part.type.scalable or not has("a scalable vector has fixed subvectors")):
            return _mixes_vscale(operands, whole, part, part_at)
        if not 0 <= start <= whole.lanes - (1 if is_mixed else part.lanes):
            return f"from lane {start}, {part} does not lie within {whole}", start_at
        if start % part.lanes:
            place = f"at a multiple of {part.lanes} lanes, not at {start}"
            return f"{part} must start {place}", start_at
        return None

    return Constraint(Aspect.SUBVECTOR, fault)


@_about(Aspect.MASK)
def mask_fits(operands: GenericOperands) -> Fault | None:
    result, source, mask = operands[0], operands[1], operands.values[3]
    assert isinstance(mask, ShuffleMask)
    highest = max(lane or 0 for lane in mask.elements)
    if len(mask.elements) != result.lanes:
        return f"{result} needs a mask of {result.lanes} entries, not {len(mask.elements)}", 3
    if highest >= 2 * source.lanes:
        return f"two of {source.type} have lanes 0 to {2 * source.lanes - 1}, not {highest}", 3
    return None
