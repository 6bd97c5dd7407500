"""Common mistakes in a body, mostly habits from LLVM IR or assembly, each with its repair.

The grammar can only say what it expected. If it fails inside one of these patterns, the pattern can
say what was meant.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from mirtool.diagnostics import Diagnostic, Fix
from mirtool.model.body import INSTRUCTION_FLAGS
from mirtool.syntax.keywords import FLOAT_PREDICATES, INTEGER_PREDICATES, REGISTER_FLAGS

_REACH = 200
"""How many characters on each side of a mistake are searched."""
_FLAG = "|".join(INSTRUCTION_FLAGS)
_REGISTER_FLAG = "|".join(("implicit-def", "implicit", *REGISTER_FLAGS))
_REGISTER = r"[%$][-\w.]+"
_OPCODE = r"\b[a-z0-9]*[A-Z]\w*"


class _Slip(NamedTuple):
    pattern: str
    repair: str | Callable[[re.Match[str]], str]
    """The replacement for the match."""
    rule: str


_SLIPS = (
    _Slip(
        rf"(?<=FCMP )({'|'.join(FLOAT_PREDICATES)})\b,?",
        r"floatpred(\1),",
        "a predicate is an operand of its own",
    ),
    _Slip(
        rf"\b({'|'.join(INTEGER_PREDICATES)})\b,?",
        r"intpred(\1),",
        "a predicate is an operand of its own",
    ),
    _Slip(rf"({_OPCODE})(( +({_FLAG}))+)\b,?", r"\2 \1", "flags stand before the opcode"),
    _Slip(r"\bfast\b", "nnan ninf nsz arcp contract afn reassoc", "MIR spells out 'fast'"),
    _Slip(
        rf"\b({_REGISTER_FLAG}) +({_OPCODE}) +({_REGISTER})",
        r"\2 \1 \3",
        "a register's flag stands just before the register",
    ),
    _Slip(
        rf"({_REGISTER}) +({_REGISTER_FLAG})\b(?! *[%$\w])",
        r"\2 \1",
        "a register's flag stands just before the register",
    ),
    _Slip(r"\bimplicit[_ ]def\b", "implicit-def", "the keyword has a dash"),
    _Slip(rf"({_REGISTER})(\([^()]+\))(:\w+)", r"\1\3\2", "the class stands before the type"),
    _Slip(
        rf"\b(?:[isp]\d+|ptr|label|float|double) +({_REGISTER})",
        r"\1",
        "unlike in LLVM IR, no type stands before a register or a block",
    ),
    _Slip(r"\bs(\d+) +(-?\d+)\b", r"i\1 \2", "a constant has a type of LLVM IR"),
    _Slip(r"(?<=[ ,])-?\d+\.\d*(e[-+]?\d+)?", r"double \g<0>", "a float needs its type"),
    _Slip(r"#(-?\d+)", r"\1", "an immediate has no '#'"),
    _Slip(
        r"\b0[xX][0-9a-fA-F]{1,32}\b",
        lambda match: str(int(match[0], 16)),
        "llc reads this number only in decimal",
    ),
    _Slip(r"\[ *([^\[\]]+?) *\]", r"\1", "operands are one flat list, without brackets"),
    _Slip(
        r"(?<=[ ,])(?:bb|stack|fixed-stack|const)\.\d+", r"%\g<0>", "a reference starts with '%'"
    ),
    _Slip(r"%(bb\.\d[-\w.]*:)", r"\1", "a label has no '%'"),
    _Slip(r"(?<=\()ptr(?=\))", "p0", "a pointer's type is 'p' and its address space"),
    _Slip(r"(?:\bv|<)(\d+)x?([spif]\d+)>?", r"<\1 x \2>", "a vector type is spelled as in LLVM IR"),
    _Slip(
        r"(?:,|:| ) ?(\((?:volatile )?(?:load|store))\b",
        r" :: \1",
        "memory operands stand after '::'",
    ),
    _Slip(r"(?<!,) +(align|addrspace) +(\d+)", r", \1 \2", "options follow a comma"),
    _Slip(r"\b(successors|liveins) +(?=[%$])", r"\1: ", "the keyword takes a colon"),
    _Slip(r"//", ";", "a comment in a body starts with ';'"),
)


def explained(diagnostic: Diagnostic, line: str, stops_at: Callable[[str], int]) -> Diagnostic:
    """Give a syntax error a better message and a repair, if it is one of the common mistakes.

    `stops_at` says how far the grammar gets in a line. A repair is used only if the grammar then
    gets past it.
    """
    at = diagnostic.column - 1
    for pattern, repair, rule in _SLIPS:
        for match in re.compile(pattern).finditer(line, max(at - _REACH, 0), at + _REACH):
            start, end = match.span()
            text = repair(match) if callable(repair) else match.expand(repair)
            text = text if match[0][0] in " ,:" else text.lstrip()
            if start <= at <= end and stops_at(line[:start] + text + line[end:]) >= start + len(
                text
            ):
                shown = f"'{text.strip()}'"
                fix = Fix(f"Change to {shown}", diagnostic.line, start + 1, end - start, text)
                return replace(diagnostic, message=f"{rule}: write {shown}", fix=fix)
    return diagnostic
