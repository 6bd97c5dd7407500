"""LLVM's own programs. Every subprocess that mirtool starts is started here."""

from mirtool.llvm.complaints import Complaint, ComplaintKind
from mirtool.llvm.confinement import trusted
from mirtool.llvm.llc import Llc, LlcResult
from mirtool.llvm.process import Finished, run_process, thread_pool
from mirtool.llvm.tools import ToolNotFoundError, find_tool, resolve_tool, tool_version

__all__ = [
    "Complaint",
    "ComplaintKind",
    "Finished",
    "Llc",
    "LlcResult",
    "ToolNotFoundError",
    "find_tool",
    "resolve_tool",
    "run_process",
    "thread_pool",
    "tool_version",
    "trusted",
]
