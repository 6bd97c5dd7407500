"""Memory operands: what an instruction says about the memory that it touches."""

from typing import Annotated, Literal

from pydantic import Field

from mirtool.model.fields import FrozenNode, Maybe, Sparse, Wide
from mirtool.model.operands import ExternalSymbol, FixedStackRef, GlobalRef, StackRef
from mirtool.model.types import LowLevelType
from mirtool.records import dataclass

MemoryFlag = Literal["volatile", "non-temporal", "dereferenceable", "invariant"]
Ordering = Literal["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"]
Area = Literal["stack", "got", "jump-table", "constant-pool", "unknown-address"]


@dataclass(frozen=True, slots=True, repr=False)
class IRValue(FrozenNode):
    """`%ir.p` or `%ir.0`."""

    name: str | int
    kind: Literal["ir-value"] = "ir-value"


@dataclass(frozen=True, slots=True, repr=False)
class IRConstant(FrozenNode):
    """A constant pointer in backquotes, such as `ptr poison`. Like all IR it stays text."""

    text: str
    kind: Literal["ir-constant"] = "ir-constant"


@dataclass(frozen=True, slots=True, repr=False)
class MemoryArea(FrozenNode):
    """Memory that has no IR value, such as `stack` or `got`."""

    name: Area
    kind: Literal["area"] = "area"


@dataclass(frozen=True, slots=True, repr=False)
class CallEntry(FrozenNode):
    """`call-entry @f`."""

    callee: GlobalRef | ExternalSymbol
    kind: Literal["call-entry"] = "call-entry"


@dataclass(frozen=True, slots=True, repr=False)
class CustomArea(FrozenNode):
    """`custom "GWSResource"`."""

    name: str
    kind: Literal["custom-area"] = "custom-area"


Pointer = Annotated[
    IRValue
    | IRConstant
    | MemoryArea
    | CallEntry
    | CustomArea
    | GlobalRef
    | StackRef
    | FixedStackRef,
    Field(discriminator="kind"),
]


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class MemoryOperand(FrozenNode):
    """`(volatile load (s32) from %ir.p + 4, align 2)`."""

    flags: Sparse[tuple[MemoryFlag, ...]] = ()
    target_flags: Sparse[tuple[str, ...]] = ()
    load: Sparse[bool] = False
    store: Sparse[bool] = False
    sync_scope: Maybe[str] = None
    ordering: Maybe[Ordering] = None
    failure_ordering: Maybe[Ordering] = None
    size: Maybe[LowLevelType | Wide] = None
    """A type, a number of bytes as before LLVM 13, or None for `unknown-size`."""
    pointer: Maybe[Pointer] = None
    offset: Sparse[Wide] = 0
    align: Maybe[Wide] = None
    base_align: Maybe[Wide] = None
    tbaa: Maybe[int] = None
    alias_scope: Maybe[int] = None
    noalias: Maybe[int] = None
    noalias_addrspace: Maybe[int] = None
    range: Maybe[int] = None
    cache_hint: Maybe[int] = None
    addrspace: Maybe[int] = None


MEMORY_METADATA = {
    "!tbaa": "tbaa",
    "!alias.scope": "alias_scope",
    "!noalias": "noalias",
    "!noalias.addrspace": "noalias_addrspace",
    "!range": "range",
    "!mem.cache_hint": "cache_hint",
}
"""The fields that hold a metadata id, by their keyword, in llc's order."""
