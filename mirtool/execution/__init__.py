"""Running compiled code in an emulator, to judge instruction selection and the passes after it.

`finish` has llc make an object file. `compare_with_reference` compares one of its functions with
the interpreter, and `compare_code` with the same function from another compilation.
"""

from mirtool.execution.code import Code, CompileError, finish, require_emulator
from mirtool.execution.comparing import compare_code, compare_with_reference
from mirtool.execution.processors import can_execute

__all__ = [
    "Code",
    "CompileError",
    "can_execute",
    "compare_code",
    "compare_with_reference",
    "finish",
    "require_emulator",
]
