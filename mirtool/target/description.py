"""The content of a target file in memory, as an importer hands it to the writer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from mirtool.target.choice import Choice
from mirtool.target.folder import Setting
from mirtool.target.records import (
    Branch,
    Cpu,
    Feature,
    Intrinsic,
    Opcode,
    Pass,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)

FLAG_TABLES = ("direct", "bitmask", "memory", "index", "vreg")


@dataclass(frozen=True, kw_only=True)
class TargetDescription:
    """All that a target file says about one target.

    What depends on the subtarget is a `Choice`; write `Choice([value])` where it does not. The
    variants of a table have the same names in the same order. Records are numbered in that
    order: registers and subregister indices from 1, the others from 0.
    """

    name: str
    default_triple: str
    architectures: Mapping[str, str]
    """Maps each spelling of a triple's first part to LLVM's name for that architecture."""
    marches: Mapping[str, str] = field(default_factory=dict)
    """Each value of `-march`, with its architecture."""
    implied_cpus: Mapping[str, str] = field(default_factory=dict)
    """Maps a triple's first part that also names a CPU, such as `amdgpu9.00`, to that CPU."""

    opcodes: Choice[Sequence[Opcode]]
    registers: Sequence[Register]
    classes: Choice[Sequence[RegisterClass]]
    subreg_indices: Choice[Sequence[SubregIndex]] = field(default=Choice([()]))
    banks: Choice[Sequence[RegisterBank]] = field(default=Choice([()]))
    register_masks: Sequence[RegisterMask] = ()
    branches: Sequence[Branch] = ()
    flags: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For each of `FLAG_TABLES`, the names of the flags with their values."""

    features: Sequence[Feature] = ()
    cpus: Sequence[Cpu] = ()
    default_features: Choice[tuple[str, ...]] = field(default=Choice([()]))
    """All the features of a subtarget whose CPU is absent or `generic`, chosen by its triple."""
    adjusted_features: Mapping[str, Choice[bool]] = field(default_factory=dict)
    """Features that the target turns on or off itself. Here the `has=` facts are the features
    that were asked for."""

    settings: Mapping[str, Choice[Setting]] = field(default_factory=dict)
    """The values for any of the names in `DEFAULT_SETTINGS`."""
    function_kinds: Sequence[str] = ("plain",)
    reserved: Sequence[tuple[Collection[str], Choice[bool]]] = ()
    """Groups of registers, and when each is reserved. `function=KIND` is among the facts."""
    dwarf_numbers: Choice[Sequence[int]] = field(default=Choice([()]))
    """The DWARF number of each register; negative where it has none."""
    immediates: Choice[Mapping[int, Sequence[range]]] = field(default=Choice([{}]))
    """The values that each `OperandInfo.raw_type` allows."""

    sections: Mapping[str, object] = field(default_factory=dict)
    """Further JSON values, which `Target.section` gives back by name."""


@dataclass(frozen=True, kw_only=True)
class CommonDescription:
    """What a target file says about its LLVM as a whole."""

    llvm_version: str
    generic_opcodes: Sequence[Opcode] = ()
    intrinsics: Sequence[Intrinsic] = ()
    passes: Sequence[Pass] = ()
    pipeline_passes: Sequence[str] = ()
    """The names that `-passes=` takes."""
