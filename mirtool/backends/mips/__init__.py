"""The frame registers and branches of Mips."""

from typing import TYPE_CHECKING

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.frame import Frame
from mirtool.model import Block
from mirtool.target import Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext


class Mips(KnownBackend):
    jumps = "[BJ](_MM)?|BC(_MMR6)?"
    conditionals = (
        "B(EQ|NE)(_MM|64)?|B[GL][TE]Z(64)?|BC1[TF]|B(EQ|NE)ZC_MM|BBIT[01](32)?"
        "|B(EQZ?|NEZ?|LTU?|GEU?|[GL][TE]Z)C(64|_MMR6)?"
    )

    def alignment(self, context: "FunctionContext") -> int:
        return 16 if "-S128" in subtarget_of(context).data_layout else 8

    def maybe_reserved(self, context: "FunctionContext") -> frozenset[str]:
        """These attributes change the subtarget in ways that the tables do not follow."""
        attributes = context.ir.attributes if context.ir else {}
        if "mips16" in attributes or "saveS2" in attributes:
            return context.reserved | {"ra", "ra_64", "t0", "t1", "s0", "s2"}
        return context.reserved

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not subtarget.has("mips16"):
            return super().reserves_frame_pointer(frame, subtarget)
        return frame.needs_pointer_unaligned and not frame.is_naked

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        can_realign = not (frame.is_naked or subtarget.has("mips16"))
        return can_realign and super().has_base_pointer(frame, subtarget)

    def analyze_branch(self, context: "FunctionContext", block: Block) -> exits.Exit | None:
        if subtarget_of(context).has("mips16") or (
            context.ir and "mips16" in context.ir.attributes
        ):
            return None
        return exits.read_whole(self.branches(context, block), allows_dead_jump=False)
