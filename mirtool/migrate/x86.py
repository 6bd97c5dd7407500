"""Changes to X86's opcodes."""

import re

from mirtool.migrate.migration import OPERAND, Migration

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

SCALAR_LOADS = {
    name: f"{name}_alt"
    for size in "SD"
    for name in (f"MOVS{size}rm", f"VMOVS{size}rm", f"VMOVS{size}Zrm")
}
"""Their old names went to the loads that fill a whole vector register."""


def _operands(count: int) -> str:
    return "(" + ",".join([rf" *{OPERAND}"] * count) + ")"


def conditions_up(test: Migration) -> None:
    """`JE_1 %bb.1` becomes `JCC_1 %bb.1, 4`, and so with `SET` and `CMOV`."""
    for stem, suffix, count in _FAMILIES:
        end = _END if count else ""
        pattern = rf"\b({stem}){_CONDITION}({suffix})\b{_operands(count)}{end}( +(?=implicit))?"
        test.substitute(pattern, _with_operand)


def _with_operand(match: re.Match[str]) -> str:
    stem, condition, suffix, operands, more = match.groups()[:5]
    operands += f"{',' if operands else ''} {_CONDITIONS.index(condition)}"
    return f"{_NEW_STEMS[stem]}{suffix}{operands}{', ' if more else ''}"


def conditions_down(test: Migration) -> None:
    for stem, suffix, count in _FAMILIES:
        number = rf"{',' if count else ''} +(1[0-5]|\d)\b"
        pattern = rf"\b({_NEW_STEMS[stem]})({suffix})\b{_operands(count)}{number}(,?)"
        test.substitute(pattern, _in_opcode)


def _in_opcode(match: re.Match[str]) -> str:
    stem, suffix, operands, number, comma = match.groups()[:5]
    opcode = stem.removesuffix("CC") + _CONDITIONS[int(number)] + suffix
    return opcode + (operands + comma if operands else "")
