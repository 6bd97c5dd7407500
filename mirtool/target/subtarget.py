"""A target as one triple, CPU and set of features see it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from mirtool.diagnostics import did_you_mean
from mirtool.target.archive import Json, Record, Table
from mirtool.target.features import asked_features, feature_facts, split_features
from mirtool.target.folder import DEFAULT_SETTINGS, Folder, pick
from mirtool.target.records import (
    Opcode,
    OperandInfo,
    Register,
    RegisterBank,
    RegisterClass,
    SubregIndex,
)
from mirtool.target.rows import set_bits
from mirtool.target.triple import Triple

if TYPE_CHECKING:
    from mirtool.target.target import Target


class Subtarget:
    """What LLVM's `TargetSubtargetInfo` answers. `Target.subtarget` makes one."""

    def __init__(
        self, target: "Target", folder: Folder, triple: Triple, cpu: str, features: str
    ) -> None:
        self.target = target
        self.triple = triple
        self.cpu = cpu
        self._folder = folder
        self._known_cpu = cpu if cpu in target.cpus else ""
        self._entries = split_features(features)
        self.features = self._resolve_features(self._entries)
        """The features of the CPU, the triple and the feature string, with all they imply."""
        self._facts = triple.facts | feature_facts(self._known_cpu, self.features, self._entries)
        self._reserved: dict[str, frozenset[str]] = {}
        self._sizes: dict[str, int | None] = {}

        decoder = folder.decoder
        self.registers: Mapping[str, Register] = target.registers
        self.opcodes: Mapping[str, Opcode] = self._table("opcodes", decoder.opcode)
        self._classes = self._table("classes", decoder.register_class)
        self.classes: Mapping[str, RegisterClass] = self._classes
        self.banks: Mapping[str, RegisterBank] = self._table("banks", decoder.bank)
        self.subreg_indices: Mapping[str, SubregIndex] = self._table(
            "subreg_indices", decoder.subreg_index
        )

        settings: Json = dict(DEFAULT_SETTINGS)
        for name, choice in folder.document("target")["settings"].items():
            settings[name] = pick(choice, self._facts)
        self.data_layout: str = settings["data_layout"]
        self.pointer_size: int = settings["pointer_size"]
        """The size in bits of a pointer into address space 0."""
        self.vector_index_size: int = settings["vector_index_size"]
        """The bits of the index of `G_EXTRACT_VECTOR_ELT` and `G_INSERT_VECTOR_ELT`."""
        self.hw_mode: int = settings["hw_mode"]
        self.call_frame_setup: str | None = settings["call_frame_setup"]
        self.call_frame_destroy: str | None = settings["call_frame_destroy"]
        self.stack_grows_down: bool = settings["stack_grows_down"]
        self.local_area_offset: int = settings["local_area_offset"]
        """Where a function's frame starts, in bytes from the stack pointer before the call."""
        self.stack_ids: frozenset[str] = frozenset(settings["stack_ids"])
        self.uses_sjlj_exceptions: bool = settings["uses_sjlj_exceptions"]
        self.tracks_subreg_liveness: bool = settings["tracks_subreg_liveness"]
        self.callee_saved: tuple[str, ...] = tuple(settings["callee_saved"])
        """The registers that the C calling convention preserves."""
        self.stack_alignment: int | None = settings["stack_alignment"]
        """In bytes. This and the attributes below are None where the tables do not know them."""
        self.stack_pointer: str | None = settings["stack_pointer"]
        self.jump: str | None = settings["jump"]
        """The unconditional branch that `insertBranch` makes, as MIR. It goes to `%bb.2`."""
        self.scalar_true: int | None = settings["scalar_true"]
        """What a true integer comparison gives: 1 or -1, or None if only its low bit is defined."""
        self.float_true: int | None = settings["float_true"]
        self.vector_true: int | None = settings["vector_true"]

    def __repr__(self) -> str:
        return f"<Subtarget {self.triple.text} {self.cpu or 'generic'}>"

    def has(self, feature: str) -> bool:
        """Whether the feature is on."""
        return feature in self.features

    def ignored(self) -> list[str]:
        """A message for the CPU, and each feature, that was asked for and is not the target's."""
        target = self.target
        cpus = [] if self.cpu in ("", "generic", "native") else [("CPU", self.cpu, target.cpus)]
        features = [("feature", entry[1:], target.features) for entry in self._entries]
        return [
            f"{target.name} has no {noun} '{name}'{did_you_mean(name, known)}"
            for noun, name, known in (*cpus, *features)
            if name not in known
        ]

    @cached_property
    def wave_size(self) -> int | None:
        """The lanes of an AMD GPU's wavefront; None on other targets."""
        if "wavefrontsize64" not in self.target.features:
            return None
        return next((size for size in (64, 32, 16) if self.has(f"wavefrontsize{size}")), 64)

    @property
    def function_kinds(self) -> list[str]:
        """The kinds of function that `reserved_in` tells apart."""
        return list(self._folder.document("reserved")["kinds"])

    def reserved_in(self, kind: str) -> frozenset[str]:
        """The registers that a kind of function reserves. An unknown kind counts as `plain`."""
        if kind not in self._reserved:
            facts = self._facts | {f"function={kind if kind in self.function_kinds else 'plain'}"}
            self._reserved[kind] = frozenset().union(
                *(
                    self._folder.decoder.register_list(registers)
                    for registers, choice in self._folder.document("reserved")["groups"]
                    if pick(choice, facts)
                )
            )
        return self._reserved[kind]

    @cached_property
    def reserved(self) -> frozenset[str]:
        """The registers that every kind of function reserves."""
        return frozenset.intersection(*map(self.reserved_in, self.function_kinds))

    @cached_property
    def maybe_reserved(self) -> frozenset[str]:
        """The registers that some kind of function reserves."""
        return frozenset().union(*map(self.reserved_in, self.function_kinds))

    def dwarf_number(self, register: str) -> int | None:
        """The number by which call frame information names the register, if it has one."""
        numbers: list[int] = pick(self._folder.document("dwarf_numbers"), self._facts)
        position = self.registers[register].number - 1
        return numbers[position] if position < len(numbers) and numbers[position] >= 0 else None

    def immediate_ranges(self, operand: OperandInfo) -> tuple[range, ...] | None:
        """The values that LLVM's verifier allows an operand of this type; None if not known."""
        return self._immediate_ranges.get(operand.raw_type)

    def minimal_class(self, register: str, type: str | None = None) -> RegisterClass | None:
        """The smallest class that holds the register, and for which `type` is legal if given."""
        best = None
        for rc in map(self.classes.__getitem__, self.registers[register].classes):
            fits = type is None or type in rc.types or "untyped" in rc.types
            if fits and (best is None or best.has_subclass(rc)):
                best = rc
        return best

    def register_size(self, register: str) -> int | None:
        """The bits of a physical register; None if no class holds it."""
        if register not in self._sizes:
            rc = self.minimal_class(register)
            self._sizes[register] = rc.size if rc else None
        return self._sizes[register]

    def subclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """The subclasses of a class, without itself."""
        return [self._classes.at(n) for n in set_bits(rc.subclass_mask) if n != rc.number]

    def superclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """The superclasses of a class, without itself."""
        # A superclass holds each of the members, so one member's classes are the candidates.
        names = self.registers[rc.members[0]].classes if rc.members else self.classes
        candidates = (self.classes[name] for name in names if name != rc.name)
        return [other for other in candidates if other.has_subclass(rc)]

    def common_subclass(self, a: RegisterClass, b: RegisterClass) -> RegisterClass | None:
        """The largest class that is a subclass of both."""
        # Classes with the same registers, as Mips's vectors have, are subclasses of each other.
        return a if a.number == b.number else self._largest(a.subclass_mask & b.subclass_mask)

    def matching_superreg_class(
        self, a: RegisterClass, b: RegisterClass, index: str
    ) -> RegisterClass | None:
        """The largest subclass of `a` whose registers' parts at `index` all lie in `b`."""
        # 32-bit x86 reaches the low byte of only some registers, which only this table shows.
        with_part = a.subclass_with_subreg.get(index)
        if with_part is None:
            return None
        candidates = a.subclass_mask & self.classes[with_part].subclass_mask
        return self._largest(candidates & b.superreg_class_masks.get(index, 0))

    def _largest(self, classes: int) -> RegisterClass | None:
        """LLVM numbers each class before its subclasses."""
        return self._classes.at(next(set_bits(classes))) if classes else None

    @cached_property
    def _immediate_ranges(self) -> dict[int, tuple[range, ...]]:
        return {
            raw_type: tuple(range(*bounds) for bounds in ranges)
            for raw_type, ranges in pick(self._folder.document("immediates"), self._facts)
        }

    def _resolve_features(self, entries: list[str]) -> frozenset[str]:
        rules, cpu = self._folder.document("features"), self._known_cpu
        default = pick(rules["default"], self.triple.facts | feature_facts(cpu, ()))
        asked = asked_features(self.target.cpus.get(cpu), default, entries, self.target.features)
        facts = self.triple.facts | feature_facts(cpu, asked, entries)
        adjusted = rules["adjusted"]
        return frozenset(asked.difference(adjusted)).union(
            name for name, choice in adjusted.items() if pick(choice, facts)
        )

    def _table(self, name: str, decode: Callable[[str, int, Json], Record]) -> Table[Record]:
        variant = pick(self._folder.document("target")["variants"][name], self._facts)
        return self._folder.table(name, decode, variant)
