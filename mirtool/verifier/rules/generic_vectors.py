"""Rules about the generic instructions that join, split and rearrange values."""

from collections.abc import Iterator

from mirtool.model import ShuffleMask
from mirtool.model.mapping import NEXT_LLVM
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.rulekit.typed import Typed, same_type, typed


def _whole_and_part(context: InstructionContext) -> tuple[Typed, Typed]:
    if context.opcode == "G_UNMERGE_VALUES":
        return typed(context, len(context.operands) - 1), typed(context, 0)
    if context.opcode == "G_EXTRACT_SUBVECTOR":
        return typed(context, 1), typed(context, 0)
    return typed(context, 0), typed(context, 2 if context.opcode == "G_INSERT_SUBVECTOR" else 1)


@instruction_rule(
    *("G_BUILD_VECTOR", "G_UNMERGE_VALUES", "G_SHUFFLE_VECTOR"),
    *("G_INSERT_SUBVECTOR", "G_EXTRACT_SUBVECTOR"),
)
def element_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """Building, splitting or shuffling a vector keeps the type of its elements.

    Bad:
        %0:_(s32) = COPY $w0
        %1:_(<2 x s16>) = G_BUILD_VECTOR %0, %0
    Good:
        %0:_(s32) = COPY $w0
        %1:_(<2 x s16>) = G_BUILD_VECTOR_TRUNC %0, %0
    """
    whole, part = _whole_and_part(context)
    if context.opcode == "G_UNMERGE_VALUES":
        if not part.type.is_vector:
            return
        if not whole.type.is_vector:
            message = f"{whole} is no vector, so it cannot be split into {part}; G_BITCAST it first"
            yield context.finding(message, whole.at)
            return
        if whole.type.kind == "p" and context.function.llvm > 19:
            return
    if not same_type(whole.type.element, part.type.element):
        message = f"{context.opcode} needs one type of element in {whole} and {part}"
        yield context.finding(message, part.at)


@instruction_rule("G_MERGE_VALUES", "G_UNMERGE_VALUES", "G_BUILD_VECTOR", "G_CONCAT_VECTORS")
def wrong_part_count(context: InstructionContext) -> Iterator[Finding]:
    """The parts that are merged, split or concatenated add up to the whole.

    Bad:
        %0:_(s32) = COPY $w0
        %1:_(s128) = G_MERGE_VALUES %0, %0
    Good:
        %0:_(s32) = COPY $w0
        %1:_(s64) = G_MERGE_VALUES %0, %0
    """
    whole, part = _whole_and_part(context)
    count = len(context.operands) - 1
    concatenates = context.opcode == "G_CONCAT_VECTORS"
    if concatenates or context.opcode == "G_BUILD_VECTOR":
        given, wanted, unit = count * part.lanes, whole.lanes, "lanes"
    else:
        given, wanted, unit = count * part.bits, whole.bits, "bits"
    if concatenates and count == 1:
        yield context.finding("G_CONCAT_VECTORS needs two vectors or more; for one, use a COPY")
    elif whole.type.scalable != part.type.scalable:
        message = f"{context.opcode} needs 'vscale' in both or neither of {whole} and {part}"
        yield context.finding(message, whole.at)
    elif given != wanted:
        message = f"{count} of {part.type} make {given} {unit}, but {whole} has {wanted}"
        yield context.finding(message, whole.at)


@instruction_rule("G_INSERT_SUBVECTOR", "G_EXTRACT_SUBVECTOR")
def misplaced_subvector(context: InstructionContext) -> Iterator[Finding]:
    """A subvector lies within its vector, and starts at a multiple of its own length.

    Bad:
        %0:_(<4 x s32>) = COPY $q0
        %1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 1
    Good:
        %0:_(<4 x s32>) = COPY $q0
        %1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 2
    """
    whole, part = _whole_and_part(context)
    at = len(context.description.operands) - 1
    start = context.immediate(at) or 0
    is_mixed = whole.type.scalable != part.type.scalable
    if context.function.llvm <= 19:
        if start and part.lanes % start:
            message = f"LLVM 19 needs the index to be 0 or to divide the lanes of {part}"
            yield context.finding(message, at)
    elif is_mixed and (part.type.scalable or context.function.llvm < NEXT_LLVM):
        message = f"{context.opcode} needs 'vscale' in both or neither of {whole} and {part}"
        yield context.finding(message, part.at)
    elif not 0 <= start <= whole.lanes - (1 if is_mixed else part.lanes):
        yield context.finding(f"from lane {start}, {part} does not lie within {whole}", at)
    elif start % part.lanes:
        message = f"{part} must start at a multiple of {part.lanes} lanes, not at {start}"
        yield context.finding(message, at)


@instruction_rule("G_SHUFFLE_VECTOR")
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
    result, source, mask = typed(context, 0), typed(context, 1), context.operands[3]
    assert isinstance(mask, ShuffleMask)
    highest = max(lane or 0 for lane in mask.elements)
    if len(mask.elements) != result.lanes:
        message = f"{result} needs a mask of {result.lanes} entries, not {len(mask.elements)}"
        yield context.finding(message, 3)
    elif highest >= 2 * source.lanes:
        message = f"two of {source.type} have lanes 0 to {2 * source.lanes - 1}, not {highest}"
        yield context.finding(message, 3)
