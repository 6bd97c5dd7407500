"""What running a target's compiled code needs: its processor, and its ELF relocations.

A target that can be run has a `PROCESSOR` in its folder's `emulation.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mirtool.interpreter.domain.primitives import ones

Field = tuple[int, int, int]
"""A run of bits: where it starts in the value, its width, and where it starts in the place."""


class Relocation(NamedTuple):
    """One type of relocation."""

    value: Callable[[int, int], int]
    """Computes the value from the symbol's address and the address of the place."""
    size: int
    """The number of bytes at the place."""
    fields: tuple[Field, ...]
    uses_got: bool = False
    """Whether the address is that of the symbol's entry in the global offset table."""
    is_paired: bool = False
    """Whether the symbol labels another relocation, whose value this one takes."""
    is_added: bool = False
    """Whether the value adds to what the place holds."""

    def encode(self, old: int, value: int) -> int:
        value += old * self.is_added
        for start, width, position in self.fields:
            old = old & ~(ones(width) << position) | (value >> start & ones(width)) << position
        return old


def absolute(address: int, place: int) -> int:
    return address


def relative(address: int, place: int) -> int:
    return address - place


def data(value: Callable[[int, int], int], size: int, **kind: bool) -> Relocation:
    """A relocation that fills `size` whole bytes."""
    return Relocation(value, size, ((0, 8 * size, 0),), **kind)


@dataclass(frozen=True, kw_only=True)
class Processor:
    """A little-endian 64-bit processor, in the names of MIR, of ELF and of the emulator Unicorn."""

    arch: str
    """The architecture, as `Triple.arch` names it."""
    family: str
    """Unicorn's name for it, as in `UC_ARCH_ARM64`. `mode` and `model` are Unicorn's too."""
    mode: str
    model: str | None = None
    registers: dict[str, tuple[str, int]]
    """Each whole register that holds data, with its name in Unicorn and its width."""
    stack_pointer: str
    link_register: str | None
    """None where a call pushes its return address."""
    controls: dict[str, int] = field(default_factory=dict)
    """The control registers that must be set for floating-point code to run."""
    boxed_suffixes: tuple[str, ...] = ()
    """A register with such a name is only valid if the rest of the whole register is all ones."""
    division_exception: int | None = None
    """The number of the exception that a division raises, if it can trap."""
    misread_features: tuple[str, ...] = ()
    """The features whose instructions the emulator takes for others, or gets wrong."""
    misread_words: tuple[tuple[int, int], ...] = ()
    """Single 32-bit instructions that it gets wrong, each as a mask and the bits under it."""
    elf_machine: str
    relocations: Mapping[int, Relocation]
    """The relocations that llc writes for code without thread-local storage, by their numbers."""
