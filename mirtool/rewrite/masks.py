"""Masking the parts of a line that are not MIR, so that a search for a name cannot match there.

Those parts are strings, comments, and the variables and regular expressions of a CHECK line. A mask
is as long as its line, so what is found in the mask can be replaced at the same place in the line.
"""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from mirtool.lit.file_checks import CheckLine, Piece

HIDDEN = "\x00"
"""This stands for the characters of a string or a comment."""
PART = "\x01"
"""This stands for a piece of a pattern that matches within one operand, such as `[[R]]`."""
GAP = "\x02"
"""This stands for a piece that matches only spaces, or the start or the end of the line."""
WILDCARD = "\x03"
"""This stands for a piece that can match several operands, such as `{{.*}}`."""

_STRING_OR_COMMENT = re.compile(r'"[^"]*"|`[^`]*`|/\*.*?(?:\*/|$)|;.*')
_ONLY_SPACE = re.compile(r"\^?(?:(?: |\\s|\[[ \\t]+\]|\[\[:(?:space|blank):\]\])[*+?]?)*\$?")
_SEVERAL_OPERANDS = ("%0, %1", "$r0, 0", "0, 0", ", 0", "0, ")
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_MOST_REPETITIONS = 4


def mask_code(line: str) -> str:
    """The mask of a line of a body. A `;` comment becomes spaces."""
    return _STRING_OR_COMMENT.sub(
        lambda found: (" " if found[0][0] == ";" else HIDDEN) * len(found[0]), line
    )


def mask_pattern(pattern: str) -> str:
    """The mask of a CHECK line's pattern."""
    return mask_code("".join(map(_masked, _pieces(pattern))))


def _pieces(pattern: str) -> Iterator[Piece]:
    return CheckLine(0, 0, "", "", pattern, pattern_column=0).pieces()


def _masked(piece: Piece) -> str:
    if piece.kind == "text":
        return piece.text
    source = regex_source(piece)
    if source is not None and _ONLY_SPACE.fullmatch(source):
        return GAP * len(piece.text)
    has_comma = source is not None and "," in re.sub(r"\[.*?\]|\{.*?\}", "", source)
    is_wide = has_comma or any(can_match(piece, sample) for sample in _SEVERAL_OPERANDS)
    return (WILDCARD if is_wide else PART) * len(piece.text)


def regex_source(piece: Piece) -> str | None:
    """The regular expression in `{{...}}` or `[[NAME:...]]`; None for the use of a variable."""
    inside = piece.text[2:-2]
    if piece.kind == "regex":
        return inside
    if inside.startswith(("#", "@")):
        return "[0-9]+"
    return inside.partition(":")[2] if ":" in inside else None


def can_match(piece: Piece, text: str) -> bool:
    """Whether a piece's regular expression is known to match the whole of a short text."""
    source = regex_source(piece)
    compiled = None if source is None else compile_posix(source)
    return compiled is not None and compiled.fullmatch(text) is not None


@lru_cache(maxsize=1024)
def compile_posix(source: str) -> re.Pattern[str] | None:
    """Compile a POSIX regular expression of FileCheck's, or give None if it is unsafe or invalid.

    Nested or numerous repetitions are unsafe, since Python could take exponential time on them.
    """
    source = re.sub(r"\[:(\w+):\]", lambda name: _POSIX_CLASSES.get(name[1], ""), source)
    bare = re.sub(r"\\.|\[\^?\]?[^\]]*\]", "x", source)
    if re.search(r"\)[*+{]", bare) or len(re.findall(r"[*+?{]", bare)) > _MOST_REPETITIONS:
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return re.compile(source)
        except (re.error, OverflowError, RecursionError):
            return None


def open_words(pattern: str) -> Iterator[list[Piece]]:
    """The open words of a pattern: those that hold a regular expression, as `ADD{{[WX]}}rr` does.

    Each is given as its pieces, whose columns count from 0.
    """
    word: list[Piece] = []
    for piece in (*_pieces(pattern), Piece("text", " ", len(pattern))):
        if piece.kind != "text" and _masked(piece)[0] == PART:
            word.append(piece)
            continue
        text = piece.text if piece.kind == "text" else " "
        for part in re.finditer(r"(\$?\w+|\$)|[^\w$]+", text):
            if part[1]:
                word.append(Piece("text", part[1], piece.column + part.start()))
                continue
            if any(each.kind != "text" for each in word):
                yield word
            word = []


def word_regex(word: list[Piece]) -> re.Pattern[str] | None:
    """A regular expression for an open word. The use of a variable matches any part of a name."""
    if all(piece.kind == "variable" and regex_source(piece) is None for piece in word):
        return None
    sources = (
        re.escape(piece.text) if piece.kind == "text" else f"({regex_source(piece) or '[^ ]+'})"
        for piece in word
    )
    return compile_posix("".join(sources))
