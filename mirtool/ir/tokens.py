"""The lexical rules of LLVM IR: names, strings, comments and groups in brackets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirtool.lazy import regex
from mirtool.model.names import unquote

Name = str | int
"""A name as the model holds it, or the number of something unnamed."""

STRING = r'"[^"]*+"'
COMMENT = r";[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
WORD = r"[-A-Za-z0-9_$.\\]"
NAME = rf"(?:{WORD}++|{STRING})"

TOKEN = regex(rf"\s*+(?:{COMMENT}|([%@!#]?{NAME}:?|\S)|\Z)")
OPENERS = frozenset("([{<")
CLOSERS = frozenset(")]}>")

_STRING_OR_COMMENT = regex(rf"{STRING}|{COMMENT}")
_STRING_OR_BRACKET = regex(rf"{STRING}|{COMMENT}|[][(){{}}<>]")


class Span(NamedTuple):
    """A token outside all brackets. The span of an opening bracket covers its whole group."""

    token: str
    start: int
    end: int


def keyword(word: str) -> str:
    """A pattern for a keyword, which matches neither a label nor a part of a name."""
    # With a plain letter first, the regular expression engine skips ahead much faster.
    return rf"{word}(?<![-\w$.%@!#]{word})(?![-\w$.:])"


def tokenize(text: str) -> list[str]:
    """The tokens, without comments. A name keeps its sigil and quotes, a label its colon."""
    return list(filter(None, TOKEN.findall(text)))


def blank_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that every offset stays the same."""

    def blank(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == '"':
            return found
        return " " * len(found) if found[0] == ";" else re.sub(".", " ", found)

    return _STRING_OR_COMMENT.sub(blank, text) if ";" in text or "/*" in text else text


def group_end(text: str, start: int) -> int:
    """The offset after the bracket that closes the one at `start`, or the end of the text."""
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text, start):
        depth += (match[0] in OPENERS) - (match[0] in CLOSERS)
        if not depth:
            return match.end()
    return len(text)


def spans_from(text: str, start: int = 0) -> Iterator[Span]:
    """Lazily yield the tokens outside all brackets, from `start` on."""
    while start < len(text) and (match := TOKEN.match(text, start)):
        token = match[1]
        start = group_end(text, match.start(1)) if token in OPENERS else match.end()
        if token:
            yield Span(token, match.start(1), start)


def outer_spans(text: str) -> list[Span]:
    """All of the tokens outside brackets."""
    return list(spans_from(text))


def split_at_commas(text: str) -> list[Span]:
    """Split a list at its top-level commas. Each span's `token` is the item's whole text."""
    commas = [span.start for span in spans_from(text) if span.token == ","]
    bounds = zip([-1, *commas], [*commas, len(text)], strict=True)
    return [Span(text[comma + 1 : end], comma + 1, end) for comma, end in bounds]


def name_of(spelling: str) -> Name:
    """The name or number that a spelling, without its sigil, stands for."""
    if spelling[:1] == '"':
        return unquote(spelling)
    return int(spelling) if spelling.isdecimal() and len(spelling) < 20 else spelling
