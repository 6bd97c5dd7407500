"""The one source of chance, so that a seed and Hypothesis can drive the same code."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Self, TypeVar

T = TypeVar("T")


class Dice:
    """Makes every choice from a whole number. Zero gives the plainest, so Hypothesis can shrink."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below
        """A number from 0 up to, and without, the one given."""

    @classmethod
    def seeded(cls, seed: int | str) -> Self:
        """Dice that give the same numbers on every machine and in every version of Python."""
        random = Random(seed).random
        return cls(lambda limit: int(random() * limit))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def one_in(self, odds: int) -> bool:
        return self.below(odds) == odds - 1

    def between(self, low: int, high: int) -> int:
        """A number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)
