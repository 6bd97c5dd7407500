"""What a function finds around it in one trial: its registers, its memory, and what calls return.

The interpreter and the emulator read the same surroundings, in whatever order they come to it.
"""

import random
from copy import copy
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from mirtool.execution.architectures import ARCHITECTURES, Architecture
from mirtool.semantics.machine.registers import Place, RegisterLayout
from mirtool.semantics.machine.values import Unsupported
from mirtool.semantics.samples import HEAP, Hints, RandomSample
from mirtool.target import Subtarget

if TYPE_CHECKING:
    from mirtool.execution.linking import Image

PAGE = 1 << 12
STACK = range(0x7000_0000, 0x7100_0000)
ENTRY_STACK = STACK.stop - (1 << 16)
"""Where the arguments that are passed on the stack begin."""
RETURN_ADDRESS = 0x0010_0000
_POOL_WORDS = 1 << 13


class Registers:
    """Where the registers that MIR names lie in the whole registers of the processor."""

    def __init__(self, architecture: Architecture, subtarget: Subtarget) -> None:
        self.architecture = architecture
        self.subtarget = subtarget
        self._layout = RegisterLayout(architecture.registers, subtarget)
        self.place = cache(self._place)
        self.clobbered = cache(self._clobbered)

    def _place(self, name: str) -> Place | None:
        """None for one that holds no data of the function's, such as the stack pointer."""
        try:
            place = self._layout.place(name)
        except Unsupported:
            return None
        return place if place.root in self.architecture.registers else None

    def _clobbered(self, preserved: frozenset[str]) -> list[str]:
        """The whole registers of which a call keeps no part."""
        known = self.subtarget.registers
        return [
            name
            for name in self.architecture.registers
            if name[1:] not in self.subtarget.maybe_reserved
            and not any(part in preserved for part in (name[1:], *known[name[1:]].subregs))
        ]


@lru_cache(maxsize=16)
def registers_of(subtarget: Subtarget) -> Registers:
    return Registers(ARCHITECTURES[subtarget.triple.arch], subtarget)


@cache
def _pool() -> bytes:
    """Words that pass for pointers, for small numbers and for flags. No two pointers are equal."""
    dice = random.Random(0)
    pointers = dice.sample(HEAP[::PAGE], _POOL_WORDS)
    makers = (
        lambda: dice.getrandbits(2) | dice.getrandbits(2) << 32,
        lambda: dice.getrandbits(64) & 0x0707_0707_0707_0707,
        lambda: dice.getrandbits(64),
    )
    words = [each if dice.random() < 0.7 else dice.choice(makers)() for each in pointers]
    return b"".join(word.to_bytes(8, "little") for word in words * 2)


class Surroundings:
    """One trial's inputs."""

    def __init__(self, image: "Image", hints: Hints, seed: int, number: int) -> None:
        self.image = image
        self._sample = RandomSample(hints, seed, number, may_alias=False)
        self._salt = seed << 16 | number
        self._pages: dict[int, bytes] = {}

    def with_image(self, image: "Image") -> "Surroundings":
        """The same inputs around other code."""
        other = copy(self)
        other.image, other._pages = image, {}
        return other

    def register(self, name: str, width: int) -> int:
        """What a whole register holds at the start, as `$x0`, or after a call, as `event1.$x0`."""
        return self._sample.input(name, width)

    def is_valid(self, address: int, for_store: bool = False) -> bool:
        """Whether a program could own the byte. A trial ends if the reference strays elsewhere."""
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
