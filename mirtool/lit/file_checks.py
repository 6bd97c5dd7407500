"""Calls of FileCheck, and the CHECK lines that they read."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mirtool.files import plain_text
from mirtool.lazy import regex
from mirtool.lit.commands import Command, Pipeline
from mirtool.lit.words import LitWord
from mirtool.records import dataclass

SUFFIXES = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY", "COUNT")

_ANY_PREFIX = r"[A-Z][\w-]*?"
_AFTER_PREFIX = rf"(?:-({'|'.join(SUFFIXES[:-1])}|COUNT-\d+))?(\{{ *LITERAL *\}})?:[ \t]*"
_NOT_CHECKS = frozenset(
    ("COM", "RUN", "DEFINE", "REDEFINE", "XFAIL", "REQUIRES", "UNSUPPORTED", "UTC_ARGS", "NOTE")
)
_PIECE = regex(r"\{\{.*?(?:\}\}+|$)|\[\[(?!\[)(?:\\.|\[[^\]]{0,200}\]|[^\[\]\\])*\]\]")


@dataclass(frozen=True, slots=True)
class FileCheckRun:
    """A call of FileCheck, which is the command at `index` in its pipeline."""

    line: int
    pipeline: Pipeline
    index: int

    @property
    def command(self) -> Command:
        return self.pipeline[self.index]

    @property
    def reads_test(self) -> bool:
        """Whether its CHECK lines are those of the test's own file."""
        return "%s" in self.command.arguments

    @property
    def prefix_words(self) -> list[LitWord]:
        """The prefixes that its options name, with their positions."""
        lists = self.command.value_words("check-prefix", "check-prefixes")
        return [prefix for listed in lists for prefix in listed.split(",") if prefix.text]

    @property
    def prefixes(self) -> tuple[str, ...]:
        """Its prefixes, in the order in which they are written."""
        return tuple(dict.fromkeys(word.text for word in self.prefix_words)) or ("CHECK",)

    @property
    def allows_unused_prefixes(self) -> bool:
        allowed = [word for word in self.command.arguments if "-allow-unused-prefixes" in word]
        return bool(allowed) and not allowed[-1].endswith(("=false", "=0"))


class Piece(NamedTuple):
    """Part of a pattern: fixed text, a `{{regex}}`, or a `[[variable]]`, with its brackets."""

    kind: Literal["text", "regex", "variable"]
    text: str
    column: int


class CheckLine(NamedTuple):
    """One directive for FileCheck. Lines and columns count from 1."""

    line: int
    column: int
    """Where the prefix starts."""
    prefix: str
    suffix: str
    """Such as "NEXT" or "COUNT-2"; empty for a plain directive."""
    pattern: str
    pattern_column: int
    is_literal: bool = False
    """Whether `{LITERAL}` turns regular expressions and variables off."""

    def pieces(self) -> Iterator[Piece]:
        """The pattern, split so that the pieces add up to it."""
        done, column = 0, self.pattern_column
        for found in () if self.is_literal else _PIECE.finditer(self.pattern):
            if found.start() > done:
                yield Piece("text", self.pattern[done : found.start()], column + done)
            yield Piece(
                "regex" if found[0][0] == "{" else "variable", found[0], column + found.start()
            )
            done = found.end()
        if done < len(self.pattern):
            yield Piece("text", self.pattern[done:], column + done)


def read_check_lines(text: str, prefixes: Iterable[str] | None = None) -> Iterator[CheckLine]:
    """The lines that FileCheck would read with these prefixes. `COM:` and `RUN:` lines are skipped.

    With no prefixes, yield every comment that starts like a directive, whether or not a RUN line
    uses its prefix.
    """
    if prefixes is None:
        start = rf"^[ \t]*(?:[;#]+|//)[ \t]*({_ANY_PREFIX})"
    else:
        names = sorted({*prefixes, "COM", "RUN"}, key=len, reverse=True)
        start = rf"(?<![\w-])({'|'.join(map(re.escape, names))})"
    text = plain_text(text)
    line, counted = 1, 0
    for found in re.finditer(rf"{start}{_AFTER_PREFIX}(.*)", text, re.MULTILINE):
        prefix, suffix, literal, pattern = found.groups("")
        if prefix in _NOT_CHECKS:
            continue
        line += text.count("\n", counted, found.start())
        counted = found.start()
        margin = text.rfind("\n", 0, counted)
        column, pattern_column = found.start(1) - margin, found.start(4) - margin
        yield CheckLine(
            line, column, prefix, suffix, pattern.rstrip(), pattern_column, bool(literal)
        )
