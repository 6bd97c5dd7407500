"""The attributes of a function, which stand in its header or in a group such as `#0`."""

from collections.abc import Iterable

from mirtool.ir.tokens import Span, outer_spans, spans_from

ONLY_ON_DEFINITIONS = frozenset(("prefix", "prologue", "personality"))
"""The words of a header that come after all attributes, and take a constant."""
_TAKES_A_VALUE = frozenset(("section", "partition", "gc", "align"))
_NOT_ATTRIBUTES = _TAKES_A_VALUE | {"unnamed_addr", "local_unnamed_addr", "addrspace", "comdat"}


def header_attributes(text: str, start: int) -> list[Span]:
    """The attributes of a function whose list of arguments ends at `start`.

    The token of each is its name without quotes, and its span covers its value too. A reference to
    a group, `#0`, counts as an attribute.
    """
    return _joined(spans_from(text, start))


def group_attributes(text: str) -> list[Span]:
    """The attributes of `attributes #0 = { ... }`, in the same form."""
    group = outer_spans(text)[-1]
    return _joined(spans_from(text[: group.end - 1], group.start + 1)) if group.token == "{" else []


def attribute_value(text: str, attribute: Span) -> str:
    """What follows an attribute's name after `=` or in parentheses, without quotes."""
    last = outer_spans(text[attribute.start : attribute.end])[-1]
    value = text[attribute.start + last.start : attribute.end]
    if last.token == "(":
        return "".join(value[1:-1].split())
    return value.strip('"') if last.start else ""


def _joined(spans: Iterable[Span]) -> list[Span]:
    found: list[Span] = []
    before = ""
    for span in spans:
        if span.token in ONLY_ON_DEFINITIONS or span.token[0] in "!{":
            break
        if found and (span.token in ("(", "=") or before == "=" or before in _TAKES_A_VALUE):
            found[-1] = found[-1]._replace(end=span.end)
        else:
            found.append(span)
        before = span.token
    attributes = (span for span in found if span.token not in _NOT_ATTRIBUTES)
    return [span._replace(token=span.token.strip('"')) for span in attributes]
