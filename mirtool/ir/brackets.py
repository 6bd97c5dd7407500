"""Finding a bracket or a quote that is not closed, or not opened."""

import re

from mirtool.ir.faults import Fault, FaultKind
from mirtool.ir.tokens import STRING
from mirtool.lazy import regex

_CLOSER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_OPENER = {closer: opener for opener, closer in _CLOSER.items()}
_MARK = regex(rf'{STRING}|[][(){{}}<>"]')
_STRING = regex(STRING)
_OTHER_BYTES = bytes(set(range(256)) - set(b'()[]{}<>"'))
_USUAL_DEPTH = 8


def bracket_fault(code: str) -> Fault | None:
    """The first unmatched bracket or quote in IR whose comments have been blanked."""
    if _is_surely_balanced(code):
        return None
    opened: list[re.Match[str]] = []
    for mark in _MARK.finditer(code):
        found = mark[0]
        if found == '"':
            return _unclosed_string(code, mark.start())
        if found in _CLOSER:
            opened.append(mark)
        elif found in _OPENER:
            if opened and opened[-1][0] == _OPENER[found]:
                opened.pop()
            elif any(each[0] == _OPENER[found] for each in opened):
                break
            else:
                message = f"this '{found}' closes no '{_OPENER[found]}'"
                return Fault(FaultKind.BRACKET, message, mark.start(), found)
    if not opened:
        return None
    last = opened[-1]
    message = f"no '{_CLOSER[last[0]]}' closes this '{last[0]}'"
    return Fault(FaultKind.BRACKET, message, last.start(), last[0])


def _is_surely_balanced(code: str) -> bool:
    """Cancel adjacent pairs of brackets, which is many times quicker than a walk with a stack."""
    marks = _STRING.sub("", code).encode(errors="replace").translate(None, _OTHER_BYTES)
    for _ in range(_USUAL_DEPTH):
        if not marks:
            return True
        marks = marks.replace(b"<>", b"").replace(b"[]", b"").replace(b"()", b"")
        marks = marks.replace(b"{}", b"")
    return not marks


def _unclosed_string(code: str, last_quote: int) -> Fault:
    """A missing quote turns all later strings inside out, so blame the first to span lines."""
    spanning = (each.start() for each in _STRING.finditer(code) if "\n" in each[0])
    return Fault(FaultKind.BRACKET, "no quote closes this string", next(spanning, last_quote), '"')
