"""The primitive operations of terms, and what each computes on numbers.

They are SMT-LIB's, so each is total: a division by zero or a shift by too much has a result.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache, partial
from operator import and_, or_, xor
from typing import Any

from mirtool.interpreter.domain import softfloat


class Op(Enum):
    """What a term is. The docstrings say what its `data` holds."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and this one is hot.

    CONSTANT = auto()
    """The value."""
    INPUT = auto()
    """The name. A claim must hold for every value of an input."""
    CHOICE = auto()
    """The name. It is enough that a claim holds for some value of a choice."""
    APPLY = auto()
    """The name of an unknown function."""
    ADD = auto()
    SUB = auto()
    MUL = auto()
    UDIV = auto()
    UREM = auto()
    SDIV = auto()
    SREM = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    EQ = auto()
    ULT = auto()
    SLT = auto()
    ITE = auto()
    CONCAT = auto()
    """Nothing. The lowest part comes first."""
    EXTRACT = auto()
    """The position of the lowest bit."""
    SEXT = auto()
    FADD = auto()
    """The format, as for the next five."""
    FMUL = auto()
    FDIV = auto()
    FREM = auto()
    FMA = auto()
    FSQRT = auto()
    FROUND = auto()
    """The format and the rounding."""
    FCONVERT = auto()
    """The formats of the operand and of the result."""
    FROM_SIGNED = auto()
    """The format."""


def ones(width: int) -> int:
    """The number whose lowest `width` bits are set."""
    return (1 << width) - 1


def signed(value: int, width: int) -> int:
    """A bit pattern as a number in two's complement."""
    return value - (value >> width - 1 << width)


_FLOAT_FUNCTIONS: dict[Op, Callable[..., int]] = {
    Op.FADD: softfloat.add,
    Op.FMUL: softfloat.multiply,
    Op.FDIV: softfloat.divide,
    Op.FREM: softfloat.remainder,
    Op.FMA: softfloat.fused_multiply_add,
    Op.FSQRT: softfloat.square_root,
}
FLOAT_OPS = frozenset((*_FLOAT_FUNCTIONS, Op.FROUND, Op.FCONVERT, Op.FROM_SIGNED))
HARD_OPS = FLOAT_OPS | {Op.MUL, Op.UDIV, Op.UREM, Op.SDIV, Op.SREM}
"""The operations that take a solver longest."""


@lru_cache(maxsize=4096)
def function_of(op: Op, widths: tuple[int, ...], width: int, data: Any) -> Callable[..., int]:
    """The operation as a function of unsigned numbers that have the given `widths`."""
    mask, size = ones(width), widths[0]
    sign = 1 << size - 1
    match op:
        case Op.ADD:
            return lambda a, b: a + b & mask
        case Op.SUB:
            return lambda a, b: a - b & mask
        case Op.MUL:
            return lambda a, b: a * b & mask
        case Op.UDIV:
            return lambda a, b: a // b if b else mask
        case Op.UREM:
            return lambda a, b: a % b if b else a
        case Op.SDIV:
            return lambda a, b: _divide(signed(a, size), signed(b, size))[0] & mask
        case Op.SREM:
            return lambda a, b: _divide(signed(a, size), signed(b, size))[1] & mask
        case Op.AND:
            return and_
        case Op.OR:
            return or_
        case Op.XOR:
            return xor
        case Op.SHL:
            return lambda a, b: a << b & mask if b < size else 0
        case Op.LSHR:
            return lambda a, b: a >> b if b < size else 0
        case Op.ASHR:
            return lambda a, b: (a ^ sign) - sign >> min(b, size) & mask
        case Op.EQ:
            return lambda a, b: 1 if a == b else 0
        case Op.ULT:
            return lambda a, b: 1 if a < b else 0
        case Op.SLT:
            return lambda a, b: 1 if a ^ sign < b ^ sign else 0
        case Op.ITE:
            return lambda condition, a, b: a if condition else b
        case Op.CONCAT if len(widths) == 2:
            return lambda low, high: high << size | low
        case Op.CONCAT:
            return partial(_concatenate, widths)
        case Op.EXTRACT:
            return lambda a: a >> data & mask
        case Op.SEXT:
            return lambda a: (a ^ sign) - sign & mask
        case Op.FROUND:
            return partial(softfloat.round_to_integer, *data)
        case Op.FCONVERT:
            return partial(softfloat.convert, *data)
        case Op.FROM_SIGNED:
            return lambda a: data.encode(signed(a, size))
    return partial(_FLOAT_FUNCTIONS[op], data)


def _divide(a: int, b: int) -> tuple[int, int]:
    """The quotient, rounded toward zero, and the remainder."""
    quotient = abs(a) // abs(b) if b else -1
    if (a < 0) != (b < 0):
        quotient = -quotient
    return quotient, a - quotient * b


def _concatenate(widths: tuple[int, ...], *parts: int) -> int:
    whole = position = 0
    for width, part in zip(widths, parts, strict=True):
        whole |= part << position
        position += width
    return whole
