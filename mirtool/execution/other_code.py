"""What one compilation of a function says that another must do.

Machine code does not show which of its bits are undefined. So it is run twice, with other junk in
the registers and another stack, and only what both runs agree on is expected.
"""

from collections.abc import Iterator
from contextlib import suppress

from mirtool.execution.subject import Subject
from mirtool.execution.surroundings import Surroundings
from mirtool.execution.trace import Failure, Observation, Site, Stuck, callee_name
from mirtool.semantics.domain.evaluator import Bits
from mirtool.target import OpcodeFlag

_FUEL = 1000
_MAX_CALLS = 32


class OtherCode:
    """The code of `subject` in one trial."""

    def __init__(self, subject: Subject, surroundings: Surroundings) -> None:
        self._subject = subject
        self._surroundings = surroundings.with_image(subject.image)
        self.inputs: dict[str, int] = {}
        """The registers that the function is given."""

    def observations(self) -> Iterator[Observation]:
        first: list[Observation] = []
        with suppress(Stuck):
            first += self._run(variation=1)
        second: list[Observation] = []
        try:
            second += self._run(variation=0)
        except Stuck:
            if not second:
                raise
        for a, b in zip(second, first, strict=False):
            if a.callee != b.callee or a.stores.keys() != b.stores.keys():
                return
            registers = {
                name: _agreed(bits, b.registers[name]) for name, bits in a.registers.items()
            }
            # Two addresses on the stack, or two pieces of junk, may have single bytes in common.
            unsure = {at >> 3 for at, bits in a.stores.items() if bits != b.stores[at]}
            stores = {
                at: Bits(0, 0xFF) if at >> 3 in unsure else bits for at, bits in a.stores.items()
            }
            yield a._replace(registers=registers, stores=stores)

    def _run(self, variation: int) -> Iterator[Observation]:
        subject, emulator = self._subject, self._subject.emulator
        subject.start(self._surroundings, variation, _FUEL)
        self.inputs = self._read(subject.entry.defs)
        for event in range(1, _MAX_CALLS):
            try:
                callee = subject.proceed()
            except Failure:
                return
            site = self._site(callee, event)
            if site is None or emulator.strayed:
                return
            registers = {name: Bits(value, 0) for name, value in self._read(site.uses).items()}
            stores = {address: Bits(byte, 0) for address, byte in emulator.stores().items()}
            keeps_convention = callee is None and not any(subject.broken_promises())
            yield Observation(callee, site, registers, stores, keeps_convention=keeps_convention)
            if site.preserved is None:
                return
            emulator.come_back(site)

    def _read(self, registers: frozenset[str]) -> dict[str, int]:
        values = {name: self._subject.emulator.read(name) for name in sorted(registers)}
        return {name: value for name, value in values.items() if value is not None}

    def _site(self, callee: int | None, event: int) -> Site | None:
        """What is common to the calls that could have gone there, or to the returns."""
        subject, sites = self._subject, []
        if callee is not None and (callee % 4 or not self._surroundings.is_valid(callee)):
            return None
        for instruction in subject.program.function.instructions():
            flags = subject.program.flags(instruction.opcode)
            if not flags & OpcodeFlag.CALL:
                fits = callee is None and bool(flags & OpcodeFlag.RETURN)
            else:
                symbol = subject.image.symbols.get(callee_name(instruction) or "")
                fits = callee is not None and (symbol is None or symbol.address == callee)
            if fits:
                sites.append(Site.of(instruction, subject.registers.subtarget))
        if not sites:
            return None
        uses = frozenset.intersection(*(site.uses for site in sites))
        defs = frozenset.union(*(site.defs for site in sites))
        preserved = next((site.preserved for site in sites if site.preserved is not None), None)
        return Site(uses, defs, preserved, event)


def _agreed(a: Bits, b: Bits) -> Bits:
    return a if a == b else Bits(0, -1)
