"""A whole target in memory, as an importer hands it to the writer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from mirtool.target.choice import Choice
from mirtool.target.records import (
    Cpu,
    Feature,
    Opcode,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)

Setting = str | int | bool | tuple[str, ...] | None

DEFAULT_SETTINGS: Mapping[str, Setting] = {
    "data_layout": "",
    "pointer_size": 64,
    "vector_index_size": 64,
    "hw_mode": 0,
    "call_frame_setup": None,
    "call_frame_destroy": None,
    "stack_grows_down": True,
    "stack_ids": ("default", "noalloc"),
    "uses_sjlj_exceptions": False,
    "tracks_subreg_liveness": False,
    "callee_saved": (),
}
"""The attributes of `Subtarget` that are plain values, and what each is unless described."""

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
    """Each way to start one of its triples, with LLVM's own name for that architecture."""
    marches: Mapping[str, str] = field(default_factory=dict)
    """Each value of `-march`, with its architecture."""

    opcodes: Choice[Sequence[Opcode]]
    registers: Sequence[Register]
    classes: Choice[Sequence[RegisterClass]]
    subreg_indices: Choice[Sequence[SubregIndex]] = field(default=Choice([()]))
    banks: Choice[Sequence[RegisterBank]] = field(default=Choice([()]))
    register_masks: Sequence[RegisterMask] = ()
    flags: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """Names with their values, for any of `FLAG_TABLES`."""

    features: Sequence[Feature] = ()
    cpus: Sequence[Cpu] = ()
    default_features: Choice[tuple[str, ...]] = field(default=Choice([()]))
    """By triple: all the features of a subtarget whose CPU is none or `generic`."""
    adjusted_features: Mapping[str, Choice[bool]] = field(default_factory=dict)
    """Features that the target turns on or off itself. Here the `has=` facts are the features
    that were asked for."""

    settings: Mapping[str, Choice[Setting]] = field(default_factory=dict)
    """Any of `DEFAULT_SETTINGS`."""
    function_kinds: Sequence[str] = ("plain",)
    reserved: Sequence[tuple[Collection[str], Choice[bool]]] = ()
    """Groups of registers, and when each is reserved. `function=KIND` is among the facts."""
    dwarf_numbers: Choice[Sequence[int]] = field(default=Choice([()]))
    """One for each register; negative where it has none."""
    immediates: Choice[Mapping[int, Sequence[range]]] = field(default=Choice([{}]))
    """The values that each `OperandInfo.raw_type` allows."""

    sections: Mapping[str, object] = field(default_factory=dict)
    """Further JSON values, which `Target.section` gives back by name."""
