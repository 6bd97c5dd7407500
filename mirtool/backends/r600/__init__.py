"""R600's address spaces."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from mirtool.backends import exits
from mirtool.backends.amdgpu.isa import address_space_of
from mirtool.backends.base import Backend, BackwardsBackend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.model.memory import Pointer
from mirtool.target import OpcodeFlag, Subtarget


class R600(Backend):
    def address_space_of(self, pointer: Pointer) -> int:
        return address_space_of(pointer)
