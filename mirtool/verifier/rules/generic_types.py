"""Rules about the kinds, lanes and sizes of a generic instruction's types."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mirtool.model import FloatImmediate, LowLevelType, TypedImmediate
from mirtool.model.mapping import NEXT_LLVM
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.rulekit.typed import typed


class _Kind(NamedTuple):
    """A set of types, and the LLVM versions that ask for it."""

    name: str
    holds: Callable[[LowLevelType], bool]
    since: int = 0
    until: int = NEXT_LLVM


_ANY = _Kind("anything", lambda _: True)
_SCALAR = _Kind("a scalar", lambda t: t.is_scalar)
_SCALARS = _Kind("a scalar or a vector of scalars", lambda t: t.kind != "p")
_POINTER = _Kind("a pointer", lambda t: t.is_pointer)
_POINTERS = _Kind("a pointer or a vector of pointers", lambda t: t.kind == "p")
_NO_POINTER = _Kind("a scalar or a vector", lambda t: not t.is_pointer)
_ELEMENT = _Kind("a scalar or a pointer", lambda t: not t.is_vector)
_VECTOR = _Kind("a vector", lambda t: t.is_vector)
_FIXED_VECTOR = _Kind("a vector without 'vscale'", lambda t: t.is_vector and not t.scalable)
_FIXED = _Kind("a type without 'vscale'", lambda t: not t.scalable)
_SCALABLE = _Kind("a scalable vector", lambda t: t.scalable)

_EXTENSIONS = ("G_SEXT", "G_ZEXT", "G_ANYEXT", "G_FPEXT")
_TRUNCATIONS = ("G_TRUNC", "G_TRUNC_SSAT_S", "G_TRUNC_SSAT_U", "G_TRUNC_USAT_U", "G_FPTRUNC")
_ROUNDINGS = ("G_LROUND", "G_LLROUND")
_ORDERINGS = ("G_SCMP", "G_UCMP")
_REDUCTIONS = tuple(
    f"G_VECREDUCE_{operation}"
    for operation in (
        *("FADD", "FMUL", "FMAX", "FMIN", "FMAXIMUM", "FMINIMUM", "FMAXIMUMNUM", "FMINIMUMNUM"),
        *("ADD", "MUL", "AND", "OR", "XOR", "SMAX", "SMIN", "UMAX", "UMIN"),
    )
)

_KIND_ROWS: list[tuple[tuple[str, ...], tuple[_Kind, ...]]] = [
    (("G_CONSTANT", "G_FCONSTANT", "G_SBFX", "G_UBFX"), (_ELEMENT,)),
    (("G_LOAD", "G_SEXTLOAD", "G_ZEXTLOAD", "G_FPEXTLOAD"), (_ANY, _POINTER)),
    (("G_STORE", "G_FPTRUNCSTORE", "G_PTRAUTH_GLOBAL_VALUE"), (_ANY, _POINTER)),
    (("G_MEMCPY", "G_MEMCPY_INLINE", "G_MEMMOVE"), (_POINTER, _POINTER)),
    (("G_MEMSET", "G_MEMSET_INLINE", "G_BZERO", "G_PREFETCH"), (_POINTER,)),
    (("G_JUMP_TABLE", "G_CONSTANT_POOL"), (_POINTER,)),
    (("G_BRJT",), (_POINTER, _ANY, _NO_POINTER)),
    (("G_DYN_STACKALLOC",), (_POINTER, _SCALAR)),
    (("G_INTTOPTR",), (_POINTERS, _SCALARS)),
    (("G_PTRTOINT",), (_SCALARS, _POINTERS)),
    (("G_ADDRSPACE_CAST",), (_POINTERS, _POINTERS)),
    (("G_PTR_ADD", "G_PTRMASK"), (_POINTERS, _ANY, _SCALARS)),
    ((*_EXTENSIONS, *_TRUNCATIONS, *_ORDERINGS, "G_IS_FPCLASS"), (_SCALARS, _SCALARS)),
    (("G_SMIN", "G_SMAX", "G_UMIN", "G_UMAX"), (_SCALARS._replace(since=22),)),
    (_ROUNDINGS, (_NO_POINTER, _NO_POINTER)),
    (_ROUNDINGS, (_SCALAR._replace(until=19), _SCALAR._replace(until=19))),
    (("G_EXTRACT",), (_FIXED, _FIXED)),
    (("G_INSERT",), (_FIXED, _ANY, _FIXED)),
    (("G_MERGE_VALUES",), (_ELEMENT, _ELEMENT)),
    (("G_BUILD_VECTOR",), (_FIXED_VECTOR, _ELEMENT)),
    (("G_BUILD_VECTOR_TRUNC",), (_VECTOR, _ELEMENT)),
    (("G_CONCAT_VECTORS", "G_EXTRACT_SUBVECTOR"), (_VECTOR, _VECTOR)),
    (("G_INSERT_SUBVECTOR",), (_VECTOR, _ANY, _VECTOR)),
    (("G_EXTRACT_VECTOR_ELT",), (_ELEMENT, _VECTOR)),
    (("G_INSERT_VECTOR_ELT",), (_VECTOR, _ANY, _ELEMENT)),
    (("G_SHUFFLE_VECTOR",), (_FIXED, _FIXED)),
    (("G_SHUFFLE_VECTOR",), (_VECTOR._replace(since=22), _VECTOR._replace(since=22))),
    (("G_SPLAT_VECTOR",), (_SCALABLE, _ELEMENT)),
    (("G_SPLAT_VECTOR",), (_ANY, _SCALAR._replace(until=19))),
    (("G_STEP_VECTOR",), (_SCALABLE,)),
    (("G_STEP_VECTOR",), (_SCALARS,)),
    (("G_VECREDUCE_SEQ_FADD", "G_VECREDUCE_SEQ_FMUL"), (_SCALAR, _SCALAR, _VECTOR)),
    (_REDUCTIONS, (_SCALAR,)),
]
"""Opcodes, and what their first operands must be."""

_KINDS: dict[str, list[tuple[int, _Kind]]] = {}
for _opcodes, _row in _KIND_ROWS:
    for _opcode in _opcodes:
        _KINDS.setdefault(_opcode, []).extend(each for each in enumerate(_row) if each[1] != _ANY)


@instruction_rule(*_KINDS)
def wrong_type_kind(context: InstructionContext) -> Iterator[Finding]:
    """Many generic opcodes take only scalars, only pointers or only vectors in some place.

    Bad:
        %0:_(s64) = COPY $x0
        %1:_(s64) = G_PTR_ADD %0, %0
    Good:
        %0:_(s64) = COPY $x0
        %2:_(p0) = G_INTTOPTR %0
        %1:_(p0) = G_PTR_ADD %2, %0
    """
    llvm = min(context.function.llvm, NEXT_LLVM)
    for index, kind in _KINDS[context.opcode]:
        given = context.type(index)
        if kind.since <= llvm <= kind.until and not (given and kind.holds(given)):
            place = f"operand {index}" if index >= context.description.num_defs else "the result"
            operand = typed(context, index) if given else context.name(index)
            message = f"{place} of {context.opcode} must be {kind.name}, not {operand}"
            yield context.finding(message, index)
            return


_SHIFTS = ("G_SHL", "G_LSHR", "G_ASHR", "G_ROTR", "G_ROTL")
_SAME_LANES = {
    **dict.fromkeys((*_EXTENSIONS, *_TRUNCATIONS, *_ROUNDINGS, *_ORDERINGS), 1),
    **dict.fromkeys(("G_INTTOPTR", "G_PTRTOINT", "G_ADDRSPACE_CAST", "G_IS_FPCLASS"), 1),
    **dict.fromkeys(("G_PTRMASK", "G_ICMP", "G_FCMP", *_SHIFTS), 2),
    "G_SELECT": 1,
}
"""The operand that has the lanes of the result."""


@instruction_rule(*_SAME_LANES)
def lane_mismatch(context: InstructionContext) -> Iterator[Finding]:
    """An operation that works lane by lane takes and gives vectors of one length, or no vectors.

    Bad:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(s1) = G_ICMP intpred(eq), %0, %0
    Good:
        %0:_(<2 x s32>) = COPY $d0
        %1:_(<2 x s1>) = G_ICMP intpred(eq), %0, %0
    """
    result, other = typed(context, 0), typed(context, _SAME_LANES[context.opcode])
    if result.shape == other.shape:
        return
    if result.type.is_vector and other.type.is_vector:
        if context.opcode in _SHIFTS:
            return  # LLVM does not count the lanes of a shift's amount.
        need = "the same number of lanes in"
    elif context.opcode == "G_SELECT" and result.type.is_vector:
        return  # One condition may choose between whole vectors.
    else:
        need = "vectors for both or neither of"
    yield context.finding(f"{context.opcode} needs {need} {result} and {other}", other.at)


_Fault = tuple[str, int] | None
"""What an opcode needs, and the operand that fails it."""

_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80}
_FLOAT_BITS |= {"fp128": 128, "ppc_fp128": 128}


def _constant(context: InstructionContext) -> _Fault:
    result, value = typed(context, 0), context.operands[1]
    assert isinstance(value, TypedImmediate | FloatImmediate)
    bits = value.bits if isinstance(value, TypedImmediate) else _FLOAT_BITS[value.type]
    if bits != result.element_bits:
        return f"a constant of {result.element_bits} bits for {result}, not one of {bits}", 1
    return None


def _extension(context: InstructionContext) -> _Fault:
    result, source = typed(context, 0), typed(context, 1)
    if result.element_bits <= source.element_bits:
        return f"a result that is wider than {source}, not {result}", 0
    return None


def _truncation(context: InstructionContext) -> _Fault:
    result, source = typed(context, 0), typed(context, 1)
    if result.element_bits >= source.element_bits:
        return f"a result that is narrower than {source}, not {result}", 0
    return None


def _low_bits(context: InstructionContext) -> _Fault:
    source = typed(context, 1)
    if not 0 < (context.immediate(2) or 0) < source.element_bits:
        return f"a width above 0 and below that of {source}, not {context.name(2)}", 2
    return None


def _offset(context: InstructionContext) -> _Fault:
    pointer, offset = typed(context, 1), typed(context, 2)
    bits = -(-context.function.data_layout.index_size(pointer.type.number) // 8) * 8
    if offset.element_bits != bits:
        return f"an offset of {bits} bits for {pointer}, not {offset}", 2
    return None


def _lane_index(context: InstructionContext) -> _Fault:
    subtarget = context.function.subtarget
    index = typed(context, len(context.description.operands) - 1)
    if subtarget and index.size != (subtarget.vector_index_size, False):
        return f"an index of {subtarget.vector_index_size} bits here, not {index}", index.at
    return None


def _bit_field(context: InstructionContext) -> _Fault:
    inserts = context.opcode == "G_INSERT"
    whole, part = typed(context, 1), typed(context, 2 if inserts else 0)
    at = 3 if inserts else 2
    offset = context.immediate(at) or 0
    if part.bits == whole.bits or (inserts and part.bits > whole.bits):
        return f"a part that is smaller than {whole}, not {part}", part.at
    if offset + part.bits > whole.bits:
        return f"{part} to lie within {whole}, but from bit {offset} it runs past the end", at
    return None


def _byte_swap(context: InstructionContext) -> _Fault:
    result = typed(context, 0)
    return (f"a multiple of 16 bits, not {result}", 0) if result.element_bits % 16 else None


def _ordering(context: InstructionContext) -> _Fault:
    result = typed(context, 0)
    if result.element_bits < 2 and context.function.llvm > 19:
        return f"at least 2 bits to hold -1, 0 or 1, not {result}", 0
    return None


def _splat(context: InstructionContext) -> _Fault:
    result, source = typed(context, 0), typed(context, 1)
    if source.bits < result.element_bits:
        return f"a source at least as wide as a lane of {result}, not {source}", 1
    return None


_SIZES: dict[str, Callable[[InstructionContext], _Fault]] = {
    **dict.fromkeys(("G_CONSTANT", "G_FCONSTANT", "G_STEP_VECTOR"), _constant),
    **dict.fromkeys(_EXTENSIONS, _extension),
    **dict.fromkeys((*_TRUNCATIONS, "G_BUILD_VECTOR_TRUNC"), _truncation),
    **dict.fromkeys(("G_ASSERT_SEXT", "G_ASSERT_ZEXT", "G_SEXT_INREG"), _low_bits),
    **dict.fromkeys(("G_EXTRACT_VECTOR_ELT", "G_INSERT_VECTOR_ELT"), _lane_index),
    **dict.fromkeys(("G_EXTRACT", "G_INSERT"), _bit_field),
    **dict.fromkeys(_ORDERINGS, _ordering),
    "G_PTR_ADD": _offset,
    "G_BSWAP": _byte_swap,
    "G_SPLAT_VECTOR": _splat,
}


@instruction_rule(*_SIZES)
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
    if fault := _SIZES[context.opcode](context):
        yield context.finding(f"{context.opcode} needs {fault[0]}", fault[1])


@instruction_rule("G_BITCAST", "G_ADDRSPACE_CAST")
def invalid_cast(context: InstructionContext) -> Iterator[Finding]:
    """A cast changes the type. G_BITCAST keeps the size, and whether it is a pointer.

    Bad:
        %0:_(s64) = COPY $x0
        %1:_(p0) = G_BITCAST %0
    Good:
        %0:_(s64) = COPY $x0
        %1:_(p0) = G_INTTOPTR %0
    """
    result, source = typed(context, 0), typed(context, 1)
    if result.type == source.type:
        advice = "the type does not change, so use a COPY"
    elif context.opcode == "G_ADDRSPACE_CAST":
        return
    elif result.type.is_pointer != source.type.is_pointer:
        advice = f"use {'G_INTTOPTR' if result.type.is_pointer else 'G_PTRTOINT'}"
    elif result.size != source.size:
        advice = "their sizes differ"
    else:
        return
    yield context.finding(f"{context.opcode} cannot make {result} of {source}: {advice}", 0)
