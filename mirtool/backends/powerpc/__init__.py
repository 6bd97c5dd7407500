"""PowerPC's frame registers and branches."""

from collections.abc import Iterable

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import TerminatorKind
from mirtool.backends.frame import Frame
from mirtool.model import Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget


class PowerPC(KnownBackend):
    base_pointer_flag = "ppc-use-base-pointer"

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return "naked" not in frame.attributes and (
            frame.keeps_pointer
            or frame.is_dynamic
            or frame.has_stack_maps
            or bool(frame.function.exposes_returns_twice)
        )

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.is_realigned or frame.selection.is_on("ppc-always-use-base-pointer")

    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        """Position-independent code for 32-bit ELF keeps the address of the GOT in r30."""
        is_elf32 = subtarget.pointer_size == 32 and subtarget.triple.os != "aix"
        if not (is_elf32 and frame.selection.flag_value("relocation-model") == "pic"):
            return ()
        return (
            ("r30", "r29") if "base-pointer" in self.function_kinds(frame, subtarget) else ("r30",)
        )

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        has_block = exits.placed_target(context, instruction)
        return super().kind_of(context, instruction) if has_block else TerminatorKind.OPAQUE
