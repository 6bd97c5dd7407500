"""Which LLVM, target, CPU and features a file is meant for."""

from mirtool.selection.options import TargetOptions
from mirtool.selection.selection import Selection
from mirtool.selection.version import select_target

__all__ = ["Selection", "TargetOptions", "select_target"]
