"""The LLVM IR that a MIR file embeds."""

from mirtool.ir.data_layout import DataLayout
from mirtool.ir.function import IRBlock, IRFunction, IRLocal
from mirtool.ir.index import EntityKind, IREntity, IRIndex

__all__ = ["DataLayout", "EntityKind", "IRBlock", "IREntity", "IRFunction", "IRIndex", "IRLocal"]
