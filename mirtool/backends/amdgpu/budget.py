"""How many registers an AMDGPU function may use. All the others are reserved.

The waves that run on one SIMD share its register files. A function is given the largest
allocation with which as many waves still fit as its work group, or its attributes, call for.
"""

from collections.abc import Mapping
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from mirtool.backends.amdgpu.isa import generation
from mirtool.dialect import Dialect
from mirtool.target import Subtarget

_GRAPHICS_STAGES = frozenset(f"amdgpu_{stage}s" for stage in "vlhegp")
_KERNELS = frozenset(("amdgpu_kernel", "spir_kernel"))
ENTRY_POINTS = _GRAPHICS_STAGES | _KERNELS | {"amdgpu_cs"}
_MOST_WORK_ITEMS = 1024
_NAMES_PER_FILE = 256


class Budget(NamedTuple):
    """The number of registers in each file that are not reserved."""

    sgpr: int
    vgpr: int
    agpr: int


class RegisterFile(NamedTuple):
    """One of a SIMD's register files."""

    size: int
    block: int
    """A wave is given registers in blocks of this many."""
    most: int
    """The largest allocation that one wave can have."""

    def allocation(self, waves: int, overhead: int = 0) -> int:
        """The largest allocation that leaves room for so many waves, each with some overhead."""
        largest_first = range(self.size, -1, -self.block)
        return min(self.most, next(n for n in largest_first if (n + overhead) * waves <= self.size))


def _vector_file(subtarget: Subtarget) -> RegisterFile:
    """A register of a wave of 32 lanes is half as large, so there are twice as many."""
    if subtarget.has("gfx90a-insts"):
        return RegisterFile(512, 8, 512)
    if subtarget.has("allocate1_5xvgprs") or subtarget.has("1536-physical-vgprs"):
        size, block = 768, 12
    else:
        size = 512 if generation(subtarget) >= 10 else 256
        block = 8 if subtarget.has("gfx10-3-insts") else 4
    scale = 2 if subtarget.wave_size == 32 else 1
    most = 512 * scale if subtarget.has("1024-addressable-vgprs") else _NAMES_PER_FILE
    return RegisterFile(size * scale, block * scale, most)


@lru_cache(maxsize=1024)
def budget_of(
    subtarget: Subtarget,
    dialect: Dialect,
    convention: str,
    attributes: tuple[tuple[str, str], ...],
    *,
    may_use_agprs: bool,
    forbids_xnack: bool,
) -> Budget | None:
    """A function's budget; None if it has attributes whose effect mirtool does not follow."""
    given = dict(attributes)
    return _Demands(subtarget, dialect, convention, given, may_use_agprs, forbids_xnack).budget()


