"""AArch64's frame registers and branches."""

from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.aarch64.features import FEATURES
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.frame import Frame
from mirtool.model import Block
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget

_NEAR_SP = 255
"""The reach of an unscaled load, which limits the offset of the emergency spill slot."""
_STREAMING = ("aarch64_pstate_sm_enabled", "aarch64_pstate_sm_body")


class AArch64(KnownBackend):
    features = FEATURES
    checks_immediates_by_type = True
    convention_masks: ClassVar[Mapping[str, str]] = {
        "aarch64_sve_vector_pcs": "sve_aapcs$",
        "aarch64_vector_pcs": "aavpcs$",
    }

    def reserved(self, context: FunctionContext) -> frozenset[str]:
        """Free `$fp` if possible. The tables reserve it, since they know no call frame size."""
        reserved, subtarget = super().reserved(context), subtarget_of(context)
        if self.reserves_frame_pointer(Frame(context, self.alignment(context)), subtarget):
            return reserved
        return _without_frame_pointer(subtarget, reserved)

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        system = subtarget.triple.os
        if system == "darwin":
            return True
        is_asked_for = system == "windows" or frame.reserves_pointer
        if is_asked_for and frame.dialect.has("AArch64 reserves an unused frame pointer"):
            return True
        size = frame.max_call_frame_size
        return not frame.is_naked and (
            size is None
            or size > _NEAR_SP
            or bool(frame.function.has_eh_funclets)
            or frame.has_stack_maps
            or frame.needs_pointer
        )

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not (frame.is_dynamic or frame.function.has_eh_funclets):
            return False
        if frame.is_realigned or (frame.info.local_frame_size or 0) > _NEAR_SP:
            return True
        is_streaming = any(name in frame.attributes for name in _STREAMING)
        if not (subtarget.has("sve") or is_streaming):
            return False
        info = frame.function.machine_function_info
        sizes = {info.stack_size_sve, info.stack_size_zpr, info.stack_size_ppr} if info else set()
        return is_streaming or sizes - {None} != {0}

    def analyze_branch(self, context: FunctionContext, block: Block) -> exits.Exit | None:
        branches = self.terminators(context, block)
        if branches and branches[-1][0].opcode.startswith("SpeculationBarrier"):
            branches.pop()
        return exits.read_whole(branches)


@lru_cache(maxsize=256)
def _without_frame_pointer(subtarget: Subtarget, reserved: frozenset[str]) -> frozenset[str]:
    others = reserved - {"fp", "w29"}
    tuples = subtarget.registers["w29"].superregs
    return others.difference(name for name in tuples if others.isdisjoint(name.split("_")))
