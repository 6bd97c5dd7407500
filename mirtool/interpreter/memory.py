"""Byte-addressed memory, as the bytes that were stored over some earlier contents."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from mirtool.interpreter.domain.terms import Term, base_and_offset
from mirtool.interpreter.values import Word, select
from mirtool.model import Instruction


class Stored(NamedTuple):
    """One byte that an instruction has stored."""

    address: Term
    byte: Word
    writer: Instruction


class Memory:
    """The stores since some point. `earlier` gives the byte that an address held at that point.

    Addresses of different widths are in different memories.
    """

    def __init__(
        self, earlier: Callable[[Term], Word], may_alias: Callable[[Term | None, Term | None], bool]
    ) -> None:
        self._earlier = earlier
        self._may_alias = may_alias
        self._runs: defaultdict[int, list[tuple[Term | None, dict[int, Stored]]]] = defaultdict(
            list
        )
        """For each width, the consecutive stores that share a base, by their offsets from it."""

    def write(self, stored: Stored) -> None:
        base, offset = base_and_offset(stored.address)
        runs = self._runs[stored.address.width]
        if not runs or runs[-1][0] is not base:
            runs.append((base, {}))
        runs[-1][1][offset] = stored

    def read(self, address: Term) -> Word:
        base, offset = base_and_offset(address)
        later: list[Stored] = []
        for other_base, run in reversed(self._runs.get(address.width, ())):
            if other_base is not base:
                later += run.values() if self._may_alias(base, other_base) else ()
            elif offset in run:
                byte = run[offset].byte
                break
        else:
            byte = self._earlier(address)
        for stored in reversed(later):
            byte = select(address.eq(stored.address), stored.byte, byte)
        return byte

    def stores(self) -> Iterator[Stored]:
        """The bytes that were stored. Of two at one address, the older comes first."""
        for _, run in chain.from_iterable(self._runs.values()):
            yield from run.values()
