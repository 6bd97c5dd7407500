"""WebAssembly's branches."""

from mirtool.backends import exits
from mirtool.backends.base import KnownBackend
from mirtool.backends.exits import Exit
from mirtool.model import Block
from mirtool.rulekit.context import FunctionContext


class WebAssembly(KnownBackend):
    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        info = context.function.machine_function_info
        if info and info.is_cfg_stackified:
            return None
        return exits.read_forwards(self.terminators(context, block))
