"""A target, specialized for one triple, CPU and set of features."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from mirtool.diagnostics import did_you_mean
from mirtool.target.archive import Json
from mirtool.target.family import KEY, Family
from mirtool.target.features import asked_features, feature_facts, split_features
from mirtool.target.folder import DEFAULT_SETTINGS, Folder, pick
from mirtool.target.records import Opcode, OperandInfo
from mirtool.target.triple import Triple

if TYPE_CHECKING:
    from mirtool.target.target import Target


class Subtarget(Family):
    """The facts of LLVM's `TargetSubtargetInfo`. `Target.subtarget` makes one."""

    def __init__(
        self, target: "Target", folder: Folder, triple: Triple, cpu: str, features: str
    ) -> None:
        self.triple = triple
        self.cpu = cpu
        self._folder = folder
        self._known_cpu = cpu if cpu in target.cpus else ""
        self._entries = split_features(features)
        self.features = self._resolve_features(target)
        """The features of the CPU, the triple and the feature string, with all they imply."""
        self._facts = triple.facts | feature_facts(self._known_cpu, self.features, self._entries)
        self._reserved: dict[str, frozenset[str]] = {}

        document = folder.document("target")
        chosen: Json = dict(DEFAULT_SETTINGS)
        for name, choice in (document["variants"] | document["settings"]).items():
            value = pick(choice, self._facts)
            chosen[name] = tuple(value) if isinstance(value, list) else value
        key = tuple(chosen[name] for name in KEY)
        super().__init__(target, folder, key)
        self.family = _family(target, folder, key)
        """The subtarget's family. All subtargets of a family share this one object."""
        self.opcodes: Mapping[str, Opcode] = folder.table(
            "opcodes", folder.decoder.opcode, chosen["opcodes"]
        )
        self.hw_mode: int = chosen["hw_mode"]
        self.local_area_offset: int = chosen["local_area_offset"]
        """Where a function's frame starts, in bytes from the stack pointer before the call."""
        self.tracks_subreg_liveness: bool = chosen["tracks_subreg_liveness"]
        self.callee_saved: tuple[str, ...] = chosen["callee_saved"]
        """The registers that the C calling convention preserves."""
        self.stack_alignment: int | None = chosen["stack_alignment"]
        """The stack's alignment in bytes. This and the attributes below are None if unknown."""
        self.stack_pointer: str | None = chosen["stack_pointer"]
        self.jump: str | None = chosen["jump"]
        """The unconditional branch that `insertBranch` makes, as MIR. It goes to `%bb.2`."""
        self.scalar_true: int | None = chosen["scalar_true"]
        """The value of a true integer comparison: 1, -1, or None if only bit 0 is defined."""
        self.float_true: int | None = chosen["float_true"]
        self.vector_true: int | None = chosen["vector_true"]

    def __repr__(self) -> str:
        return f"<Subtarget {self.triple.text} {self.cpu or 'generic'}>"

    def has(self, feature: str) -> bool:
        """Whether the feature is on."""
        return feature in self.features

    def ignored(self) -> list[str]:
        """A message for each requested CPU or feature that the target does not have."""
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

    @cached_property
    def _immediate_ranges(self) -> dict[int, tuple[range, ...]]:
        return {
            raw_type: tuple(range(*bounds) for bounds in ranges)
            for raw_type, ranges in pick(self._folder.document("immediates"), self._facts)
        }

    def _resolve_features(self, target: "Target") -> frozenset[str]:
        rules, cpu, entries = self._folder.document("features"), self._known_cpu, self._entries
        default = pick(rules["default"], self.triple.facts | feature_facts(cpu, ()))
        asked = asked_features(target.cpus.get(cpu), default, entries, target.features)
        facts = self.triple.facts | feature_facts(cpu, asked, entries)
        adjusted = rules["adjusted"]
        return frozenset(asked.difference(adjusted)).union(
            name for name, choice in adjusted.items() if pick(choice, facts)
        )


_family = lru_cache(maxsize=256)(Family)
