"""MSP430's frame pointer."""

from mirtool.backends.base import BackwardsBackend
from mirtool.backends.frame import Frame
from mirtool.target import Subtarget


class MSP430(BackwardsBackend):
    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.needs_pointer_unaligned and not frame.is_naked
