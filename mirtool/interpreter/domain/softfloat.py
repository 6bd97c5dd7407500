"""IEEE 754 arithmetic on bit patterns, exact in every binary format and on every host."""

from collections.abc import Callable
from enum import Enum, auto
from fractions import Fraction
from math import ceil, floor, isqrt, trunc
from typing import NamedTuple


class Format(NamedTuple):
    """A binary format with a hidden leading bit."""

    exponent: int
    """The width of the exponent field."""
    fraction: int
    """The width of the fraction field."""

    @property
    def width(self) -> int:
        return 1 + self.exponent + self.fraction

    @property
    def bias(self) -> int:
        return (1 << self.exponent - 1) - 1

    @property
    def sign(self) -> int:
        """The sign bit."""
        return 1 << self.exponent + self.fraction

    @property
    def infinity(self) -> int:
        return (1 << self.exponent) - 1 << self.fraction

    @property
    def quiet_bit(self) -> int:
        return 1 << self.fraction - 1

    @property
    def nan(self) -> int:
        """The one NaN that the functions of this module return."""
        return self.infinity | self.quiet_bit

    def is_nan(self, bits: int) -> bool:
        return bits & ~self.sign > self.infinity

    def is_infinite(self, bits: int) -> bool:
        return bits & ~self.sign == self.infinity

    def is_zero(self, bits: int) -> bool:
        return not bits & ~self.sign

    def decode(self, bits: int) -> Fraction:
        """The value of a finite number."""
        field, significand = divmod(bits & ~self.sign, 1 << self.fraction)
        significand |= bool(field) << self.fraction
        scale = max(field, 1) - self.bias - self.fraction
        if bits & self.sign:
            significand = -significand
        return Fraction(significand << max(scale, 0), 1 << max(-scale, 0))

    def encode(self, value: Fraction | int, zero: int = 0) -> int:
        """The nearest number, with ties to even. An exact zero takes the sign of `zero`."""
        if not value:
            return zero & self.sign
        top, bottom = abs(value.numerator), value.denominator
        exponent = top.bit_length() - bottom.bit_length()
        exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
        exponent = max(exponent, 1 - self.bias)
        scale = self.fraction - exponent
        significand = round(Fraction(top << max(scale, 0), bottom << max(-scale, 0)))
        # The leading bit, and any carry out of the rounding, add to the exponent field.
        magnitude = (exponent + self.bias - 1 << self.fraction) + significand
        return min(magnitude, self.infinity) | (self.sign if value < 0 else 0)


HALF = Format(5, 10)
BFLOAT = Format(8, 7)
SINGLE = Format(8, 23)
DOUBLE = Format(11, 52)
QUAD = Format(15, 112)


class Rounding(Enum):
    """The ways to round a number to an integer."""

    DOWN = auto()
    UP = auto()
    TOWARD_ZERO = auto()
    NEAREST_EVEN = auto()
    NEAREST_AWAY = auto()


_ROUND: dict[Rounding, Callable[[Fraction], int]] = {
    Rounding.DOWN: floor,
    Rounding.UP: ceil,
    Rounding.TOWARD_ZERO: trunc,
    Rounding.NEAREST_EVEN: round,
    Rounding.NEAREST_AWAY: lambda value: trunc(value + Fraction(1 if value > 0 else -1, 2)),
}


def add(f: Format, a: int, b: int) -> int:
    if f.is_nan(a) or f.is_nan(b) or (f.is_infinite(a) and a ^ b == f.sign):
        return f.nan
    if f.is_infinite(a) or f.is_infinite(b):
        return a if f.is_infinite(a) else b
    return f.encode(f.decode(a) + f.decode(b), zero=a & b)


def multiply(f: Format, a: int, b: int) -> int:
    if f.is_nan(a) or f.is_nan(b):
        return f.nan
    if f.is_infinite(a) or f.is_infinite(b):
        return f.nan if f.is_zero(a) or f.is_zero(b) else f.infinity | (a ^ b) & f.sign
    return f.encode(f.decode(a) * f.decode(b), zero=a ^ b)


def divide(f: Format, a: int, b: int) -> int:
    both_infinite = f.is_infinite(a) and f.is_infinite(b)
    if f.is_nan(a) or f.is_nan(b) or both_infinite or f.is_zero(a | b):
        return f.nan
    if f.is_infinite(a) or f.is_zero(b):
        return f.infinity | (a ^ b) & f.sign
    return f.encode(0 if f.is_infinite(b) else f.decode(a) / f.decode(b), zero=a ^ b)


def remainder(f: Format, a: int, b: int) -> int:
    """C's `fmod`, whose result has the sign of the dividend."""
    if f.is_nan(a) or f.is_nan(b) or f.is_infinite(a) or f.is_zero(b):
        return f.nan
    if f.is_infinite(b):
        return a
    x, y = f.decode(a), f.decode(b)
    return f.encode(x - trunc(x / y) * y, zero=a)


def fused_multiply_add(f: Format, a: int, b: int, c: int) -> int:
    if any(f.is_nan(each) or f.is_infinite(each) for each in (a, b)):
        return add(f, multiply(f, a, b), c)
    if f.is_nan(c) or f.is_infinite(c):
        return add(f, 0, c)
    return f.encode(f.decode(a) * f.decode(b) + f.decode(c), zero=(a ^ b) & c)


def square_root(f: Format, a: int) -> int:
    if f.is_zero(a) or a == f.infinity:
        return a
    if f.is_nan(a) or a & f.sign:
        return f.nan
    scale = f.bias + 2 * f.fraction
    square = int(f.decode(a) * (1 << 2 * scale))
    root = isqrt(square)
    # An inexact root lies strictly between two integers, and the midpoint rounds as it does.
    return f.encode(Fraction(2 * root + (root * root != square), 2 << scale))


def round_to_integer(f: Format, rounding: Rounding, a: int) -> int:
    if f.is_nan(a):
        return f.nan
    return a if f.is_infinite(a) else f.encode(_ROUND[rounding](f.decode(a)), zero=a)


def convert(source: Format, f: Format, a: int) -> int:
    sign = f.sign if a & source.sign else 0
    if source.is_nan(a):
        return f.nan
    return f.infinity | sign if source.is_infinite(a) else f.encode(source.decode(a), zero=sign)
