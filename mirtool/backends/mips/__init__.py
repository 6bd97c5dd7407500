"""The frame registers and branches of Mips."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend, subtarget_of
from mirtool.backends.frame import Frame
from mirtool.model import Block
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget


class Mips(KnownBackend):
    ignored_predicates: ClassVar[Mapping[str, str]] = {
        # For microMIPS, llc also uses the instructions of standard Mips and of earlier releases.
        "NotInMicroMips": "micromips",
        "NotMips32r6": "micromips",
        "IsPTR64bit": "gp64",  # Only the assembler turns the feature `ptr64` on.
    }

    def maybe_reserved(self, context: FunctionContext) -> frozenset[str]:
        """The attributes `mips16` and `saveS2` reserve registers that the tables do not show."""
        attributes = context.ir.attributes if context.ir else {}
        if "mips16" in attributes or "saveS2" in attributes:
            return context.reserved | {"ra", "ra_64", "t0", "t1", "s0", "s2"}
        return context.reserved

    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        """Code that does not use `$gp` for calls may use it to reach small data."""
        uses_small_data = frame.selection.is_on("mgpopt") and subtarget.has("noabicalls")
        return ("gp",) if uses_small_data else ()

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        if not subtarget.has("mips16"):
            return super().reserves_frame_pointer(frame, subtarget)
        return frame.needs_pointer_unaligned and not frame.is_naked

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        can_realign = not (frame.is_naked or subtarget.has("mips16"))
        return can_realign and super().has_base_pointer(frame, subtarget)

    def analyze_branch(self, context: FunctionContext, block: Block) -> exits.Exit | None:
        if subtarget_of(context).has("mips16") or (
            context.ir and "mips16" in context.ir.attributes
        ):
            return None
        return exits.read_whole(self.terminators(context, block), allows_dead_jump=False)
