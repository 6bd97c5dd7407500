"""RISC-V's frame registers and branches."""

from collections.abc import Mapping
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import Exit
from mirtool.backends.frame import Frame
from mirtool.backends.riscv.features import FEATURES
from mirtool.model import Block
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget


class RISCV(KnownBackend):
    features = FEATURES
    checks_immediates_by_type = True
    convention_masks: ClassVar[Mapping[str, str]] = {"riscv_vector_cc": "lp64._v$|lp64_v$"}

    def alignment(self, context: FunctionContext) -> int:
        embedded = {"ilp32e": 4, "lp64e": 8}.get(context.selection.flag_value("target-abi") or "")
        return embedded or super().alignment(context)

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not frame.is_realigned:
            return False
        # With vector objects about, a call's arguments get no room in the frame.
        has_vectors = subtarget.has("zve32x") and frame.max_call_frame_size != 0
        return frame.is_dynamic or (has_vectors and not frame.is_naked)

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
