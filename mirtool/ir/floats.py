"""Floating-point literals, which the IR and MIR spell alike."""

import math
import struct
from decimal import Decimal

from mirtool.lazy import regex

LITERAL = (
    r"f0x[0-9A-Fa-f]++|[-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]++\))|-?\d++\.\d*+(?:[eE][-+]?\d{1,5}+)?"
)
"""The spellings that may need `in_hexadecimal`."""

_TYPE = regex(r"(?<![-\w$.%@])(?:half|bfloat|float|double|fp128|x86_fp80|ppc_fp128)\b")
_WIDTHS = {"half": (16, 10), "bfloat": (16, 7), "float": (32, 23), "double": (64, 52)}
"""The total bits and the fraction bits of each type."""
_FARTHEST_TYPE = 500


def type_before(text: str, offset: int) -> str | None:
    """The type of the literal at an offset, which is the last one named before it on its line."""
    start = max(offset - _FARTHEST_TYPE, 0)
    types = _TYPE.findall(text, max(text.rfind("\n", start, offset), start), offset)
    return types[-1] if types else None


def needs_conversion(type: str | None, decimal: str) -> bool:
    """Whether a decimal literal is inexact in its type, or the type is wider than a double.

    Only a newer LLVM reads such a literal.
    """
    if type not in ("half", "bfloat", "float"):
        return type in ("fp128", "x86_fp80")
    return _value(type, _bits(type, decimal)) != float(decimal)


def in_hexadecimal(type: str | None, literal: str) -> str | None:
    """A literal in the hexadecimal form that every LLVM reads; None if it cannot be converted."""
    if type in ("fp128", "x86_fp80"):
        return _wide_in_hexadecimal(type, literal)
    if type not in _WIDTHS:
        return None
    bits = _bits(type, literal)
    if type in ("half", "bfloat"):
        return f"0x{'H' if type == 'half' else 'R'}{bits:04X}"
    return f"0x{_widened(bits) if type == 'float' else bits:016X}"


def _wide_in_hexadecimal(type: str, literal: str) -> str | None:
    """Both types have an exponent of 15 bits. Only `x86_fp80` stores the fraction's leading one."""
    width, fraction = (128, 112) if type == "fp128" else (80, 64)
    if literal.startswith("f0x"):
        bits = int(literal[3:], 16)
    elif literal[-1].isdigit() and Decimal(literal) == Decimal(value := float(literal)):
        mantissa, exponent = math.frexp(abs(value))
        digits = int(math.ldexp(mantissa, fraction + (type == "fp128"))) % (1 << fraction)
        bits = literal.startswith("-") << width - 1
        bits |= (exponent + 16382) << fraction | digits if value else 0
    else:
        return None
    return f"0xL{bits % 2**64:016X}{bits >> 64:016X}" if type == "fp128" else f"0xK{bits:020X}"


def _bits(type: str, literal: str) -> int:
    width, fraction = _WIDTHS[type]
    if literal.startswith("f0x"):
        return int(literal[3:], 16) % (1 << width)
    sign = literal.startswith("-") << width - 1
    infinity, quiet = (1 << width - 1) - (1 << fraction), 1 << fraction - 1
    if "nan" in literal:
        payload = int(literal.partition("(")[2][:-1] or "0", 16) % quiet
        return sign | infinity | payload | (0 if "snan" in literal else quiet)
    try:
        packed = struct.pack({"half": ">e", "double": ">d"}.get(type, ">f"), float(literal))
    except OverflowError:
        return sign | infinity
    bits = int.from_bytes(packed)
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 if type == "bfloat" else bits


def _value(type: str, bits: int) -> float:
    if type == "half":
        return float(struct.unpack(">e", bits.to_bytes(2))[0])
    return float(struct.unpack(">f", (bits << 16 * (type == "bfloat")).to_bytes(4))[0])


def _widened(bits: int) -> int:
    """The bits of a float as those of a double. A conversion would make a signalling NaN quiet."""
    if math.isnan(value := _value("float", bits)):
        return bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return int.from_bytes(struct.pack(">d", value))
