"""How many registers an AMDGPU function may use. All the others are reserved.

A compute unit shares its registers among the waves that run on it, so the budget follows from
the fewest waves that the function has to leave room for.
"""

from collections.abc import Mapping
from typing import NamedTuple

from mirtool.backends.amdgpu.isa import generation
from mirtool.target import Subtarget

_SHADERS = frozenset(f"amdgpu_{stage}s" for stage in "vlhegp")
_KERNELS = frozenset(("amdgpu_kernel", "spir_kernel"))
ENTRY_POINTS = _SHADERS | _KERNELS | {"amdgpu_cs"}
_LARGEST_GROUP = 1024
_FILE_SIZE = 256
_UNMODELLED = ("amdgpu-lds-size", "amdgpu-dynamic-vgpr-block-size", "amdgpu-num-sgpr")


class Budget(NamedTuple):
    """The registers of each file that are not reserved."""

    sgpr: int
    vgpr: int
    agpr: int


class Demands(NamedTuple):
    """What a function asks for."""

    convention: str
    attributes: Mapping[str, str]
    uses_agprs: bool
    """This matters up to LLVM 20."""
    forbids_xnack: bool

    def pair(self, attribute: str, default: tuple[int, int]) -> tuple[int, int]:
        """An attribute such as `"2,4"`, whose second number may be left out."""
        first, _, second = (
            part.strip() for part in self.attributes.get(attribute, "").partition(",")
        )
        if not first.isdecimal():
            return default
        return int(first), int(second) if second.isdecimal() else default[1]


def is_sure(subtarget: Subtarget, demands: Demands) -> bool:
    """Whether nothing that `budget` leaves out could make it smaller or larger."""
    attributes = demands.attributes
    if subtarget.has("dynamic-vgpr") or any(name in attributes for name in _UNMODELLED):
        return False
    # Large work groups lower the most waves, against which other requests are checked.
    has_large_groups = demands.pair("amdgpu-flat-work-group-size", (1, 1))[0] > 64
    has_requests = "amdgpu-waves-per-eu" in attributes or "amdgpu-num-vgpr" in attributes
    return not (has_large_groups and has_requests)


def budget(subtarget: Subtarget, llvm: int, demands: Demands) -> Budget:
    waves = _waves(subtarget, llvm, demands)
    vectors = _vector_registers(subtarget, llvm, demands, waves)
    if subtarget.has("gfx90a-insts"):
        vgprs, agprs = _shared_out(vectors, llvm, demands)
    else:
        vgprs, agprs = vectors, vectors if subtarget.has("mai-insts") else 0
    return Budget(_sgprs(subtarget, llvm, demands, waves[0]), vgprs, agprs)


def _most_waves(subtarget: Subtarget) -> int:
    if subtarget.has("gfx90a-insts"):
        return 8
    return 10 if generation(subtarget) < 10 else 16 if subtarget.has("gfx10-3-insts") else 20


def _waves(subtarget: Subtarget, llvm: int, demands: Demands) -> tuple[int, int]:
    """The fewest and the most waves on one execution unit."""
    lanes = subtarget.wave_size or 64
    default = 1, lanes if demands.convention in _SHADERS else _LARGEST_GROUP
    smallest, group = demands.pair("amdgpu-flat-work-group-size", default)
    if not 1 <= smallest <= group <= _LARGEST_GROUP:
        group = default[1]
    is_halved = generation(subtarget) >= 10 and subtarget.has("cumode")
    units = 2 if is_halved and not (llvm >= 22 and subtarget.has("gfx1250-insts")) else 4
    fewest, most = -(-group // (lanes * units)), _most_waves(subtarget)
    low, high = demands.pair("amdgpu-waves-per-eu", (fewest, most))
    return (low, high) if fewest <= low <= high <= most else (fewest, most)


def _vector_registers(
    subtarget: Subtarget, llvm: int, demands: Demands, waves: tuple[int, int]
) -> int:
    total, granule, addressable = _vector_file(subtarget)

    def share(count: int) -> int:
        return total // count // granule * granule

    most, least = min(share(waves[0]), addressable), 0
    if share(waves[1]) != share(_most_waves(subtarget)):
        count = max(waves[1], total // (-(-addressable // granule) * granule))
        least = min(1 + min(share(count) - granule, share(count + 1)), addressable)
    asked = demands.pair("amdgpu-num-vgpr", (most, 0))[0]
    if asked != most and subtarget.has("gfx90a-insts"):
        asked *= 2
    if llvm >= 21:
        return min(max(asked, least), most)
    return asked if asked and least <= asked <= most else most


def _vector_file(subtarget: Subtarget) -> tuple[int, int, int]:
    """Its registers, how many are handed out at a time, and how many one wave can name."""
    if subtarget.has("gfx90a-insts"):
        return 512, 8, 512
    halves = 2 if subtarget.wave_size == 32 else 1
    addressable = 512 * halves if subtarget.has("1024-addressable-vgprs") else _FILE_SIZE
    if subtarget.has("allocate1_5xvgprs"):
        return 768 * halves, 12 * halves, addressable
    total = 512 * halves if generation(subtarget) >= 10 else _FILE_SIZE
    return total, (8 if subtarget.has("gfx10-3-insts") else 4) * halves, addressable


def _shared_out(vectors: int, llvm: int, demands: Demands) -> tuple[int, int]:
    """From gfx90a on, VGPRs and AGPRs come out of one file."""
    half = vectors // 2
    if llvm < 21:
        least, most = (half, half) if demands.uses_agprs else (0, vectors)
    elif "amdgpu-agpr-alloc" in demands.attributes:
        least, most = demands.pair("amdgpu-agpr-alloc", (0, vectors))
        least = min(-(-least // 4) * 4, _FILE_SIZE, vectors)
        most = max(least, most)
    else:
        least = most = half
    vgprs = min(vectors - least, _FILE_SIZE)
    return vgprs, min(vectors - vgprs, most)


def _sgprs(subtarget: Subtarget, llvm: int, demands: Demands, waves: int) -> int:
    family = generation(subtarget)
    if family >= 10:
        return 106
    total, granule, usable, addressable = (800, 16, 112, 102) if family >= 8 else (512, 8, 104, 104)
    share = total // waves - (16 if subtarget.has("trap-handler") else 0)
    share = share // granule * granule
    if subtarget.has("sgpr-init-bug"):
        return min(96 - _special_sgprs(subtarget, llvm, demands), share)
    return min(min(share, usable) - _special_sgprs(subtarget, llvm, demands), share, addressable)


def _special_sgprs(subtarget: Subtarget, llvm: int, demands: Demands) -> int:
    """Before gfx10, VCC, XNACK_MASK and FLAT_SCRATCH take the place of the last SGPRs."""
    if subtarget.has("architected-flat-scratch") or _sets_up_flat_scratch(subtarget, llvm, demands):
        return 6 if generation(subtarget) >= 8 else 4
    return 4 if subtarget.has("xnack-support") and not demands.forbids_xnack else 2


def _sets_up_flat_scratch(subtarget: Subtarget, llvm: int, demands: Demands) -> bool:
    if demands.convention not in ENTRY_POINTS or not subtarget.has("flat-address-space"):
        return False
    if subtarget.has("enable-flat-scratch") and subtarget.has("flat-scratch-insts"):
        return True
    if demands.convention not in _KERNELS or subtarget.triple.os not in ("amdhsa", "mesa3d"):
        return False
    if llvm < 20:
        return "amdgpu-calls" in demands.attributes or "amdgpu-stack-objects" in demands.attributes
    return "amdgpu-no-flat-scratch-init" not in demands.attributes
