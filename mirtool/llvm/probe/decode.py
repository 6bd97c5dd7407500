"""The probe's answers about one target, turned into records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from mirtool.model import LowLevelType
from mirtool.target import (
    Cpu,
    Feature,
    Opcode,
    OperandInfo,
    OperandKind,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)
from mirtool.target.archive import Json
from mirtool.target.records import STACK_IDS

_VARIES = 0xFFFF


class ProbedTarget:
    """The answer to `probe target`.

    Where a table depends on the subtarget, its method takes the numbers of one subtarget.
    """

    def __init__(self, answer: Json, operand_names: Sequence[dict[int, str]] = ()) -> None:
        self._answer = answer
        self._operand_names = operand_names or [{}] * len(answer["opcodes"])
        self._registers = ["noreg", *(entry["name"] for entry in answer["registers"])]
        self._indices = ["", *(entry["name"] for entry in answer["subreg_indices"])]
        self._classes = [entry["name"] for entry in answer["classes"]]
        self.flags: dict[str, dict[str, int]] = answer["flags"]
        self.features = {
            entry["name"]: Feature(entry["name"], entry["description"], tuple(entry["implies"]))
            for entry in answer["features"]
        }
        self.cpus = {
            entry["name"]: Cpu(entry["name"], tuple(entry["features"])) for entry in answer["cpus"]
        }
        for alias, name in answer["cpu_aliases"].items():
            self.cpus[alias] = Cpu(alias, self.cpus[name].features)

    def register_names(self, numbers: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._registers[number] for number in numbers if number)

    def stack_ids(self, numbers: Iterable[int]) -> tuple[str, ...]:
        return tuple(STACK_IDS[number] for number in numbers)

    def opcodes(self, operand_classes: Iterable[int]) -> list[Opcode]:
        classes = map(self._class_name, operand_classes)
        return [
            Opcode(
                entry["name"],
                number,
                tuple(
                    _operand(next(classes), self._operand_names[number].get(index), *operand)
                    for index, operand in enumerate(entry["operands"])
                ),
                entry["num_defs"],
                entry["flags"],
                entry["ts_flags"],
                entry["size"],
                self.register_names(entry["implicit_uses"]),
                self.register_names(entry["implicit_defs"]),
            )
            for number, entry in enumerate(self._answer["opcodes"])
        ]

    def registers(self) -> list[Register]:
        classes = defaultdict(list)
        for entry in self._answer["classes"]:
            for member in entry["members"]:
                classes[member].append(entry["name"])
        return [
            Register(
                entry["name"],
                number,
                _mask(entry["units"]),
                frozenset(self.register_names(entry["subregs"])),
                frozenset(self.register_names(entry["superregs"])),
                self._subregs_by_index(entry),
                self.register_names(sorted(set(entry["unit_roots"]))),
                tuple(classes[number]),
                entry["encoding"],
                entry["is_constant"],
                entry["is_allocatable"],
            )
            for number, entry in enumerate(self._answer["registers"], 1)
        ]

    def classes(self, details: Iterable[int]) -> list[RegisterClass]:
        stream = iter(details)
        return [self._class(*numbered, stream) for numbered in enumerate(self._answer["classes"])]

    def subreg_indices(self, sizes_and_offsets: Iterable[int]) -> list[SubregIndex]:
        bits = (None if value in (_VARIES, -1) else value for value in sizes_and_offsets)
        return [
            SubregIndex(entry["name"], number, entry["lane_mask"], next(bits), next(bits))
            for number, entry in enumerate(self._answer["subreg_indices"], 1)
        ]

    def banks(self, sizes: Sequence[int]) -> list[RegisterBank]:
        return [
            RegisterBank(
                entry["name"],
                number,
                sizes[number],
                frozenset(self._classes[covered] for covered in entry["classes"]),
            )
            for number, entry in enumerate(self._answer["banks"])
        ]

    def register_masks(self) -> list[RegisterMask]:
        return [
            RegisterMask(entry["name"], frozenset(self.register_names(entry["preserved"])))
            for entry in self._answer["register_masks"]
        ]

    def _class_name(self, number: int) -> str | None:
        return self._classes[number] if number >= 0 else None

    def _subregs_by_index(self, entry: Json) -> dict[str, str]:
        pairs = zip(entry["subreg_indices"], entry["subregs"], strict=True)
        return {self._indices[index]: self._registers[subreg] for index, subreg in pairs}

    def _class(self, number: int, entry: Json, details: Iterator[int]) -> RegisterClass:
        size, largest = islice(details, 2)
        subclasses = zip(self._indices[1:], details, strict=False)
        with_subreg = {index: self._classes[rc] for index, rc in subclasses if rc >= 0}
        types = [_spell_type(*islice(details, 3)) for _ in range(next(details))]
        return RegisterClass(
            entry["name"],
            number,
            self.register_names(entry["members"]),
            size,
            entry["is_allocatable"],
            tuple(dict.fromkeys(types)),
            _mask(entry["subclasses"]),
            entry["lane_mask"],
            entry["ts_flags"],
            self._class_name(largest),
            with_subreg,
            {self._indices[index]: _mask(rcs) for index, rcs in entry["superreg_classes"]},
        )


@cache
def _operand(
    register_class: str | None,
    name: str | None,
    kind: int,
    raw_type: int,
    type_index: int,
    tied_to: int,
    early_clobber: bool,
    predicate: bool,
    optional_def: bool,
    branch_target: bool,
) -> OperandInfo:
    return OperandInfo(
        OperandKind(kind),
        register_class,
        raw_type,
        type_index if type_index >= 0 else None,
        tied_to if tied_to >= 0 else None,
        early_clobber,
        predicate,
        optional_def,
        branch_target,
        name,
    )


def _spell_type(bits: int, lanes: int, scalable: int) -> str:
    if bits < 0:
        return "untyped"
    return str(LowLevelType("s", bits, lanes if scalable or lanes > 1 else None, bool(scalable)))


def _mask(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in bits)
