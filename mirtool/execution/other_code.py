"""Taking one compilation of a function as the reference for another.

Machine code does not show which of its bits are undefined. So it is run twice, with other junk in
the registers and another stack, and only what both runs agree on is expected.
"""

from collections.abc import Iterator
from contextlib import suppress

from mirtool.execution.function import CompiledFunction
from mirtool.execution.inputs import Inputs
from mirtool.execution.trace import CallRegisters, Failure, Observation, Stuck, callee_name
from mirtool.interpreter.domain.evaluator import Bits
from mirtool.target import OpcodeFlag

_FUEL = 1000
_MAX_CALLS = 32


class OtherCode:
    """The run of the reference compilation in one trial."""

    def __init__(self, compiled: CompiledFunction, inputs: Inputs) -> None:
        self._compiled = compiled
        self._inputs = inputs.with_image(compiled.image)
        self.inputs_read: dict[str, int] = {}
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
        compiled, emulator = self._compiled, self._compiled.emulator
        compiled.start(self._inputs, variation, _FUEL)
        self.inputs_read = self._read(compiled.entry.defs)
        for event in range(1, _MAX_CALLS):
            try:
                callee = compiled.resume()
            except Failure:
                return
            site = self._site(callee, event)
            if site is None or emulator.has_wild_access:
                return
            registers = {name: Bits(value, 0) for name, value in self._read(site.uses).items()}
            stores = {address: Bits(byte, 0) for address, byte in emulator.stores().items()}
            keeps_convention = callee is None and not any(compiled.clobbered_callee_saved())
            yield Observation(callee, site, registers, stores, keeps_convention=keeps_convention)
            if site.preserved is None:
                return
            emulator.return_from_call(site)

    def _read(self, registers: frozenset[str]) -> dict[str, int]:
        values = {name: self._compiled.emulator.read(name) for name in sorted(registers)}
        return {name: value for name, value in values.items() if value is not None}

    def _site(self, callee: int | None, event: int) -> CallRegisters | None:
        """The registers common to all calls that may have this callee, or to all returns."""
        compiled, sites = self._compiled, []
        if callee is not None and (callee % 4 or not self._inputs.is_valid(callee)):
            return None
        for instruction in compiled.program.function.instructions():
            flags = compiled.program.flags(instruction.opcode)
            if not flags & OpcodeFlag.CALL:
                fits = callee is None and bool(flags & OpcodeFlag.RETURN)
            else:
                symbol = compiled.image.symbols.get(callee_name(instruction) or "")
                fits = callee is not None and (symbol is None or symbol.address == callee)
            if fits:
                sites.append(CallRegisters.of(instruction, compiled.registers.subtarget))
        if not sites:
            return None
        uses = frozenset.intersection(*(site.uses for site in sites))
        defs = frozenset.union(*(site.defs for site in sites))
        preserved = next((site.preserved for site in sites if site.preserved is not None), None)
        return CallRegisters(uses, defs, preserved, event)


def _agreed(a: Bits, b: Bits) -> Bits:
    return a if a == b else Bits(0, -1)
