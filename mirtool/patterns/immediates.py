"""Evaluating the C++ of an `ImmLeaf` or `PatLeaf`, if it reads nothing but the number."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from mirtool.backends.ranges import as_signed
from mirtool.tablegen.cpp import Expression, parse_expression


class _Int(NamedTuple):
    """A value of one of C++'s integer types."""

    value: int
    bits: int = 32
    signed: bool = True

    def to(self, bits: int, signed: bool) -> "_Int":
        value = as_signed(self.value, bits) if signed else self.value % (1 << bits)
        return _Int(value, bits, signed) if bits >= 32 else _Int(value)


class _UnknownError(Exception):
    """The expression holds something that only a C++ compiler knows."""


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


_ARITHMETIC: Mapping[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "%": lambda a, b: a - b * _divide(a, b),
}
_TESTS: Mapping[str, Callable[[int, int], object]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda a, b: a and b,
    "||": lambda a, b: a or b,
}
_FITS = re.compile(r"(?:llvm::)?is(?:Shifted)?(U?)Int<\s*(\d+)\s*(?:,\s*(\d+)\s*)?>")
_BIT_TESTS = re.compile(r"(?:llvm::)?is(PowerOf2|Mask|ShiftedMask)_(32|64)")
_TYPES = {
    "int": "int32_t",
    "short": "int16_t",
    "unsigned": "uint32_t",
    "unsigned int": "uint32_t",
    "unsigned short": "uint16_t",
    "unsigned char": "uint8_t",
}
_NUMBER = re.compile(r"(0x[0-9a-f]+|0b[01]+|[1-9]\d*|0)(u?)(l*)(u?)")


def accepts(code: str, value: int, bits: int) -> bool | None:
    """Whether `code` accepts a constant of that many bits; None if it takes C++ to tell."""
    expression = parse_expression(code)
    known = {"Imm": _Int(as_signed(value, bits), 64), "true": _Int(1), "false": _Int(0)}
    try:
        return bool(_evaluate(expression, value, bits, known).value) if expression else None
    except (_UnknownError, RecursionError):
        return None


@lru_cache(maxsize=1024)
def is_plain(code: str) -> bool:
    """Whether `accepts` has an answer. It evaluates every part, so the value does not matter."""
    return accepts(code, 0, 32) is not None


def _evaluate(expression: Expression, number: int, width: int, known: Mapping[str, _Int]) -> _Int:
    def value_of(part: Expression) -> _Int:
        return _evaluate(part, number, width, known)

    match expression:
        case Expression("number", text):
            return _literal(text)
        case Expression("name", name) if name in known:
            return known[name]
        case Expression("let", name, (initial, rest)):
            return _evaluate(rest, number, width, {**known, name: value_of(initial)})
        case Expression("?", parts=(test, yes, no)):
            taken, other = _in_common_type(value_of(yes), value_of(no))
            return taken if value_of(test).value else other
        case Expression(
            "call",
            parts=(Expression("member", "getSExtValue" | "getZExtValue" as getter, (owner,)),),
        ) if owner.text in ("N", "Imm"):
            signed = getter == "getSExtValue"
            return _Int(_Int(number).to(width, signed).value, 64, signed)
        case Expression("call", parts=(Expression("name", function), argument)):
            return _call(function, value_of(argument))
        case Expression("cast", type, (part,)):
            return _call(type, value_of(part))
        case Expression("!", parts=(part,)):
            return _Int(not value_of(part).value)
        case Expression("-" | "~" as sign, parts=(part,)):
            value, bits, signed = value_of(part)
            return _Int(-value if sign == "-" else ~value).to(bits, signed)
        case Expression(sign, parts=(left, right)) if sign != "call":
            return _binary(sign, value_of(left), value_of(right))
    raise _UnknownError


def _literal(text: str) -> _Int:
    found = _NUMBER.fullmatch(text.lower())
    if found is None:
        raise _UnknownError
    value, unsigned = int(found[1], 0), bool(found[2] or found[4])
    may_be_unsigned = unsigned or text[0] == "0"
    bits = 64 if found[3] or value >> (32 if may_be_unsigned else 31) else 32
    return _Int(value, bits, not unsigned and not value >> bits - 1)


def _binary(sign: str, left: _Int, right: _Int) -> _Int:
    if sign in ("<<", ">>"):
        by = right.value % 64
        shifted = left.value << by if sign == "<<" else left.value >> by
        return _Int(shifted).to(left.bits, left.signed)
    (a, bits, signed), (b, _, _) = _in_common_type(left, right)
    if sign in _TESTS:
        return _Int(bool(_TESTS[sign](a, b)))
    return _Int(_ARITHMETIC[sign](a, b)).to(bits, signed)


def _in_common_type(left: _Int, right: _Int) -> tuple[_Int, _Int]:
    bits = max(left.bits, right.bits)
    signed = all(side.signed or side.bits < bits for side in (left, right))
    return left.to(bits, signed), right.to(bits, signed)


def _call(function: str, argument: _Int) -> _Int:
    type = " ".join(function.removeprefix("static_cast<").removesuffix(">").split())
    if type == "bool":
        return _Int(bool(argument.value))
    if found := re.fullmatch(r"(u?)int(8|16|32|64)_t", _TYPES.get(type, type)):
        return argument.to(int(found[2]), not found[1])
    if found := _FITS.fullmatch(function):
        shift = int(found[3] or 0)
        value, bits = argument.to(64, not found[1]).value, max(int(found[2]) + shift, 1)
        fits = value < 1 << bits if found[1] else value == as_signed(value, bits)
        return _Int(fits and value % (1 << shift) == 0)
    if found := _BIT_TESTS.fullmatch(function):
        digits = f"{argument.to(int(found[2]), False).value:b}"
        shape = {"PowerOf2": "10*", "Mask": "1+", "ShiftedMask": "1+0*"}[found[1]]
        return _Int(bool(re.fullmatch(shape, digits)))
    raise _UnknownError
