"""The shortest IR that can stand for a function or a variable."""

from itertools import pairwise, takewhile

from mirtool.ir.attributes import ONLY_ON_DEFINITIONS
from mirtool.ir.function import outline
from mirtool.ir.text import without
from mirtool.ir.tokens import Span, outer_spans, spans_from

_LOCAL = {"private", "internal"}
_LINKAGES = _LOCAL | {
    *("available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common"),
    *("appending", "external"),
}


def _name_index(spans: list[Span]) -> int:
    return next((index for index, span in enumerate(spans) if span.token[0] == "@"), len(spans))


def _header_end(spans: list[Span]) -> int:
    """Where a function's attributes end."""
    for index in range(_name_index(spans), len(spans)):
        token = spans[index].token
        if token in ONLY_ON_DEFINITIONS or token[0] in "!{":
            return index
    return len(spans)


def _external(text: str, spans: list[Span]) -> str:
    """The text of those spans without the linkage. A local symbol becomes `dso_local`."""
    words = (
        "dso_local" if span.token in _LOCAL else text[span.start : span.end]
        for span in spans
        if span.token in _LOCAL or span.token not in _LINKAGES
    )
    joined = " ".join(words).replace("dso_local dso_local", "dso_local")
    return joined.replace(" (", "(").replace(" *", "*")


def _comdat(spans: list[Span]) -> list[Span]:
    """The spans of a header's `comdat` or `comdat($name)`."""
    return [
        span
        for before, span in pairwise(spans)
        if span.token == "comdat" or (before.token == "comdat" and span.token == "(")
    ]


def available_externally(text: str) -> str:
    """A definition or an alias made `available_externally`, which rules out a comdat."""
    end = outline(text).body_start
    spans = list(takewhile(lambda span: span.start < end, spans_from(text)))
    text = without(text, _comdat(spans))
    lead, linkage, following = spans[:3] if spans[0].token == "define" else spans[1:4]
    rest = text[following.start if linkage.token in _LINKAGES else linkage.start :]
    is_local = linkage.token in _LOCAL and following.token != "dso_local"
    return f"{text[: lead.end]} available_externally {'dso_local ' * is_local}{rest}"


def declaration(definition: str) -> str:
    """The declaration that goes with a function's definition."""
    spans = outer_spans(definition)
    name, end = _name_index(spans), _header_end(spans)
    if name >= end:
        return definition
    rest = without(definition[: spans[end - 1].end], _comdat(spans[name:end]))[spans[name].start :]
    return f"declare {_external(definition, spans[1:name])} {rest}"


def stub(definition: str, returns_void: bool) -> str:
    """The definition with a body of one instruction."""
    parts = outline(definition)
    if parts.body_start == parts.body_end:
        return definition
    return f"{definition[: parts.body_start]}{{ {'ret void' if returns_void else 'unreachable'} }}"


def without_signature(function: str, calling_convention: str) -> str:
    """A stub or a declaration that takes and returns nothing."""
    spans = outer_spans(function)
    name = _name_index(spans)
    if name + 1 >= len(spans):
        return function
    kept = _LINKAGES | {"extern_weak", "dso_local", "hidden", "protected", "dllimport"}
    words = [spans[0].token, *(span.token for span in spans[:name] if span.token in kept)]
    words += [calling_convention] * (calling_convention != "ccc")
    unnamed = [span for span in spans[name:] if span.token == "local_unnamed_addr"]
    rest = without(function, unnamed)[spans[name + 1].end :]
    return f"{' '.join(words)} void {spans[name].token}(){rest}"


def external_variable(variable: str) -> str:
    """A global variable without its initializer. An alias stays as it is."""
    spans = outer_spans(variable)
    tokens = [span.token for span in spans]
    keyword = next((i for i, token in enumerate(tokens) if token in ("global", "constant")), None)
    if keyword is None or {"external", "extern_weak"} & set(tokens[:keyword]):
        return variable
    end = keyword + 2
    while end < len(tokens) and tokens[end] in ("*", "addrspace", "("):
        end += 1
    kept = [span for span in spans[2:end] if not span.token.endswith("unnamed_addr")]
    alignment = tokens[tokens.index("align") :][:2] if "align" in tokens else []
    rest = f", {' '.join(alignment)}" if alignment else ""
    return f"{tokens[0]} = external {_external(variable, kept)}{rest}"
