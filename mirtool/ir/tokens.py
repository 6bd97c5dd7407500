"""Just enough of LLVM IR's lexical rules to find names in it."""

import re
from collections.abc import Iterable

from mirtool.model.names import unquote

Name = str | int
"""A name as the model holds it, or the number of something unnamed."""

STRING = r'"[^"]*+"'
COMMENT = r";[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
WORD = r"[-\w$.\\]"
NAME = rf"(?:{WORD}++|{STRING})"

TOKEN = re.compile(rf"\s*+(?:{COMMENT}|([%@!#]?{NAME}:?|\S))")
OPENERS = frozenset("([{<")
CLOSERS = frozenset(")]}>")


def tokenize(text: str) -> list[str]:
    """The tokens, without comments. A name keeps its sigil and quotes, a label its colon."""
    return list(filter(None, TOKEN.findall(text.rstrip())))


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
            if token in OPENERS:
                inner = groups[len(outer)] = []
                depth = 1
            outer.append(token)
            continue
        if token in OPENERS:
            depth += 1
        elif token in CLOSERS:
            depth -= 1
        if depth:
            inner.append(token)
    return outer, groups


def name_of(spelling: str) -> Name:
    """What a name stands for, given its spelling without the sigil."""
    if spelling[:1] == '"':
        return unquote(spelling)
    return int(spelling) if spelling.isdecimal() and len(spelling) < 20 else spelling
