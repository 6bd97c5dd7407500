"""WebAssembly's branches."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from mirtool.backends import exits
from mirtool.backends.base import Backend, BackwardsBackend, KnownBackend, subtarget_of
from mirtool.backends.exits import Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Immediate, Instruction
from mirtool.target import OpcodeFlag, Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext
    from mirtool.rulekit.instruction import InstructionContext


class WebAssembly(KnownBackend):
    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        info = context.function.machine_function_info
        if info and info.is_cfg_stackified:
            return None
        return exits.read_forwards(self.terminators(context, block))
