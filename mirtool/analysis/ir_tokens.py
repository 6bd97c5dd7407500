"""Just enough of LLVM IR's lexical rules to find names in it."""

import re
from collections.abc import Iterable

Name = str | int
"""A name as the model holds it, or the number of something unnamed."""

STRING = r'"[^"]*+"'
COMMENT = r";[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
WORD = r"[-\w$.\\]"
NAME = rf"(?:{WORD}++|{STRING})"

_TOKEN = re.compile(rf"\s*+(?:{COMMENT}|([%@!#]?{NAME}:?|\S))")
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_UNPRINTABLE = re.compile(rb"[^ !#-~]|\\")
_OPENERS = frozenset("([{<")
_CLOSERS = frozenset(")]}>")


def tokenize(text: str) -> list[str]:
    """The tokens, without comments. A name keeps its sigil and quotes, a label its colon."""
    return list(filter(None, _TOKEN.findall(text.rstrip())))


def outermost(tokens: Iterable[str]) -> tuple[list[str], dict[int, list[str]]]:
    """The tokens outside all brackets, where an opening bracket stands for its whole group.

    With them come the tokens inside each group, by the index of its bracket.
    """
    outer: list[str] = []
    groups: dict[int, list[str]] = {}
    inner: list[str] = []
    depth = 0
    for token in tokens:
        if not depth:
            if token in _OPENERS:
                inner = groups[len(outer)] = []
                depth = 1
            outer.append(token)
            continue
        if token in _OPENERS:
            depth += 1
        elif token in _CLOSERS:
            depth -= 1
        if depth:
            inner.append(token)
    return outer, groups


def name_of(spelling: str) -> Name:
    """What a name stands for, given its spelling without the sigil."""
    if spelling[:1] == '"':
        return _escape(_ESCAPE.sub(_unescape_one, _encode(spelling[1:-1])))
    return int(spelling) if spelling.isdecimal() and len(spelling) < 20 else spelling


def held_name(text: str) -> str:
    """A name from the YAML header, such as a function's, as an operand would hold it."""
    return _escape(_encode(text))


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _unescape_one(match: re.Match[bytes]) -> bytes:
    return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])


def _escape(name: bytes) -> str:
    return _UNPRINTABLE.sub(
        lambda match: b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0], name
    ).decode()
