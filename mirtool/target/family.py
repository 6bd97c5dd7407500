"""What the subtargets of one family have in common: instructions, registers and settings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mirtool.target.archive import Json
from mirtool.target.folder import DEFAULT_SETTINGS, Folder
from mirtool.target.records import Opcode, Register, RegisterBank, RegisterClass, SubregIndex
from mirtool.target.rows import set_bits

if TYPE_CHECKING:
    from mirtool.target.target import Target

Chosen = tuple[tuple[str, Json], ...]
"""Pairs of a name and the value that a subtarget has for it."""


class Family:
    """The subtargets that differ only in their features, and not in their tables.

    Most of a target's CPUs are of one family. The verifier checks code once for all of them.
    """

    def __init__(self, target: "Target", folder: Folder, variants: Chosen, given: Chosen) -> None:
        self.target = target
        self._sizes: dict[str, int | None] = {}

        decoder, table = folder.decoder, folder.table
        variant = dict(variants)
        self.registers: Mapping[str, Register] = target.registers
        self.opcodes: Mapping[str, Opcode] = table("opcodes", decoder.opcode, variant["opcodes"])
        self._classes = table("classes", decoder.register_class, variant["classes"])
        self.classes: Mapping[str, RegisterClass] = self._classes
        self.banks: Mapping[str, RegisterBank] = table("banks", decoder.bank, variant["banks"])
        self.subreg_indices: Mapping[str, SubregIndex] = table(
            "subreg_indices", decoder.subreg_index, variant["subreg_indices"]
        )

        settings: Json = {**DEFAULT_SETTINGS, **dict(given)}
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
