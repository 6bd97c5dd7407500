"""SystemZ's frame pointer and branches."""

from mirtool.backends import exits
from mirtool.backends.base import BackwardsBackend
from mirtool.backends.exits import Exit, TerminatorKind
from mirtool.backends.frame import Frame
from mirtool.model import Immediate, Instruction
from mirtool.rulekit.context import FunctionContext
from mirtool.target import Subtarget


class SystemZ(BackwardsBackend):
    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        is_kept = frame.keeps_pointer and subtarget.triple.os != "zos"
        return (frame.is_dynamic or is_kept) and not frame.is_naked

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        kind = super().kind_of(context, instruction)
        if exits.placed_target(context, instruction) is None:
            return TerminatorKind.OPAQUE
        takes_all = exits.explicit_operands(instruction)[1:2] == [Immediate(15)]
        return TerminatorKind.JUMP if kind is TerminatorKind.CONDITIONAL and takes_all else kind

    def joins(self, branch: Instruction, found: Exit) -> bool:
        return exits.goes_to(branch, found.taken)
