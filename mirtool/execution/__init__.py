"""Running compiled code in an emulator, to judge instruction selection and the passes after it.

`finish` has llc make an object file. `compare_with_reference` holds one of its functions against
the interpreter, and `compare_code` against the same function from another compilation.
"""

from mirtool.execution.architectures import can_execute
from mirtool.execution.code import Code, CompileError, finish, require_emulator
from mirtool.execution.comparing import compare_code, compare_with_reference

__all__ = [
    "Code",
    "CompileError",
    "can_execute",
    "compare_code",
    "compare_with_reference",
    "finish",
    "require_emulator",
]
