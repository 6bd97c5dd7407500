"""Encoding records as the rows of a target file, and decoding them.

A row holds neither its name nor its number, since its position in the table gives both. Lists of
registers and sets of classes are delta-encoded, so that neighbouring rows look alike and compress
to almost nothing.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import cache
from itertools import accumulate, islice, pairwise

from mirtool.target.archive import Json, Rows
from mirtool.target.records import (
    Branch,
    Cpu,
    Feature,
    Intrinsic,
    Opcode,
    OperandInfo,
    OperandKind,
    Pass,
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


def mask_steps(mask: int) -> list[int]:
    """A bit mask, as the differences between the positions of its set bits."""
    return _steps(set_bits(mask))


def _steps(positions: Iterable[int], start: int = 0) -> list[int]:
    return [after - before for before, after in pairwise((start, *positions))]


def _mask(steps: Iterable[int]) -> int:
    return sum([1 << bit for bit in accumulate(steps)])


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
        """The distinct operands of the opcodes encoded so far. Opcode rows index this list."""
        return [astuple(operand) for operand in self._operands]

    def register_list(self, names: Iterable[str], start: int = 0) -> list[int]:
        return _steps((self._registers[name] for name in names), start)

    def register_set(self, names: Iterable[str], start: int = 0) -> list[int]:
        return _steps(sorted(self._registers[name] for name in names), start)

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
        indexed, own = register.subreg_by_index, self._registers[register.name]
        return [
            mask_steps(register.units),
            [self._indices[index] for index in indexed],
            self.register_list(indexed.values(), own),
            self.register_set(register.subregs.difference(indexed.values()), own),
            self.register_set(register.superregs, own),
            self.register_list(register.unit_roots, own),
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
            mask_steps(rc.subclass_mask),
            rc.lane_mask,
            rc.ts_flags,
            rc.largest_legal_superclass,
            _steps(self._indices[index] for index in rc.subclass_with_subreg),
            [self._classes[name] for name in rc.subclass_with_subreg.values()],
            [
                [self._indices[index], *mask_steps(mask)]
                for index, mask in rc.superreg_class_masks.items()
            ],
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

    def plain(self, record: Intrinsic | Branch | Pass) -> Json:
        return astuple(record)[1:]


class Decoder:
    """Reads the rows of one target. Each method takes a row's name, position and content."""

    def __init__(self, registers: Rows, classes: Rows, indices: Rows, operands: Rows) -> None:
        self._registers = registers
        self._classes = classes
        self._indices = indices
        self._operand = cache(lambda position: _operand(operands.variants(position)[0]))

    def register_list(self, steps: list[int], start: int = 0) -> Iterator[str]:
        positions = islice(accumulate(steps, initial=start), 1, None)
        return map(self._registers.names.__getitem__, positions)

    def opcode(self, name: str, position: int, row: Json) -> Opcode:
        operands, num_defs, flags, ts_flags, size, uses, defs = row
        operands = tuple(map(self._operand, operands))
        return Opcode(
            name, position, operands, num_defs, flags, ts_flags, size, tuple(uses), tuple(defs)
        )

    def register(self, name: str, position: int, row: Json) -> Register:
        units, indices, indexed, unindexed, superregs, roots, classes, *plain = row
        index_names = map(self._indices.names.__getitem__, indices)
        by_index = dict(zip(index_names, self.register_list(indexed, position), strict=True))
        return Register(
            name,
            position + 1,
            _mask(units),
            frozenset((*by_index.values(), *self.register_list(unindexed, position))),
            frozenset(self.register_list(superregs, position)),
            by_index,
            tuple(self.register_list(roots, position)),
            tuple(map(self._classes.names.__getitem__, classes)),
            *plain,
        )

    def register_class(self, name: str, position: int, row: Json) -> RegisterClass:
        members, size, allocatable, types, subclass_steps, lane_mask, ts_flags, *related = row
        largest, indices, subclasses, superreg_classes = related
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
            _mask(subclass_steps),
            lane_mask,
            ts_flags,
            largest,
            with_subreg,
            _LazyMasks(superreg_classes, self._indices),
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

    def branch(self, name: str, position: int, row: Json) -> Branch:
        return Branch(name, *row)

    def pass_(self, name: str, position: int, row: Json) -> Pass:
        title, is_analysis, can_run, is_machine, *properties = row
        return Pass(name, title, is_analysis, can_run, is_machine, *map(tuple, properties))


class _LazyMasks(Mapping[str, int]):
    """Sets of classes by subregister index. An AMDGPU class has hundreds, and few are used."""

    def __init__(self, rows: Json, indices: Rows) -> None:
        self._rows = {indices.names[row[0]]: row for row in rows}
        self._masks: dict[str, int] = {}

    def __getitem__(self, index: str) -> int:
        if index not in self._masks:
            self._masks[index] = _mask(self._rows[index][1:])
        return self._masks[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def _operand(row: Json) -> OperandInfo:
    return OperandInfo(OperandKind(row[0]), *row[1:])