class _Demands(NamedTuple):
    """The properties of a function that decide its budget."""

    subtarget: Subtarget
    dialect: Dialect
    convention: str
    attributes: Mapping[str, str]
    may_use_agprs: bool
    forbids_xnack: bool

    def budget(self) -> Budget | None:
        given = {name.removeprefix("amdgpu-") for name in self.attributes}
        if self.subtarget.has("dynamic-vgpr") or given & {
            *("lds-size", "dynamic-vgpr-block-size", "num-sgpr")
        }:
            return None
        # A request is dropped if it contradicts the most waves that the function can have.
        limits_waves = len(self._numbers("amdgpu-waves-per-eu")) > 1 and "num-vgpr" in given
        has_large_groups = min(self._numbers("amdgpu-flat-work-group-size"), default=1) > 64
        if limits_waves or (has_large_groups and given & {"waves-per-eu", "num-vgpr"}):
            return None
        waves = self._waves()
        return Budget(self._sgprs(waves), *self._vgprs_and_agprs(waves))

    def _numbers(self, attribute: str) -> list[int]:
        """The numbers of an attribute such as `"2,4"`; none if it is absent or malformed."""
        parts = [part.strip() for part in self.attributes.get(attribute, "").split(",")]
        return list(map(int, parts)) if all(map(str.isdecimal, parts)) else []

    def _waves(self) -> int:
        """The number of waves that must fit on one SIMD."""
        subtarget, lanes = self.subtarget, self.subtarget.wave_size or 64
        match self._numbers("amdgpu-flat-work-group-size"):
            case [least, most] if 1 <= least <= most <= _MOST_WORK_ITEMS:
                work_items = most
            case _:
                work_items = lanes if self.convention in _GRAPHICS_STAGES else _MOST_WORK_ITEMS
        has_two_simds = generation(subtarget) >= 10 and subtarget.has("cumode")
        simds = 2 if has_two_simds and not subtarget.has("gfx1250-insts") else 4
        needed = ceil(work_items / lanes / simds)
        asked = self._numbers("amdgpu-waves-per-eu")
        is_possible = asked and needed <= asked[0] <= asked[-1] <= _wave_slots(subtarget)
        return asked[0] if is_possible else needed

    def _vgprs_and_agprs(self, waves: int) -> tuple[int, int]:
        subtarget = self.subtarget
        is_one_file = subtarget.has("gfx90a-insts")
        total = _vector_file(subtarget).allocation(waves)
        if asked := sum(self._numbers("amdgpu-num-vgpr")[:1]):
            total = min(total, 2 * asked if is_one_file else asked)
        if not is_one_file:
            return total, total if subtarget.has("mai-insts") else 0
        kept, wanted = self._agprs_asked_for(total)
        vgprs = min(total - kept, _NAMES_PER_FILE)
        return vgprs, min(total - vgprs, wanted)

    def _agprs_asked_for(self, total: int) -> tuple[int, int]:
        """Where both kinds share a file, the least and the most registers that go to AGPRs."""
        if not self.dialect.has("an attribute divides VGPRs from AGPRs"):
            return (total // 2, total // 2) if self.may_use_agprs else (0, total)
        if not (asked := self._numbers("amdgpu-agpr-alloc")):
            return total // 2, total // 2
        kept = min(ceil(asked[0] / 4) * 4, _NAMES_PER_FILE, total)
        return kept, max(kept, asked[1] if asked[1:] else total)

    def _sgprs(self, waves: int) -> int:
        """From gfx10 on, each wave has a full set. Before, special registers take the last ones."""
        subtarget, family = self.subtarget, generation(self.subtarget)
        if family >= 10:
            return 106
        file = RegisterFile(800, 16, 112) if family >= 8 else RegisterFile(512, 8, 104)
        allocation = file.allocation(waves, overhead=16 if subtarget.has("trap-handler") else 0)
        if self._has_flat_scratch():
            special = 6 if family >= 8 else 4
        else:
            special = 4 if subtarget.has("xnack-support") and not self.forbids_xnack else 2
        if subtarget.has("sgpr-init-bug"):  # These GPUs always allocate 96.
            return min(96 - special, allocation)
        return min(allocation - special, 102 if family >= 8 else 104)

    def _has_flat_scratch(self) -> bool:
        """Whether the function has the FLAT_SCRATCH register pair."""
        has, attributes = self.subtarget.has, self.attributes
        if has("architected-flat-scratch"):
            return True
        if self.convention not in ENTRY_POINTS or not has("flat-address-space"):
            return False
        if has("enable-flat-scratch") and has("flat-scratch-insts"):
            return True
        if self.convention not in _KERNELS or self.subtarget.triple.os not in ("amdhsa", "mesa3d"):
            return False
        if self.dialect.has("a kernel sets up flat scratch unless told not to"):
            return "amdgpu-no-flat-scratch-init" not in attributes
        return "amdgpu-calls" in attributes or "amdgpu-stack-objects" in attributes


def _wave_slots(subtarget: Subtarget) -> int:
    """The most waves that a SIMD can hold, however few registers they use."""
    if subtarget.has("gfx90a-insts"):
        return 8
    if generation(subtarget) < 10:
        return 10
    return 16 if subtarget.has("gfx10-3-insts") else 20
