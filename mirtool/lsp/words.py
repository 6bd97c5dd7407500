"""Telling what kind of name a word is from what precedes it, even in a half-written line."""

import re
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from mirtool.edit.renaming import NUMBERED_KINDS
from mirtool.model.body import INSTRUCTION_FLAGS
from mirtool.syntax import tokenize
from mirtool.syntax.parse_operands import starts_register
from mirtool.syntax.tokens import is_comment, is_word


class NameKind(StrEnum):
    """What kind of thing a word names. The values are the lists of `mirtool target list`."""

    OPCODE = "opcodes"
    REGISTER = "registers"
    CLASS = "classes"
    """A register class or a register bank."""
    SUBREGISTER = "subregs"
    INTRINSIC = "intrinsics"
    TARGET_FLAG = "flags"
    OPERAND = "masks"
    """A bare word among the operands: a register mask, or a register's flag."""
    INTEGER_PREDICATE = "intpred"
    FLOAT_PREDICATE = "floatpred"
    LOCAL = "local"
    """A virtual register, a block, or an entry of the header's tables."""


class NameAtCursor(NamedTuple):
    """A word without its sigil, such as `x0` for `$x0`. Only a local name keeps its `%`."""

    role: NameKind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


_PUNCTUATION = frozenset(",:=(){}")
_SIGILS = {"$": NameKind.REGISTER, "%subreg.": NameKind.SUBREGISTER, ".": NameKind.SUBREGISTER}
_IN_PARENTHESES = {
    "intrinsic": NameKind.INTRINSIC,
    "target-flags": NameKind.TARGET_FLAG,
    "intpred": NameKind.INTEGER_PREDICATE,
    "floatpred": NameKind.FLOAT_PREDICATE,
}
_HALF_A_REFERENCE = re.compile(rf"%(?:{NUMBERED_KINDS})\.\Z")
_HEADER_WORD = re.compile(
    r"""\bclass:[ \t]+['"]?(?P<classes>\w*) | \$(?P<registers>\w*) | (?P<local>%[-\w.]*)""",
    re.VERBOSE,
)


def word_in_body(line: str, offset: int) -> NameAtCursor | None:
    """The word that holds `offset` or ends there; an empty one where a word could start."""
    tokens = [token for token in tokenize(line) if token.start <= offset]
    if tokens and tokens[-1].start == offset and not _is_name(tokens[-1].text):
        tokens.pop()
    text, start = "", offset
    if tokens and tokens[-1].end >= offset and tokens[-1].text not in _PUNCTUATION:
        text, start = tokens.pop()
        if not _is_name(text):
            return None
    if text == "." and (half := _HALF_A_REFERENCE.search(line, 0, start + 1)):
        return NameAtCursor(NameKind.LOCAL, half[0], half.start())
    if text.startswith("bb."):
        return None
    for sigil, known in _SIGILS.items():
        if text.startswith(sigil):
            return NameAtCursor(known, text.removeprefix(sigil), start + len(sigil))
    if text.startswith("%"):
        return NameAtCursor(NameKind.LOCAL, text, start)
    role = _role_after([token.text for token in tokens if not is_comment(token.text)])
    if text.startswith("@"):
        return NameAtCursor(role, text[1:], start + 1) if role is NameKind.INTRINSIC else None
    return NameAtCursor(role, text, start) if role and role is not NameKind.INTRINSIC else None


def word_in_header(line: str, offset: int) -> NameAtCursor | None:
    """The word at `offset` in a header, where only classes, registers and references count."""
    for match in _HEADER_WORD.finditer(line.partition("#")[0]):
        role = NameKind(str(match.lastgroup))
        if match.start(role) - (role is NameKind.REGISTER) <= offset <= match.end():
            return NameAtCursor(role, match[role], match.start(role))
    return None


def _is_name(token: str) -> bool:
    return is_word(token) or token[0] in "%$@."


def _role_after(tokens: list[str]) -> NameKind | None:
    if "::" in tokens or (tokens and tokens[0].startswith(("bb.", "successors", "liveins"))):
        return None
    opened: list[str] = []  # The keyword before each parenthesis that is still open.
    has_opcode = False
    for previous, token in pairwise(["", *tokens]):
        if token == "(":
            opened.append(previous)
        elif token == ")":
            del opened[-1:]
        elif token in ("{", "}"):
            has_opcode = False
        elif is_word(token) and not opened and previous != ":":
            has_opcode |= not (starts_register(token) or token in INSTRUCTION_FLAGS)
    if opened:
        return _IN_PARENTHESES.get(opened[-1])
    if tokens[-1:] == [":"]:
        return NameKind.CLASS
    return NameKind.OPERAND if has_opcode else NameKind.OPCODE
