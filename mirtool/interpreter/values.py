"""What registers and memory hold: bits, some of which may be poison."""

from collections.abc import Iterable
from typing import NamedTuple

from mirtool.interpreter.domain.terms import Term, concat, constant
from mirtool.model import LowLevelType


class Unsupported(Exception):
    """The function holds something that has no meaning yet. The message names it."""


class Word(NamedTuple):
    """A scalar, a lane of a vector, or several of them side by side."""

    bits: Term
    poison: Term
    """A mask of the same width, so that packing lanes into a scalar loses nothing."""

    @classmethod
    def of(cls, bits: Term, poison: Term | None = None) -> "Word":
        """A word that is poison as a whole where the truth value `poison` holds."""
        if poison is None:
            return cls(bits, constant(0, bits.width))
        return cls(bits, poison.resize(bits.width, signed=True))

    @classmethod
    def join(cls, words: Iterable["Word"]) -> "Word":
        """The words side by side, the lowest first."""
        bits, poison = zip(*words, strict=True)
        return cls(concat(bits), concat(poison))

    @property
    def width(self) -> int:
        return self.bits.width

    @property
    def is_poison(self) -> Term:
        """Whether any bit is poison."""
        return self.poison.ne(0)

    def slice(self, low: int, width: int) -> "Word":
        return Word(self.bits.slice(low, width), self.poison.slice(low, width))

    def split(self, width: int) -> list["Word"]:
        """The parts of that width, the lowest first."""
        return [self.slice(low, width) for low in range(0, self.width, width)]

    def splice(self, low: int, part: "Word") -> "Word":
        """This word with `part` in place of its bits from position `low`."""
        high = low + part.width
        below = [self.slice(0, low)] if low else []
        above = [self.slice(high, self.width - high)] if high < self.width else []
        return Word.join((*below, part, *above))

    def resize(self, width: int, signed: bool = False) -> "Word":
        return Word(self.bits.resize(width, signed), self.poison.resize(width, signed))

    def poisoned_if(self, condition: Term) -> "Word":
        if condition.value == 0:
            return self
        return Word(self.bits, self.poison | condition.resize(self.width, signed=True))


def select(condition: Term, then: Word, otherwise: Word) -> Word:
    return Word(*map(condition.choose, then, otherwise))


Value = list[Word]
"""The lanes of a register. A scalar has one."""


class Shape(NamedTuple):
    """How a register's bits are divided."""

    lanes: int
    width: int
    """The number of bits in a lane."""
    type: LowLevelType | None = None

    @property
    def size(self) -> int:
        return self.lanes * self.width
