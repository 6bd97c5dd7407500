"""The bits of LLVM IR's constants, as `G_FCONSTANT` and the constant pool spell them."""

import re
from fractions import Fraction

from mirtool.interpreter.domain import softfloat
from mirtool.interpreter.domain.terms import Term, constant

_FORMATS = {
    "half": softfloat.HALF,
    "bfloat": softfloat.BFLOAT,
    "float": softfloat.SINGLE,
    "double": softfloat.DOUBLE,
    "fp128": softfloat.QUAD,
}
_SPECIAL = re.compile(r"([-+]?)(inf|qnan|nan|snan)(?:\((0x[0-9a-fA-F]+)\))?")
_DECIMAL = re.compile(r"[-+]?\d+\.?\d*(?:[eE][-+]?\d{1,4})?")
_HEXADECIMAL = re.compile(r"(f0x|0x[HRL]?)([0-9a-fA-F]+)")
_VECTOR = re.compile(r"<(\d{1,4}) x (\w+)> (?:<(.*)>|splat \((.*)\)|zeroinitializer)")
_INTEGER = re.compile(r"i([1-9]\d{0,3}) (-?\d{1,1000})")


def float_literal(type: str, literal: str) -> Term | None:
    """The bits of a floating-point literal, if its type and its spelling are known."""
    f = _FORMATS.get(type)
    if f is None:
        return None
    sign = f.sign if literal.startswith("-") else 0
    if special := _SPECIAL.fullmatch(literal):
        quiet = f.quiet_bit if special[2] in ("nan", "qnan") else 0
        return constant(sign | f.infinity | quiet | int(special[3] or "0", 16), f.width)
    if _DECIMAL.fullmatch(literal):
        return constant(f.encode(Fraction(literal), zero=sign), f.width)
    if not (hexadecimal := _HEXADECIMAL.fullmatch(literal)):
        return None
    prefix, bits = hexadecimal[1], int(hexadecimal[2], 16)
    if prefix == "0xL":  # The low half is written first.
        bits = bits << 64 | bits >> 64
    elif prefix == "0x":  # This is the double of the same value.
        double = softfloat.DOUBLE
        payload = (bits & 2 * double.quiet_bit - 1) << f.fraction >> double.fraction
        nan = bits >> 63 << f.width - 1 | f.infinity | payload
        bits = nan if double.is_nan(bits) else softfloat.convert(double, f, bits)
    return constant(bits, f.width)


def constant_lanes(text: str) -> list[Term] | None:
    """The lanes of a constant such as `i64 7` or `<2 x float> <float 1.0, float 2.0>`."""
    elements = [text]
    if vector := _VECTOR.fullmatch(text):
        lanes, type, listed, splat = vector.groups()
        elements = listed.split(", ") if listed else [splat or f"{type} 0"] * int(lanes)
    terms = [term for element in elements if (term := _scalar(element)) and not term.width % 8]
    return terms if len(terms) == len(elements) else None


def _scalar(text: str) -> Term | None:
    if integer := _INTEGER.fullmatch(text):
        return constant(int(integer[2]), int(integer[1]))
    type, _, literal = text.partition(" ")
    return float_literal(type, literal)
