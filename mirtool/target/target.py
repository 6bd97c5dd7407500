"""One back end's tables."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from mirtool.diagnostics import MirtoolError
from mirtool.target.archive import Archive
from mirtool.target.folder import Folder
from mirtool.target.records import (
    Branch,
    Cpu,
    Feature,
    Opcode,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)
from mirtool.target.subtarget import Subtarget
from mirtool.target.triple import Triple

if TYPE_CHECKING:
    from mirtool.target.tables import Tables


class Target:
    """A back end, such as AArch64. Its mappings are keyed by the names that MIR uses."""

    def __init__(self, tables: "Tables", archive: Archive, name: str) -> None:
        self.tables = tables
        self.name = name
        self.version = tables.version
        """The major version of the LLVM that the tables describe."""
        entry = archive.manifest["targets"][name]
        self.default_triple: str = entry["default_triple"]
        self.architectures: Mapping[str, str] = entry["architectures"]
        """Maps each spelling of a triple's first part to LLVM's name for that architecture."""
        self._implied_cpus: Mapping[str, str] = entry.get("implied_cpus", {})

        self._folder = folder = Folder(archive, name)
        self._subtarget = lru_cache(maxsize=256)(self._make_subtarget)
        decoder = folder.decoder
        self.registers: Mapping[str, Register] = folder.table("registers", decoder.register)
        self.register_masks: Mapping[str, RegisterMask] = folder.table(
            "register_masks", decoder.register_mask
        )
        self.features: Mapping[str, Feature] = folder.table("features", decoder.feature)
        self.cpus: Mapping[str, Cpu] = folder.table("cpus", decoder.cpu)
        self.branches: Mapping[str, Branch] = folder.optional_table("branches", decoder.branch)
        """The opcodes that the target's `analyzeBranch` understands, if the tables say."""

        flags = folder.document("target")["flags"]
        self.direct_flags: Mapping[str, int] = flags["direct"]
        """The flags that may only come first in `target-flags(...)`, unlike `bitmask_flags`."""
        self.bitmask_flags: Mapping[str, int] = flags["bitmask"]
        self.memory_flags: Mapping[str, int] = flags["memory"]
        self.target_indices: Mapping[str, int] = flags["index"]
        self.vreg_flags: Mapping[str, int] = flags["vreg"]

    def __repr__(self) -> str:
        return f"<Target {self.name} of LLVM {self.tables.llvm_version}>"

    def subtarget(self, triple: str | None = None, cpu: str = "", features: str = "") -> Subtarget:
        """The subtarget that llc takes for `-mtriple`, `-mcpu` and `-mattr`.

        An unknown CPU or feature is ignored, as llc ignores it.
        """
        return self._subtarget(triple or self.default_triple, cpu, features)

    @cached_property
    def opcodes(self) -> Mapping[str, Opcode]:
        """The opcodes of the default subtarget. Their names are the same in all."""
        return self.subtarget().opcodes

    @cached_property
    def classes(self) -> Mapping[str, RegisterClass]:
        """The register classes of the default subtarget."""
        return self.subtarget().classes

    @cached_property
    def banks(self) -> Mapping[str, RegisterBank]:
        """The register banks of the default subtarget."""
        return self.subtarget().banks

    @cached_property
    def subreg_indices(self) -> Mapping[str, SubregIndex]:
        """The subregister indices of the default subtarget."""
        return self.subtarget().subreg_indices

    def aliases(self, register: str) -> frozenset[str]:
        """The other registers that overlap this one."""
        roots = self.registers[register].unit_roots
        return frozenset(roots).union(*(self.registers[r].superregs for r in roots)) - {register}

    def has_names(
        self, opcodes: Iterable[str], registers: Iterable[str], classes: Iterable[str]
    ) -> bool:
        """Whether it has all these opcodes, registers, and classes or banks."""
        rows = self._folder.rows
        return (
            all(name in self.registers for name in registers)
            and all(
                name in rows("classes").positions or name in rows("banks").positions
                for name in classes
            )
            and all(name in rows("opcodes").positions for name in opcodes)
        )

    def section(self, name: str) -> object | None:
        """The JSON value of an optional section of the target file, if it is there."""
        section: object = self._folder.optional_document(f"sections/{name}")
        return section

    def _make_subtarget(self, text: str, cpu: str, features: str) -> Subtarget:
        triple = Triple.parse(text, self.architectures)
        if triple is None:
            raise MirtoolError(
                f"'{text}' is not a triple of {self.name}, as '{self.default_triple}' is"
            )
        cpu = cpu or self._implied_cpus.get(text.partition("-")[0], "")
        with self._folder.archive.decoding(self.name):
            return Subtarget(self, self._folder, triple, cpu, features)
