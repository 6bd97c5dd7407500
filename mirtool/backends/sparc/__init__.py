"""Sparc's reserved registers."""

from collections.abc import Iterable

from mirtool.backends.base import KnownBackend
from mirtool.backends.frame import Frame
from mirtool.target import Subtarget


class Sparc(KnownBackend):
    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        return ("g2", "g3", "g4") if frame.selection.is_on("sparc-reserve-app-registers") else ()
