"""RISC-V's frame registers and branches."""

from collections.abc import Mapping
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.exits import Exit
from mirtool.backends.frame import Frame
from mirtool.model import Block
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget


class RISCV(KnownBackend):
    convention_masks: ClassVar[Mapping[str, str]] = {"riscv_vector_cc": "lp64._v$|lp64_v$"}

    def alignment(self, context: FunctionContext) -> int:
        subtarget, abi = subtarget_of(context), context.selection.flag_value("target-abi")
        is_embedded = subtarget.has("e") or abi in ("ilp32e", "lp64e")
        return subtarget.pointer_size // 8 if is_embedded else 16

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not frame.is_realigned:
            return False
        # With vector objects about, a call's arguments get no room in the frame.
        has_vectors = subtarget.has("zve32x") and frame.max_call_frame_size != 0
        return frame.is_dynamic or (has_vectors and not frame.is_naked)

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
