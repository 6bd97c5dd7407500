"""Values for a function's inputs: those that a user gives, and random ones near the boundaries.

An input has a name: a register such as `$x0`, the address of an object such as `@table`, a byte of
memory such as `memory(0x1000)`, or what follows from an event, such as `event1.$x0`.
"""

import random
import zlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from mirtool.generic import SIGNATURES, Domain, RegisterSlot
from mirtool.interpreter.domain.evaluator import Sample
from mirtool.interpreter.domain.primitives import ones
from mirtool.interpreter.domain.softfloat import Format
from mirtool.interpreter.opcodes.floats import FORMATS
from mirtool.interpreter.program import Program
from mirtool.interpreter.values import Shape
from mirtool.model import TypedImmediate

HEAP = range(0x2000_0000, 0x7000_0000)
"""Where random pointers point."""
_PAGE = 1 << 12


def application_name(function: str, args: Sequence[int]) -> str:
    return f"{function}({', '.join(map(hex, args))})"


def is_address(name: str) -> bool:
    return name[0] in "@%"


def is_memory(function: str) -> bool:
    return function.rpartition(".")[2].rstrip("0123456789") == "memory"


def default_address(name: str, width: int) -> int:
    """A place for an object, which is very likely far from that of any other."""
    scattered = zlib.crc32(name.encode())
    return (
        (1 << 28 | scattered & ones(28)) & -_PAGE if width >= 32 else scattered & ones(width) & -256
    )


class Given:
    """The inputs that are named. An object lies at a default address, and all else is zero."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self._values = values

    def input(self, name: str, width: int) -> int:
        default = default_address(name, width) if is_address(name) else 0
        return self._values.get(name, default) & ones(width)

    def apply(self, name: str, args: Sequence[int], width: int) -> int:
        return self.input(application_name(name, args), width)


class Recorded:
    """Another sample, with a record of the inputs that were read from it."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self.values: dict[str, int] = {}

    def input(self, name: str, width: int) -> int:
        value = self._sample.input(name, width)
        if value or not name.startswith("undefined."):
            self.values[name] = value
        return value

    def apply(self, name: str, args: Sequence[int], width: int) -> int:
        value = self.values[application_name(name, args)] = self._sample.apply(name, args, width)
        return value


class Hints(NamedTuple):
    """A function's types and constants, which suggest the inputs that are worth trying."""

    shapes: Mapping[str, Shape]
    """The shape in which each physical register is first read."""
    constants: Sequence[int]
    has_floats: bool

    @classmethod
    def of(cls, program: Program) -> "Hints":
        shapes: dict[str, Shape] = {}
        constants, opcodes = {0}, set()
        for instruction in program.function.instructions():
            opcodes.add(instruction.opcode)
            constants.update(
                int(o.value) for o in instruction.operands if type(o) is TypedImmediate
            )
            if instruction.opcode == "COPY":
                result, source = instruction.defs[0], instruction.uses[0]
                if source.is_physical and program.has_type(result.name):
                    root = program.registers.place(source.name).root
                    shapes.setdefault(root, program.shape(result.name))
        slots = (
            slot for each in filter(None, map(SIGNATURES.get, opcodes)) for slot in each.operands
        )
        has_floats = any(isinstance(s, RegisterSlot) and s.domain is Domain.FLOAT for s in slots)
        return cls(shapes, sorted(constants), has_floats)


class RandomSample:
    """Inputs that are drawn when they are first read. Samples with low numbers have plain ones."""

    def __init__(self, hints: Hints, seed: int, number: int, *, may_alias: bool = True) -> None:
        self._random = random.Random(seed << 32 | number)
        self._is_plain = number < 3
        self._hints = hints
        self._may_alias = may_alias and not self._is_plain
        self._drawn: dict[object, int] = {}
        self._recent = [0]
        self._pointers: list[int] = []

    def input(self, name: str, width: int) -> int:
        if name not in self._drawn:
            self._drawn[name] = self._draw_input(name, width)
        return self._drawn[name] & ones(width)

    def apply(self, name: str, args: Sequence[int], width: int) -> int:
        if not is_memory(name):
            return self.input(application_name(name, args), width)
        word, byte = divmod(args[0], 8)
        if (name, word) not in self._drawn:
            # What is loaded is often used as a pointer, and must then be aligned.
            is_pointer = self._random.random() < 0.5
            self._drawn[name, word] = self._pointer(64) if is_pointer else self._lanes(32, 64)
        return self._drawn[name, word] >> 8 * byte & 0xFF

    def _draw_input(self, name: str, width: int) -> int:
        if is_address(name):
            return default_address(name, width)
        shape = self._hints.shapes.get(name)
        if shape is None and "$" in name and width == 64 and self._random.random() < 0.5:
            return self._pointer(width)
        is_pointer = shape.type.kind == "p" if shape and shape.type else name.endswith("sp")
        return self._lanes(min(shape.width, width) if shape else width, width, is_pointer)

    def _lanes(self, lane: int, width: int, is_pointer: bool = False) -> int:
        draw = self._pointer if is_pointer else self._number
        return sum(draw(lane) << low for low in range(0, width, lane)) & ones(width)

    def _pointer(self, width: int) -> int:
        chance = self._random.random()
        if self._pointers and chance < 0.15 and self._may_alias:
            return self._random.choice(self._pointers) + 16 * self._random.randrange(2) & ones(
                width
            )
        if chance > 0.95:
            return self._number(width)
        self._pointers.append(self._random.choice(HEAP[::_PAGE]))
        return self._pointers[-1] & ones(width) or self._random.getrandbits(width) & -64

    def _number(self, width: int) -> int:
        dice = self._random
        chance, nudge = dice.random(), dice.getrandbits(8) % 3 - 1
        if self._hints.has_floats and width in FORMATS and dice.random() < 0.6:
            value = self._float(FORMATS[width])
        elif self._is_plain:
            value = dice.getrandbits(4)
        elif chance < 0.25:
            value = dice.getrandbits(width)
        elif chance < 0.45:
            value = dice.getrandbits(int(dice.random() * min(width, 7)) + 1)
        elif chance < 0.6:
            value = dice.choice((0, 0, 1 << width - 1)) + nudge
        elif chance < 0.68:
            value = (1 << dice.randrange(width)) + nudge
        elif chance < 0.76:
            value = dice.choice(self._hints.constants) + nudge
        elif chance < 0.82:
            value = dice.choice(self._recent) + nudge
        else:
            value = dice.getrandbits(dice.randrange(width) + 1) * (nudge or 1)
        self._recent.append(value & ones(width))
        return self._recent[-1]

    def _float(self, f: Format) -> int:
        dice = self._random
        chance = dice.random()
        if self._is_plain or chance < 0.3:
            magnitude = f.encode(Fraction(dice.getrandbits(5), 4))
        elif chance < 0.8:
            magnitude = f.bias + dice.randrange(-4, 14) << f.fraction | dice.getrandbits(f.fraction)
        else:
            magnitude = dice.choice((0, f.infinity, f.infinity - 1, f.infinity + 1, f.nan))
        return magnitude | f.sign * dice.getrandbits(1)
