"""Text that remembers where in the test each of its characters stands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Self

Position = tuple[int, int]
"""A line and a column, both counted from 1."""


def plain_text(text: str) -> str:
    """A file's text without a byte order mark, and with every line ending in a line feed."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@dataclass(frozen=True, slots=True)
class Word:
    """Part of a RUN line. Quotes, continuations and `DEFINE` can scatter it over the file."""

    text: str
    positions: tuple[Position, ...] = field(default=(), repr=False, compare=False)
    """One for each character, or none at all if the text comes from no file."""

    @classmethod
    def at(cls, text: str, line: int, column: int) -> Self:
        """Text that stands in one piece, from that line and column on."""
        return cls(text, tuple(zip(repeat(line), range(column, column + len(text)))))

    @classmethod
    def join(cls, words: Iterable["Word"]) -> Self:
        words = list(words)
        positions = chain.from_iterable(word.positions for word in words)
        return cls("".join(word.text for word in words), tuple(positions))

    def __getitem__(self, part: slice) -> "Word":
        return Word(self.text[part], self.positions[part])

    @property
    def start(self) -> Position | None:
        """Where the first character stands."""
        return self.positions[0] if self.positions else None

    @property
    def place(self) -> Position | None:
        """Where it starts, provided that it stands there in one piece and so can be replaced."""
        start = self.start
        return start if start and self.positions == Word.at(self.text, *start).positions else None

    def respelled(self, text: str) -> "Word":
        """Other text, all of which is attributed to this word's first character."""
        return Word(text, self.positions[:1] * len(text))

    def strip(self) -> "Word":
        start = len(self.text) - len(self.text.lstrip())
        return self[start : len(self.text.rstrip())]

    def split(self, separator: str) -> Iterator["Word"]:
        start = 0
        for part in self.text.split(separator):
            yield self[start : start + len(part)]
            start += len(part) + len(separator)

    def replace(self, old: str, new: "Word") -> "Word":
        if old not in self.text:
            return self
        first, *others = self.split(old)
        return Word.join((first, *chain.from_iterable((new, other) for other in others)))
