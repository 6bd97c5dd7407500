"""One function in the emulator Unicorn, which stops whenever control leaves the function."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from mirtool.execution.inputs import (
    ENTRY_STACK,
    PAGE,
    RETURN_ADDRESS,
    STACK,
    Inputs,
)
from mirtool.execution.processors import RegisterMap
from mirtool.execution.trace import CallRegisters, Failure, Stuck
from mirtool.interpreter.domain.primitives import ones

uc: Any = import_module("unicorn")  # Its own annotations do not match it.

_MAX_PAGES = 256
_MAX_ADDRESS = 1 << 40
_CODE_CACHE = 1 << 22
"""Unicorn would reserve a gigabyte."""
_STACK_SHIFT = 0x55 * PAGE
_JUNK = 0xDEAD_BEEF_F00D_CAFE_0BAD_C0DE_FEED_FACE


class Emulator:
    """A processor that holds one function. Other memory is mapped as it is touched."""

    def __init__(self, registers: RegisterMap, function: range, is_recursive: bool) -> None:
        self._registers = registers
        self._processor = processor = registers.processor
        self._function = function
        self._is_recursive = is_recursive
        family = processor.family
        self._names = import_module(f"unicorn.{family.lower()}_const")
        mode = getattr(uc, f"UC_MODE_{processor.mode}")
        self._cpu = uc.Uc(getattr(uc, f"UC_ARCH_{family}"), mode)
        if processor.model:
            self._cpu.ctl_set_cpu_model(getattr(self._names, f"UC_CPU_{family}_{processor.model}"))
        self._cpu.ctl_set_tcg_buffer_size(_CODE_CACHE)
        for name, value in processor.controls.items():
            self._set(name, value)
        self._cpu.hook_add(uc.UC_HOOK_BLOCK, self._on_block)
        self._cpu.hook_add(uc.UC_HOOK_MEM_INVALID, self._on_missing_page)
        self._cpu.hook_add(uc.UC_HOOK_MEM_WRITE, self._on_store, begin=0, end=STACK.start - 1)
        self._cpu.hook_add(uc.UC_HOOK_INTR, self._on_exception)
        self._contexts: dict[int, tuple[Any, dict[str, int]]] = {}
        self._written: dict[str, int] = {}
        self._at_start: dict[str, int] = {}
        self._inputs: Inputs | None = None
        self._pages: set[int] = set()
        self._stored: set[int] = set()
        self._outcome: int | Exception | None = None
        self._next = self._fuel = self._junk = self._blocks = 0
        self.entry_stack = ENTRY_STACK
        self.has_wild_access = False
        """Whether it has touched memory that no program owns."""

    def start(self, inputs: Inputs, site: CallRegisters, fuel: int, junk: int) -> None:
        """Begin a trial of `fuel` blocks. `junk` picks the stack, and fills unused registers."""
        if self._inputs is None:
            for start in range(self._function.start & -PAGE, self._function.stop + PAGE, PAGE):
                self._cpu.mem_map(start, PAGE, uc.UC_PROT_READ | uc.UC_PROT_EXEC)
                self._cpu.mem_write(start, inputs.page(start))
        for start in self._pages:
            self._cpu.mem_unmap(start, PAGE)
        self._inputs, self._pages, self._stored = inputs, set(), set()
        self._next, self._fuel, self._junk = self._function.start, fuel, junk
        self._blocks, self.has_wild_access = 0, False
        if junk not in self._contexts:
            self._scramble(self._processor.registers)
            self._contexts[junk] = self._cpu.context_save(), dict(self._written)
        context, scrambled = self._contexts[junk]
        self._cpu.context_restore(context)
        self._written = {}
        self._define(site)
        self._at_start = {**scrambled, **self._written}
        self.entry_stack = stack = ENTRY_STACK - junk * _STACK_SHIFT
        if link := self._processor.link_register:
            self._set(link, RETURN_ADDRESS)
        else:
            stack -= 8
            self.store(stack, RETURN_ADDRESS.to_bytes(8, "little"))
        self._set(self._processor.stack_pointer, stack)

    def resume(self) -> int:
        """Run until control leaves the function, and return where it goes."""
        self._outcome = None
        if self._next not in self._function:  # A library routine was reached by a tail call.
            return self._next
        try:
            self._cpu.emu_start(self._next, -1 & ones(64))
        except uc.UcError as error:
            if self._outcome is None:
                raise Stuck(f"the emulator stopped: {error}") from None
        if isinstance(self._outcome, int):
            return self._outcome
        raise self._outcome or Stuck("the emulator stopped")

    def return_from_call(self, site: CallRegisters | None) -> None:
        """Return from the call that `resume` stopped at. Without a `site`, registers stay."""
        processor = self._processor
        if processor.link_register:
            self._next = self._get(processor.link_register)
        else:
            self._next = int.from_bytes(self.load(self.stack_pointer, 8), "little")
            self._set(processor.stack_pointer, self.stack_pointer + 8)
        if site:
            self._scramble(self._registers.clobbered(site.preserved or frozenset()))
            self._define(site)

    @property
    def stack_pointer(self) -> int:
        return self._get(self._processor.stack_pointer)

    def read(self, register: str) -> int | None:
        """What a register holds, if it is one that holds data."""
        place = self._registers.place(register)
        if place is None:
            return None
        return self._get(self._processor.registers[place.root][0]) >> place.low & ones(place.width)

    def write(self, whole_register: str, value: int) -> None:
        name, width = self._processor.registers[whole_register]
        self._written[whole_register] = value & ones(width)
        self._set(name, value & ones(width))

    def changed(self, registers: Iterable[str]) -> Iterator[tuple[str, int, int]]:
        """Those of the registers that have changed since the start, with both values."""
        for name in registers:
            if place := self._registers.place(name):
                old = self._at_start[place.root] >> place.low & ones(place.width)
                if (new := self.read(name) or 0) != old:
                    yield name, old, new

    def load(self, address: int, size: int) -> bytes:
        self._map(address, size)
        return bytes(self._cpu.mem_read(address, size))

    def store(self, address: int, data: bytes) -> None:
        self._map(address, len(data))
        self._cpu.mem_write(address, data)
        if address not in STACK:
            self._stored.update(range(address, address + len(data)))

    def stores(self) -> dict[int, int]:
        """The bytes that have been stored outside the stack, by their addresses."""
        pages = {start: self.load(start, PAGE) for start in {at & -PAGE for at in self._stored}}
        return {address: pages[address & -PAGE][address % PAGE] for address in self._stored}

    def _get(self, name: str) -> int:
        return int(self._cpu.reg_read(self._number(name)))

    def _set(self, name: str, value: int) -> None:
        self._cpu.reg_write(self._number(name), value)

    def _number(self, name: str) -> int:
        return int(getattr(self._names, f"UC_{self._processor.family}_REG_{name}"))

    def _scramble(self, registers: Iterable[str]) -> None:
        for at, register in enumerate(registers, 1):
            self.write(register, _JUNK * (at + 64 * self._junk))

    def _define(self, site: CallRegisters) -> None:
        assert self._inputs
        prefix = f"event{site.event}." if site.event else ""
        for name in sorted(site.defs):
            if place := self._registers.place(name):
                width = self._processor.registers[place.root][1]
                value = self._inputs.register(prefix + place.root, width)
                is_boxed = name.endswith(self._processor.boxed_suffixes)
                self.write(place.root, value | ~ones(place.width) if is_boxed else value)

    def _map(self, address: int, size: int) -> None:
        assert self._inputs
        for start in range(address & -PAGE, address + size, PAGE):
            is_code = self._function.start - PAGE < start < self._function.stop + PAGE
            if start in self._pages or is_code:
                continue
            if start >= _MAX_ADDRESS or len(self._pages) >= _MAX_PAGES:
                raise Stuck(f"the emulator has no memory at {address:#x}")
            self.has_wild_access |= not self._inputs.is_valid(start)
            self._cpu.mem_map(start, PAGE, uc.UC_PROT_READ | uc.UC_PROT_WRITE)
            self._cpu.mem_write(start, self._initial(start))
            self._pages.add(start)

    def _initial(self, start: int) -> bytes:
        """Each variation finds the same arguments on its stack, and other junk below them."""
        assert self._inputs
        if start in STACK and start >= self.entry_stack:
            return self._inputs.page(start - self.entry_stack + ENTRY_STACK)
        return self._inputs.page(start)

    def _stop(self, outcome: int | Exception) -> None:
        if self._outcome is None:
            self._outcome = outcome
        self._cpu.emu_stop()

    def _on_block(self, cpu: object, address: int, size: int, data: object) -> None:
        self._blocks += 1
        is_reentered = self._is_recursive and address == self._function.start and self._blocks > 1
        if address not in self._function or is_reentered:
            self._stop(address)
        elif self._blocks > self._fuel:
            self._stop(Failure("it does not come to an end"))

    def _on_missing_page(
        self, cpu: object, access: int, address: int, size: int, value: int, data: object
    ) -> bool:
        if access in (uc.UC_MEM_FETCH_UNMAPPED, uc.UC_MEM_FETCH_PROT):
            self._outcome = address
        elif access in (uc.UC_MEM_READ_UNMAPPED, uc.UC_MEM_WRITE_UNMAPPED):
            with suppress(Stuck):
                self._map(address, size)
                return True
        return False

    def _on_store(
        self, cpu: object, access: int, address: int, size: int, value: int, data: object
    ) -> None:
        self._stored.update(range(address, address + size))

    def _on_exception(self, cpu: object, number: int, data: object) -> None:
        if number == self._processor.division_exception:
            self._stop(Failure("a division traps"))
        else:
            self._stop(Stuck("the code traps, or has an instruction that the emulator lacks"))
