"""Sparc's reserved registers."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from mirtool.backends import exits
from mirtool.backends.base import Backend, BackwardsBackend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.target import OpcodeFlag, Subtarget


class Sparc(KnownBackend):
    def set_aside(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        return ("g2", "g3", "g4") if frame.selection.is_on("sparc-reserve-app-registers") else ()
