"""How X86's opcodes changed between releases."""

import re

from mirtool.backends.history import Renamed, Respelled, Substitution
from mirtool.lit.regexes import OPERAND

_CONDITIONS = (
    *("O", "NO", "B", "AE", "E", "NE", "BE", "A"),
    *("S", "NS", "P", "NP", "L", "GE", "LE", "G"),
)
"""In the order of their encoding, which is the operand's value."""
_CONDITION = f"({'|'.join(_CONDITIONS)})"
_FAMILIES = (
    # What stands before the condition, what after it, and how many operands precede its number.
    ("J", "_[124]", 1),
    ("SET", "r", 0),
    ("SET", "m", 5),
    ("CMOV", "(?:16|32|64)rr", 2),
    ("CMOV", "(?:16|32|64)rm", 6),
)
_NEW_STEMS = {"J": "JCC", "SET": "SETCC", "CMOV": "CMOV"}
_END = r"(?=\s*(?:,|;|::|$))"

_SCALAR_LOADS = {
    name: f"{name}_alt"
    for size in "SD"
    for name in (f"MOVS{size}rm", f"VMOVS{size}rm", f"VMOVS{size}Zrm")
}
"""Their old names went to the loads that fill a whole vector register."""
_RETURNS = {
    f"{stem}{letter}": f"{stem}{bits}"
    for stem in ("RET", "RETI", "LRET", "LRETI")
    for letter, bits in (("W", 16), ("L", 32), ("Q", 64))
}


def _operands(count: int) -> str:
    return "(" + ",".join([rf" *{OPERAND}"] * count) + ")"


def _condition_to_operand(stem: str, suffix: str, count: int) -> Substitution:
    """`JE_1 %bb.1` becomes `JCC_1 %bb.1, 4`, and likewise for `SET` and `CMOV`."""
    operands = _operands(count) + (_END if count else "")
    return rf"\b({stem}){_CONDITION}({suffix})\b{operands}( +(?=implicit))?", _with_operand


def _with_operand(match: re.Match[str]) -> str:
    stem, condition, suffix, operands, more = match.groups()[:5]
    operands += f"{',' if operands else ''} {_CONDITIONS.index(condition)}"
    return f"{_NEW_STEMS[stem]}{suffix}{operands}{', ' if more else ''}"


def _condition_to_opcode(stem: str, suffix: str, count: int) -> Substitution:
    number = rf"{',' if count else ''} +(1[0-5]|\d)\b"
    return rf"\b({_NEW_STEMS[stem]})({suffix})\b{_operands(count)}{number}(,?)", _in_opcode


def _in_opcode(match: re.Match[str]) -> str:
    stem, suffix, operands, number, comma = match.groups()[:5]
    opcode = stem.removesuffix("CC") + _CONDITIONS[int(number)] + suffix
    return opcode + (operands + comma if operands else "")


CHANGES = (
    Respelled(
        9,
        up=[_condition_to_operand(*family) for family in _FAMILIES],
        down=[_condition_to_opcode(*family) for family in _FAMILIES],
    ),
    Renamed(9, _SCALAR_LOADS, reuses_old_names=True),
    Renamed(14, _RETURNS),
)
