"""Physical registers, which overlap and which calls clobber."""

from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import NamedTuple

from mirtool.interpreter.domain.terms import Term, constant
from mirtool.interpreter.values import Unsupported, Word
from mirtool.model import Instruction
from mirtool.target import Register, Subtarget

_ZERO_REGISTERS = frozenset(("wzr", "xzr", "x0", "zero", "zero_64"))
"""A register of one of these names reads as zero if the tables call it constant."""
_UNKNOWN_SIZE = 64


class Place(NamedTuple):
    """A register's bits within its root, which covers all that overlap it in the function."""

    root: str
    low: int
    width: int


class RegisterLayout:
    """How the physical registers of a function lie within each other. Names have their `$`."""

    def __init__(self, names: Iterable[str], subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._names = frozenset(name[1:] for name in names)
        self._places: dict[str, Place] = {}

    def place(self, name: str) -> Place:
        if name not in self._places:
            self._places[name] = self._find(name[1:])
        return self._places[name]

    def is_zero(self, name: str) -> bool:
        known = self._subtarget.registers.get(name[1:])
        return bool(known and known.is_constant and known.name in _ZERO_REGISTERS)

    def is_reserved(self, name: str) -> bool:
        return name[1:] in self._subtarget.reserved

    @cached_property
    def _roots(self) -> list[Register]:
        """The smallest disjoint registers that together cover all the named ones."""
        registers = self._subtarget.registers
        roots: list[Register] = []
        for name in sorted(name for name in self._names if name in registers):
            root = registers[name]
            while others := [other for other in roots if other.units & root.units]:
                roots = [other for other in roots if not other.units & root.units]
                parts = {root.name, *(other.name for other in others)}
                around = (registers[each] for each in sorted((root.name, *root.superregs)))
                fitting = [each for each in around if parts <= {each.name, *each.subregs}]
                if not fitting:
                    raise Unsupported(f"${root.name} and ${others[0].name} overlap in part")
                root = min(fitting, key=lambda each: len(each.subregs))
            roots.append(root)
        return roots

    def _find(self, name: str) -> Place:
        subtarget = self._subtarget
        if name not in subtarget.registers:
            raise Unsupported(f"the tables have no register ${name}")
        around = (each for each in self._roots if name in each.subregs)
        root = next(around, subtarget.registers[name])
        size = subtarget.register_size(root.name) or _UNKNOWN_SIZE
        if root.name == name:
            return Place(f"${name}", 0, size)
        spelling = next(index for index, part in root.subreg_by_index.items() if part == name)
        index = subtarget.subreg_indices[spelling]
        width = index.size or subtarget.register_size(name)
        if index.offset is None or width is None or index.offset + width > size:
            raise Unsupported(f"the place of ${name} within ${root.name} is not known")
        return Place(f"${root.name}", index.offset, width)


class RegisterState:
    """What the physical registers hold. One that nothing has written is an input."""

    def __init__(self, layout: RegisterLayout, read_input: Callable[[str, int], Term]) -> None:
        self._layout = layout
        self._read_input = read_input
        self._contents: dict[str, Word] = {}
        self._calls: list[tuple[str, Container[str]]] = []
        self.written: dict[str, Instruction] = {}
        """The registers that still hold a result, with the instruction that wrote each."""

    def read(self, name: str) -> Word:
        root, low, width = self._layout.place(name)
        return self._whole(root).slice(low, width)

    def write(self, name: str, word: Word, writer: Instruction | None) -> None:
        """Write a register. Without a `writer`, the value is no result of the function."""
        root, low, width = self._layout.place(name)
        if self._layout.is_zero(root):
            return
        is_whole = width == self._layout.place(root).width
        self._contents[root] = word if is_whole else self._whole(root).splice(low, word)
        self.written.pop(name, None)
        if writer:
            self.written[name] = writer

    def clobber(self, event: str, preserved: Container[str]) -> None:
        """Let a call change the registers that are not `preserved`, which are named without `$`."""
        self._calls.append((event, preserved))
        for root in [root for root in self._contents if not self._survives(root, preserved)]:
            del self._contents[root]
        self.written = {
            name: writer
            for name, writer in self.written.items()
            if self._layout.place(name).root in self._contents
        }

    def _input_name(self, name: str) -> str:
        """The input that a register holds if it has not been written since the last call."""
        root = self._layout.place(name).root
        calls = reversed(self._calls)
        event = next((event for event, kept in calls if not self._survives(root, kept)), None)
        return f"{event}.{root}" if event else root

    def _survives(self, root: str, preserved: Container[str]) -> bool:
        return root[1:] in preserved or self._layout.is_reserved(root)

    def _whole(self, root: str) -> Word:
        if root not in self._contents:
            width = self._layout.place(root).width
            is_zero = self._layout.is_zero(root)
            bits = (
                constant(0, width) if is_zero else self._read_input(self._input_name(root), width)
            )
            self._contents[root] = Word.of(bits)
        return self._contents[root]
