"""The entries of a constant pool. A dump prints their values without their types."""

import re

from mirtool.syntax.keywords import FLOAT_BITS

_FLOAT_TYPES = {"H": "half", "R": "bfloat", "K": "x86_fp80", "L": "fp128", "M": "ppc_fp128"}
_FLOATS_BY_SIZE = {2: "half", 4: "float", 8: "double", 10: "x86_fp80", 16: "fp128"}
_ELEMENT = r"(i\d+|half|bfloat|float|double)"


def typed_constant(value: str, size: int) -> str | None:
    """A value with its type, given a guess at its size in bytes. None if that cannot be told."""
    if re.fullmatch(r"-?\d+", value):
        return f"i{8 * max(size, 8 * (int(value).bit_length() > 32))} {value}"
    if re.fullmatch(r'@[-\w.$]+|@"[^"]*"|null', value):
        return f"ptr {value}"
    if value in ("zeroinitializer", "undef", "poison"):
        return f"<{size} x i8> {value}"
    if found := re.fullmatch(rf"([<[]){_ELEMENT} [^<>[\]@%]*([]>])", value):
        return f"{found[1]}{value.count(',') + 1} x {found[2]}{found[3]} {value}"
    if found := re.fullmatch(rf"splat \({_ELEMENT} \S+\)", value):
        bits = FLOAT_BITS.get(found[1]) or int(found[1][1:])
        return f"<{max(8 * size // bits, 1)} x {found[1]}> {value}"
    if found := re.fullmatch(r'c"(.*)"', value):
        length = len(re.findall(r"\\[0-9A-F]{2}|\\\\|.", found[1]))
        return f"[{length} x i8] {value}"
    kind = _float_type(value, size)
    return kind and f"{kind} {value}"


def _float_type(literal: str, size: int) -> str | None:
    if found := re.fullmatch(r"0x([HRKLM])[0-9A-F]+", literal):
        return _FLOAT_TYPES[found[1]]
    if found := re.fullmatch(r"f0x([0-9A-F]+)", literal):
        return _FLOATS_BY_SIZE.get(len(found[1]) // 2)
    if re.fullmatch(r"0x[0-9A-F]{16}", literal):
        # A float is printed as the double of the same value, whose last 29 bits are zero.
        return "float" if size == 4 and int(literal, 16) % (1 << 29) == 0 else "double"
    if re.fullmatch(r"[-+]?(\d+\.\d*(e[-+]\d+)?|inf|[qs]?nan(\(\w+\))?)", literal):
        return "float" if size == 4 else "double"
    return None
