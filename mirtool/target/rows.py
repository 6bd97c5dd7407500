"""Records as the rows of a target file, and back.

A row holds neither its name nor its number, which its place in the table gives. Lists of
registers are stored as the steps between their positions, so that neighbouring rows look alike
and compress to almost nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import cache
from itertools import accumulate, pairwise

from mirtool.target.archive import Json, Rows
from mirtool.target.records import (
    Cpu,
    Feature,
    Intrinsic,
    Opcode,
    OperandInfo,
    OperandKind,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)


def set_bits(mask: int) -> Iterator[int]:
    """The positions of the bits that are set, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def _steps(positions: Iterable[int]) -> list[int]:
    return [after - before for before, after in pairwise((0, *positions))]


class Encoder:
    """Makes the rows of one target."""

    def __init__(
        self, registers: Sequence[str], classes: Sequence[str], indices: Sequence[str]
    ) -> None:
        self._registers = {name: position for position, name in enumerate(registers)}
        self._classes = {name: position for position, name in enumerate(classes)}
        self._indices = {name: position for position, name in enumerate(indices)}
        self._operands: dict[OperandInfo, int] = {}

    def operand_rows(self) -> list[Json]:
        """The distinct operands of the opcodes so far, which refer to them by position."""
        return [astuple(operand) for operand in self._operands]

    def register_list(self, names: Iterable[str]) -> list[int]:
        return _steps(self._registers[name] for name in names)

    def register_set(self, names: Iterable[str]) -> list[int]:
        return _steps(sorted(self._registers[name] for name in names))

    def opcode(self, opcode: Opcode) -> Json:
        pool = self._operands
        return [
            [pool.setdefault(operand, len(pool)) for operand in opcode.operands],
            opcode.num_defs,
            opcode.flags,
            opcode.ts_flags,
            opcode.size,
            opcode.implicit_uses,
            opcode.implicit_defs,
        ]

    def register(self, register: Register) -> Json:
        indexed = register.subreg_by_index
        return [
            _steps(set_bits(register.units)),
            [self._indices[index] for index in indexed],
            self.register_list(indexed.values()),
            self.register_set(register.subregs.difference(indexed.values())),
            self.register_set(register.superregs),
            self.register_list(register.unit_roots),
            [self._classes[name] for name in register.classes],
            register.encoding,
            register.is_constant,
            register.is_allocatable,
        ]

    def register_class(self, rc: RegisterClass) -> Json:
        return [
            self.register_list(rc.members),
            rc.size,
            rc.is_allocatable,
            rc.types,
            rc.subclass_mask,
            rc.lane_mask,
            rc.ts_flags,
            rc.largest_legal_superclass,
            _steps(self._indices[index] for index in rc.subclass_with_subreg),
            [self._classes[name] for name in rc.subclass_with_subreg.values()],
            dict(rc.superreg_class_masks),
        ]

    def subreg_index(self, index: SubregIndex) -> Json:
        return [index.lane_mask, index.size, index.offset]

    def bank(self, bank: RegisterBank) -> Json:
        return [bank.max_size, sorted(bank.classes)]

    def register_mask(self, mask: RegisterMask) -> Json:
        return self.register_set(mask.preserved)

    def feature(self, feature: Feature) -> Json:
        return [feature.description, feature.implies]

    def cpu(self, cpu: Cpu) -> Json:
        return cpu.features

    def intrinsic(self, intrinsic: Intrinsic) -> Json:
        return astuple(intrinsic)[1:]


class Decoder:
    """Reads the rows of one target. Each method takes a row's name, position and content."""

    def __init__(self, registers: Rows, classes: Rows, indices: Rows, operands: Rows) -> None:
        self._registers = registers
        self._classes = classes
        self._indices = indices
        self._operand = cache(lambda position: _operand(operands.row(position)))

    def register_list(self, steps: list[int]) -> Iterator[str]:
        return map(self._registers.names.__getitem__, accumulate(steps))

    def opcode(self, name: str, position: int, row: Json) -> Opcode:
        operands, num_defs, flags, ts_flags, size, uses, defs = row
        operands = tuple(map(self._operand, operands))
        return Opcode(
            name, position, operands, num_defs, flags, ts_flags, size, tuple(uses), tuple(defs)
        )

    def register(self, name: str, position: int, row: Json) -> Register:
        units, indices, indexed, unindexed, superregs, roots, classes, *plain = row
        index_names = map(self._indices.names.__getitem__, indices)
        by_index = dict(zip(index_names, self.register_list(indexed), strict=True))
        return Register(
            name,
            position + 1,
            sum(1 << unit for unit in accumulate(units)),
            frozenset((*by_index.values(), *self.register_list(unindexed))),
            frozenset(self.register_list(superregs)),
            by_index,
            tuple(self.register_list(roots)),
            tuple(map(self._classes.names.__getitem__, classes)),
            *plain,
        )

    def register_class(self, name: str, position: int, row: Json) -> RegisterClass:
        members, size, allocatable, types, subclass_mask, lane_mask, ts_flags, *related = row
        largest, indices, subclasses, superreg_masks = related
        with_subreg = {
            self._indices.names[index]: self._classes.names[subclass]
            for index, subclass in zip(accumulate(indices), subclasses, strict=True)
        }
        return RegisterClass(
            name,
            position,
            tuple(self.register_list(members)),
            size,
            allocatable,
            tuple(types),
            subclass_mask,
            lane_mask,
            ts_flags,
            largest,
            with_subreg,
            superreg_masks,
        )

    def subreg_index(self, name: str, position: int, row: Json) -> SubregIndex:
        return SubregIndex(name, position + 1, *row)

    def bank(self, name: str, position: int, row: Json) -> RegisterBank:
        return RegisterBank(name, position, row[0], frozenset(row[1]))

    def register_mask(self, name: str, position: int, row: Json) -> RegisterMask:
        return RegisterMask(name, frozenset(self.register_list(row)))

    def feature(self, name: str, position: int, row: Json) -> Feature:
        return Feature(name, row[0], tuple(row[1]))

    def cpu(self, name: str, position: int, row: Json) -> Cpu:
        return Cpu(name, tuple(row))

    def intrinsic(self, name: str, position: int, row: Json) -> Intrinsic:
        return Intrinsic(name, *row)


def _operand(row: Json) -> OperandInfo:
    return OperandInfo(OperandKind(row[0]), *row[1:])
