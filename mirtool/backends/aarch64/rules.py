"""AArch64's own rules."""

import re
from collections.abc import Iterator
from functools import cache

from mirtool.backends.base import subtarget_of
from mirtool.backends.ranges import check_range, signed, unsigned
from mirtool.diagnostics import Severity
from mirtool.model import FixedStackRef, StackRef
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OperandKind

_MULTI_VECTOR = "(LD|ST)(NT)?1[BHWD]_[24]Z(_STRIDED)?_IMM(_PSEUDO)?"
_OFFSETS = (
    (unsigned(12), "(LDR|STR)([BHSDQWX]|BB|HH|S[BH][WX]|SW)ui|PRFMui|StoreSwiftAsyncContext"),
    (signed(9), "(LDR|STR)([BHSDWX]|BB|HH)(pre|post)|LDRQpost|STRQpre"),
    (signed(9), "PRFUMi|LDG|STZ?2?G(i|PreIndex|PostIndex)"),
    (signed(9), "(LDUR|STUR)([BHSDQWX]|BB|HH|S[BH][WX]|SW)i|(LDAPUR|STLUR)([BHWX]?|S[BH][WX]|SW)i"),
    (signed(9), "(LDR|STR)_[PZ]XI|(SPILL_PPR_TO|FILL_PPR_FROM)_ZPR_SLOT_PSEUDO"),
    (range(-256, 255), "(LDR|STR)_(PP|ZZ)XI(_STRIDED_CONTIGUOUS)?"),
    (range(-256, 254), "(LDR|STR)_ZZZXI"),
    (range(-256, 253), "(LDR|STR)_ZZZZXI(_STRIDED_CONTIGUOUS)?"),
    (signed(7), "(LD|ST)N?P[SDQWX](i|pre|post)|STGP(i|pre|post)"),
    (signed(4), "(LD|ST|LDNF)[1-4]S?[BHWD](_[HSD])?_IMM|(LD|ST)NT1[BHWD]_ZRI"),
    (signed(4), _MULTI_VECTOR),
    (unsigned(6), "LD1RS?[BHWD](_[HSD])?_IMM|ADDG"),
    (range(-63, 64), "TAGPstack"),
)
"""The offsets that llc checks, in units of the access where the opcode scales them."""
_UNCHECKED = (
    (signed(9), "(LDR|STR)(Q|S[BH][WX]|SW)(pre|post)", 3),
    (unsigned(12), "(ADD|SUB)S?[WX]ri", 2),
    (unsigned(16), "MOV[ZN][WX]i", 1),
    (unsigned(16), "MOVK[WX]i", 2),
)
"""Common immediates that llc does not check, each with the index of its operand."""
_MSL_SHIFTS = range(264, 273, 8)
_TAGS_POINTER = ("ADDG", "TAGPstack", "StoreSwiftAsyncContext")


@cache
def _offsets(opcode: str) -> range | None:
    if not opcode.startswith(("LD", "ST", "PRF", "SPILL", "FILL", *_TAGS_POINTER)):
        return None  # Compiling the patterns would slow the start.
    return next((offsets for offsets, pattern in _OFFSETS if re.fullmatch(pattern, opcode)), None)


def _has_offset(opcode: Opcode) -> bool:
    return _offsets(opcode.name) is not None


def _is_in_frame(context: InstructionContext, index: int) -> bool:
    """Whether it is an offset from a stack object, which frame lowering brings into range."""
    return isinstance(context.operands[index - 1], StackRef | FixedStackRef)


def _llc_checks_offset(context: InstructionContext) -> bool:
    if re.fullmatch(_MULTI_VECTOR, context.opcode):
        return context.dialect.has("AArch64 checks multi-vector offsets")
    return context.dialect.has("AArch64 checks offsets")


def _check_offset(context: InstructionContext) -> Iterator[Finding]:
    index = 2 if context.opcode in _TAGS_POINTER else len(context.description.operands) - 1
    offsets = _offsets(context.opcode)
    if offsets and not _is_in_frame(context, index):
        yield from check_range(context, index, "the offset", offsets)


@instruction_rule(when=_has_offset, target="AArch64")
def aarch64_offset_range(context: InstructionContext) -> Iterator[Finding]:
    """The offset of a load or store fits its encoding. Most count in units of the access, and
    not in bytes: `LDRXui $x1, 2` reads at x1 + 16.

    Bad:
        $x0 = LDRXui $x1, -1
    Good:
        $x0 = LDURXi $x1, -8
    """
    if _llc_checks_offset(context):
        yield from _check_offset(context)


def _has_typed_immediate(opcode: Opcode) -> bool:
    return any(
        each.kind is OperandKind.TARGET and not each.register_class for each in opcode.operands
    )


@instruction_rule(
    when=_has_typed_immediate, target="AArch64", needs="AArch64 checks typed immediates"
)
def aarch64_immediate(context: InstructionContext) -> Iterator[Finding]:
    """Some immediates have only one or two values, such as the `msl` shift of a vector move.

    Bad:
        $d0 = MOVIv2s_msl 1, 8
    Good:
        $d0 = MOVIv2s_msl 1, 264
    """
    subtarget = subtarget_of(context)
    for index, declared in enumerate(context.description.operands):
        if ranges := subtarget.immediate_ranges(declared):
            if (value := context.immediate(index)) is None:
                yield context.finding(f"operand {index} of {context.opcode} is a number", index)
            elif not context.opcode.endswith("_msl"):
                yield from check_range(context, index, f"operand {index}", *ranges)
            elif value % 2**9 not in _MSL_SHIFTS:  # llc reads nine bits.
                yield from check_range(context, index, "the shift", _MSL_SHIFTS)


@cache
def _unchecked(opcode: str) -> tuple[int, range] | None:
    fitting = ((index, values) for values, text, index in _UNCHECKED if re.fullmatch(text, opcode))
    return next(fitting, None)


@instruction_rule(
    when=lambda opcode: _has_offset(opcode) or _unchecked(opcode.name),
    target="AArch64",
    severity=Severity.WARNING,
)
def aarch64_truncated_immediate(context: InstructionContext) -> Iterator[Finding]:
    """An immediate does not fit its encoding. llc accepts it, and emits another value or crashes.
    Up to LLVM 19, that goes for all offsets of loads and stores.

    Bad:
        $x0 = ADDXri $x1, 4096, 0
    Good:
        $x0 = ADDXri $x1, 1, 12
    """
    if _has_offset(context.description):
        if not _llc_checks_offset(context):
            yield from _check_offset(context)
    elif (limit := _unchecked(context.opcode)) and not _is_in_frame(context, limit[0]):
        yield from check_range(context, limit[0], "the immediate", limit[1])
