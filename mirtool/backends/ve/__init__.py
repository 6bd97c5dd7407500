"""VE's hooks."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from mirtool.backends import exits
from mirtool.backends.base import Backend, BackwardsBackend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.target import OpcodeFlag, Subtarget


class VE(KnownBackend):
    """It is like the usual target."""
