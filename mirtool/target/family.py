"""What the subtargets of one family have in common: registers, classes and data layout."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mirtool.target.archive import Json
from mirtool.target.folder import Folder
from mirtool.target.records import Register, RegisterBank, RegisterClass, SubregIndex
from mirtool.target.rows import set_bits

if TYPE_CHECKING:
    from mirtool.target.target import Target

KEY = (
    *("classes", "banks", "subreg_indices", "data_layout", "pointer_size", "vector_index_size"),
    *("call_frame_setup", "call_frame_destroy", "stack_grows_down", "stack_ids"),
    "uses_sjlj_exceptions",
)
"""The table variants and the settings that identify a family."""


class Family:
    """A group of subtargets that have the same register classes and data layout.

    Most of a target's CPUs belong to one family. The verifier checks code once for all of them.
    """

    def __init__(self, target: "Target", folder: Folder, key: tuple[Json, ...]) -> None:
        chosen, decoder, table = dict(zip(KEY, key, strict=True)), folder.decoder, folder.table
        self.target = target
        self._sizes: dict[str, int | None] = {}
        self.registers: Mapping[str, Register] = target.registers
        self._classes = table("classes", decoder.register_class, chosen["classes"])
        self.classes: Mapping[str, RegisterClass] = self._classes
        self.banks: Mapping[str, RegisterBank] = table("banks", decoder.bank, chosen["banks"])
        self.subreg_indices: Mapping[str, SubregIndex] = table(
            "subreg_indices", decoder.subreg_index, chosen["subreg_indices"]
        )
        self.data_layout: str = chosen["data_layout"]
        self.pointer_size: int = chosen["pointer_size"]
        """The size in bits of a pointer into address space 0."""
        self.vector_index_size: int = chosen["vector_index_size"]
        """The bits of the index of `G_EXTRACT_VECTOR_ELT` and `G_INSERT_VECTOR_ELT`."""
        self.call_frame_setup: str | None = chosen["call_frame_setup"]
        self.call_frame_destroy: str | None = chosen["call_frame_destroy"]
        self.stack_grows_down: bool = chosen["stack_grows_down"]
        self.stack_ids: frozenset[str] = frozenset(chosen["stack_ids"])
        self.uses_sjlj_exceptions: bool = chosen["uses_sjlj_exceptions"]

    def minimal_class(self, register: str, type: str | None = None) -> RegisterClass | None:
        """The smallest class that holds the register, and for which `type` is legal if given."""
        best = None
        for rc in map(self.classes.__getitem__, self.registers[register].classes):
            fits = type is None or type in rc.types or "untyped" in rc.types
            if fits and (best is None or best.has_subclass(rc)):
                best = rc
        return best

    def register_size(self, register: str) -> int | None:
        """The size in bits of a physical register; None if it is in no class."""
        if register not in self._sizes:
            rc = self.minimal_class(register)
            self._sizes[register] = rc.size if rc else None
        return self._sizes[register]

    def subclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """The subclasses of a class, without itself."""
        return [self._classes.at(n) for n in set_bits(rc.subclass_mask) if n != rc.number]

    def superclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """The superclasses of a class, without itself."""
        # A superclass contains every member, so only the first member's classes are candidates.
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
        """The largest subclass of `a` whose registers' subregisters at `index` are all in `b`."""
        # 32-bit x86 can address the low byte of only some registers, and only this table says so.
        with_part = a.subclass_with_subreg.get(index)
        if with_part is None:
            return None
        candidates = a.subclass_mask & self.classes[with_part].subclass_mask
        return self._largest(candidates & b.superreg_class_masks.get(index, 0))

    def _largest(self, classes: int) -> RegisterClass | None:
        """The largest class in a bit mask. It is the first, as LLVM numbers superclasses first."""
        return self._classes.at(next(set_bits(classes))) if classes else None
