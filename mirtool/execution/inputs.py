"""The inputs of one trial: a function's registers, its memory, and what its calls return.

The interpreter and the emulator get the same values, in whatever order they read them.
"""

import random
from copy import copy
from functools import cache
from typing import TYPE_CHECKING

from mirtool.semantics.samples import HEAP, Hints, RandomSample

if TYPE_CHECKING:
    from mirtool.execution.linking import Image

PAGE = 1 << 12
STACK = range(0x7000_0000, 0x7100_0000)
ENTRY_STACK = STACK.stop - (1 << 16)
"""Where the arguments that are passed on the stack begin."""
RETURN_ADDRESS = 0x0010_0000
_POOL_WORDS = 1 << 13


@cache
def _pool() -> bytes:
    """Random contents for memory: distinct pointers, small numbers and flags."""
    dice = random.Random(0)
    pointers = dice.sample(HEAP[::PAGE], _POOL_WORDS)
    makers = (
        lambda: dice.getrandbits(2) | dice.getrandbits(2) << 32,
        lambda: dice.getrandbits(64) & 0x0707_0707_0707_0707,
        lambda: dice.getrandbits(64),
    )
    words = [each if dice.random() < 0.7 else dice.choice(makers)() for each in pointers]
    return b"".join(word.to_bytes(8, "little") for word in words * 2)


class Inputs:
    """One trial's inputs."""

    def __init__(self, image: "Image", hints: Hints, seed: int, number: int) -> None:
        self.image = image
        self._sample = RandomSample(hints, seed, number, may_alias=False)
        self._salt = seed << 16 | number
        self._pages: dict[int, bytes] = {}

    def with_image(self, image: "Image") -> "Inputs":
        """The same inputs for another compilation."""
        other = copy(self)
        other.image, other._pages = image, {}
        return other

    def register(self, name: str, width: int) -> int:
        """What a whole register holds at the start, as `$x0`, or after a call, as `event1.$x0`."""
        return self._sample.input(name, width)

    def is_valid(self, address: int, for_store: bool = False) -> bool:
        """Whether a program could own the byte. A trial ends where the reference touches others."""
        if address in HEAP or address in STACK or address in self.image.externals:
            return True
        section = self.image.section_at(address)
        return section is not None and (section.is_writable or not for_store)

    def page(self, start: int) -> bytes:
        """The initial contents of a page."""
        if start not in self._pages:
            if self.image.section_at(start):
                contents = self.image.read(start, PAGE)
            else:
                contents = _pool()[hash((start, self._salt)) % _POOL_WORDS * 8 :][:PAGE]
            self._pages[start] = contents
        return self._pages[start]

    def byte(self, address: int) -> int:
        return self.page(address & -PAGE)[address % PAGE]
