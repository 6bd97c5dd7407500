"""Text that remembers where in the test each of its characters stands."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Self

Position = tuple[int, int]
"""A line and a column, both counted from 1."""

_LINE = 2**32


class LitWord:
    """Part of a RUN line. Quotes, continuations and `DEFINE` can scatter it over the file."""

    __slots__ = ("_positions", "text")

    def __init__(self, text: str, positions: Sequence[int] = ()) -> None:
        self.text = text
        self._positions = positions
        """The position of each character; empty if the text comes from no file.

        Line and column are packed into one number, so that contiguous text needs only a `range`.
        """

    def __repr__(self) -> str:
        return f"LitWord({self.text!r})"

    @classmethod
    def at(cls, text: str, line: int, column: int) -> Self:
        """Contiguous text that starts at a line and column."""
        start = line * _LINE + column
        return cls(text, range(start, start + len(text)))

    @classmethod
    def join(cls, words: Iterable["LitWord"]) -> Self:
        words = list(words)
        positions = chain.from_iterable(word._positions for word in words)
        return cls("".join(word.text for word in words), tuple(positions))

    def __getitem__(self, part: slice) -> "LitWord":
        return LitWord(self.text[part], self._positions[part])

    @property
    def start(self) -> Position | None:
        """Where the first character stands."""
        return divmod(self._positions[0], _LINE) if self._positions else None

    @property
    def place(self) -> Position | None:
        """The start position if the word is contiguous, and so can be replaced; else None."""
        is_whole = all(after == before + 1 for before, after in pairwise(self._positions))
        return self.start if is_whole else None

    def respelled(self, text: str) -> "LitWord":
        """A word with other text, all of which has the position of this word's first character."""
        return LitWord(text, [*self._positions[:1]] * len(text))

    def strip(self) -> "LitWord":
        start = len(self.text) - len(self.text.lstrip())
        return self[start : len(self.text.rstrip())]

    def split(self, separator: str) -> Iterator["LitWord"]:
        start = 0
        for part in self.text.split(separator):
            yield self[start : start + len(part)]
            start += len(part) + len(separator)

    def replace(self, old: str, new: "LitWord") -> "LitWord":
        if old not in self.text:
            return self
        first, *others = self.split(old)
        return LitWord.join((first, *chain.from_iterable((new, other) for other in others)))
