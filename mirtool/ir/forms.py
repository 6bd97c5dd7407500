"""Finding the forms of IR that some versions of LLVM read and others refuse.

Each has the name of its row in `mirtool.dialect.ir`. `mirtool.ir.translations` translates them.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import prod
from typing import NamedTuple

from mirtool.dialect import Dialect
from mirtool.dialect.ir import IR_FORMS
from mirtool.ir import floats
from mirtool.ir.index import IRIndex
from mirtool.ir.tokens import STRING, Span, group_end, keyword, split_at_commas

_GROUP = r"\s*+\([^()]*+\)"
_NESTED_GROUP = r"\s*+\((?:[^()]|\([^()]*+\))*+\)"
_OPERANDS = r"(?:\s++(?:nuw|nsw|exact|[a-z]{2,3}))*+\s*+\("
_LONGEST_OPCODE_WITH_FLAGS = 16
WORK_GROUP_ATTRIBUTE = "amdgpu-flat-work-group-size"


class Form(NamedTuple):
    """How to find one form."""

    hints: str
    """Words, one of which occurs wherever the form does. They are a quick test before `pattern`."""
    pattern: str
    """A regular expression that matches the form, or whose group `form` does."""
    applies: Callable[[IRIndex, re.Match[str]], object] = lambda index, match: True
    target: str | None = None


def _word(word: str, after: str = "") -> Form:
    return Form(word, keyword(word) + after)


def _flag(opcode: str, flags: str) -> Form:
    return Form(
        flags.replace("|", " "),
        rf"{keyword(opcode)}(?:\s++inbounds)?(?P<form>(?:\s++(?:{flags})\b)++)",
    )


def _field(name: str) -> Form:
    return Form(f"{name}:", rf",\s*+{name}:\s*+\w++")


def _location(name: str, suffix: str = "") -> Form:
    effect = rf"{name}{suffix}:\s*+\w++"
    return Form(name, rf",\s*+{effect}|(?<=\(){effect}(?:,\s*+{effect})*+(?:,\s*+)?")


def _inside(match: re.Match[str], prefix: str) -> str:
    """The text in the parentheses after a match, searched no further than the next `prefix`."""
    following = match.string.find(prefix, match.end())
    text = match.string[match.end() : following if following >= 0 else None]
    return text[1 : group_end(text, 0) - 1]


def _lacks_type(index: IRIndex, match: re.Match[str]) -> bool:
    fields = re.sub(STRING, "", _inside(match, "!DISubprogram("))
    return not re.search(r"(?:^|,)\s*+type:(?!\s*+null\b)", fields) and fields.count(
        "("
    ) == fields.count(")")


def _has_three_operands(index: IRIndex, match: re.Match[str]) -> bool:
    return len(split_at_commas(_inside(match, "@llvm.masked."))) == 3


def _is_no_location(index: IRIndex, match: re.Match[str]) -> bool:
    kind = index.metadata_kind(int(match["node"]))
    return kind not in (None, "DILocation", "DIGlobalVariableExpression")


def _has_unsigned_feature(index: IRIndex, match: re.Match[str]) -> bool:
    features = match["form"][1:-1]
    return bool(features) and not all(each[:1] in ("+", "-") for each in features.split(","))


def work_group_size(index: IRIndex, node: int) -> str:
    """The value that `WORK_GROUP_ATTRIBUTE` must have beside a `!reqd_work_group_size`."""
    text = index.code_of(index.metadata[node]) if node in index.metadata else ""
    size = prod(map(int, re.findall(r"\bi\d+\s+(\d{1,10})", text)))
    return f"{size},{size}"


def _lacks_work_group_size(index: IRIndex, match: re.Match[str]) -> bool:
    entity = index.entity_at(match.start())
    if entity is None or not entity.is_function:
        return False
    given = index.function_of(entity).attributes.get(WORK_GROUP_ATTRIBUTE, "").replace(" ", "")
    return given != work_group_size(index, int(match["node"]))


def _needs_conversion(index: IRIndex, match: re.Match[str]) -> bool:
    return floats.needs_conversion(floats.type_before(index.code, match.start()), match["form"])


_EXPRESSION = "the constant expression"
_NEW_ATTRIBUTES = ("allocalign", "allocptr", "dead_on_unwind", "writable", "nocreateundeforpoison")

FORMS: dict[str, Form] = {
    **{name: _word(name.split("'")[1], _OPERANDS) for name in IR_FORMS if _EXPRESSION in name},
    **{f"the attribute '{each}'": _word(each) for each in _NEW_ATTRIBUTES},
    **{
        f"the attribute '{each}'": _word(each, _NESTED_GROUP)
        for each in ("allockind", "nofpclass", "range", "initializes", "captures", "denormal_fpenv")
    },
    "the attribute 'dead_on_return'": _word("dead_on_return", f"(?:{_GROUP})?"),
    "a kind of 'uwtable'": _word("uwtable", f"(?P<form>{_GROUP})"),
    "the memory location 'target_mem'": _location("target_mem"),
    "a numbered memory location 'target_mem'": _location("target_mem", r"\d"),
    "the memory location 'errnomem'": _location("errnomem"),
    "the attribute 'memory'": _word("memory", _GROUP),
    "the type 'ptr'": _word("ptr"),
    "the type 'x86_mmx'": _word("x86_mmx"),
    "the instruction 'ptrtoaddr'": _word("ptrtoaddr"),
    "the flag 'disjoint' of 'or'": _flag("or", "disjoint"),
    "the flag 'nneg' of 'zext'": _flag("zext", "nneg"),
    "the flag 'nneg' of 'uitofp'": _flag("uitofp", "nneg"),
    "the flag 'samesign' of 'icmp'": _flag("icmp", "samesign"),
    "a flag of 'trunc'": _flag("trunc", "nuw|nsw"),
    "a wrapping flag of 'getelementptr'": _flag("getelementptr", "nuw|nusw"),
    "a 'splat' constant": _word("splat", _GROUP),
    "a debug record": Form("#dbg_", r"#dbg_\w++"),
    **{
        f"the field '{each}'": _field(each) for each in ("keyInstructions", "atomGroup", "atomRank")
    },
    "a lifetime marker without a size": Form(
        "@llvm.lifetime.", r"@llvm\.lifetime\.(?:start|end)[\w.]*+\((?P<form>ptr)\b"
    ),
    "a masked access without an alignment operand": Form(
        "@llvm.masked.",
        r"@llvm\.masked\.(?:load|store|gather|scatter)\.[\w.]++(?=\()",
        _has_three_operands,
    ),
    "an IR float written as bits or as a word": Form(
        "f0x +inf -inf qnan nan(",
        r"(?<=[ ,])(?:f0x[0-9A-Fa-f]++|[-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]++\))(?![-\w$.:]))",
    ),
    "an IR float that its type cannot hold": Form(
        ".", r" (?P<form>-?\d++\.\d*+(?:[eE][-+]?\d{1,5}+)?)(?![-\w$.:])", _needs_conversion
    ),
    "a DISubprogram without a type": Form("!DISubprogram", r"!DISubprogram(?=\()", _lacks_type),
    "a !dbg that is not a DILocation": Form(
        "!dbg", r",\s*+!dbg\s++!(?P<node>\d{1,10})", _is_no_location
    ),
    "a target feature without a sign": Form(
        '"target-features"', rf'"target-features"\s*+=\s*+(?P<form>{STRING})', _has_unsigned_feature
    ),
    "a required work-group size without a flat one": Form(
        "!reqd_work_group_size",
        r"!reqd_work_group_size\s++!(?P<node>\d{1,10})",
        _lacks_work_group_size,
        "AMDGPU",
    ),
}


def find_form(index: IRIndex, name: str, target: str | None) -> Iterator[Span]:
    """Each place where the IR has one of `FORMS`."""
    form, code = FORMS[name], index.code
    quotes = counted = 0
    for match in re.finditer(form.pattern, code) if form.target in (None, target) else ():
        quotes += code.count('"', counted, match.start())
        counted = match.start()
        if not quotes % 2 and form.applies(index, match):
            part = "form" if "form" in match.re.groupindex else 0
            yield Span(match[part], *match.span(part))


@lru_cache(maxsize=4)
def forms_at_risk(index: IRIndex, dialect: Dialect, target: str | None) -> dict[str, Span]:
    """The forms in the IR that an LLVM is not sure to read, each with its first place."""
    code = index.code
    # A constant expression's opcode is a common word in instructions, but not just before a `(`.
    tails = " ".join(
        [piece.rstrip()[-_LONGEST_OPCODE_WITH_FLAGS:] for piece in code.split("(")[:-1]]
    )
    likely = [
        name
        for hint, name, is_expression in _hints_against(dialect)
        if hint in (tails if is_expression else code)
    ]
    firsts = ((name, next(find_form(index, name, target), None)) for name in dict.fromkeys(likely))
    return {name: first for name, first in firsts if first}


@lru_cache(maxsize=32)
def _hints_against(dialect: Dialect) -> list[tuple[str, str, bool]]:
    """Each hint of a form that an LLVM may lack, with the form and whether it is an expression."""
    return [
        (hint, name, form.pattern.endswith(_OPERANDS))
        for name, form in FORMS.items()
        if not (dialect.is_certain(name) and dialect.has(name))
        for hint in form.hints.split()
    ]
