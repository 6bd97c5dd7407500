"""What AMDGPU's C++ knows about encodings, generations and register files."""

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache

from mirtool import model
from mirtool.model.memory import Pointer
from mirtool.target import Opcode, RegisterClass, Subtarget


class Encoding:
    """The bits of `Opcode.ts_flags`, which the bundled releases agree on."""

    SALU = 1 << 0
    VALU = 1 << 1
    SOP2 = 1 << 3
    SOPC = 1 << 4
    SOPK = 1 << 5
    VOP3 = 1 << 10
    SDWA = 1 << 14
    DPP = 1 << 15
    SMRD = 1 << 19
    MIMG = 1 << 20
    VSAMPLE = 1 << 22
    IMAGE = MIMG | 1 << 21 | VSAMPLE
    FLAT = 1 << 24
    DS = 1 << 25
    SPILL = 1 << 26
    GATHER4 = 1 << 37


def encoded_as(bits: int) -> Callable[[Opcode], int]:
    """A rule's test for the opcodes that have one of the `Encoding` bits."""
    return lambda opcode: opcode.ts_flags & bits


class File(IntEnum):
    """The register files that a class draws on, as the bits of `RegisterClass.ts_flags`."""

    NONE = 0
    VGPR = 4
    AGPR = 8
    VECTOR = VGPR | AGPR
    SGPR = 16


def files_of(register_class: RegisterClass) -> int:
    return register_class.ts_flags & (File.VECTOR | File.SGPR)


_GENERATIONS = {"sea-islands": 7, "volcanic-islands": 8, **{f"gfx{n}": n for n in range(9, 14)}}


@lru_cache(maxsize=256)
def generation(subtarget: Subtarget) -> int:
    """The N of gfxN."""
    named = [number for feature, number in _GENERATIONS.items() if subtarget.has(feature)]
    if named or subtarget.has("southern-islands"):
        return max(named, default=6)
    return 7 if subtarget.triple.os == "amdhsa" else 6


def address_space_of(pointer: Pointer) -> int:
    """The stack is private memory, and what else has no IR value is constant memory."""
    if isinstance(pointer, model.CustomArea):
        return 0
    is_stack_object = isinstance(pointer, model.StackRef | model.FixedStackRef)
    return 5 if is_stack_object or pointer == model.MemoryArea("stack") else 4


def processor(subtarget: Subtarget) -> str:
    """The GPU, for a message."""
    return subtarget.cpu or "the default GPU"
