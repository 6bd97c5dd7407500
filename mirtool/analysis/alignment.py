"""The alignment that llc infers for a memory operand."""

from mirtool.ir import DataLayout
from mirtool.model import LowLevelType, MemoryOperand


def natural_alignment(memory: MemoryOperand, layout: DataLayout | None = None) -> int | None:
    """The alignment of an access that states none; None if that needs the missing `layout`."""
    size = memory.size
    if isinstance(size, LowLevelType):
        bits = size.number
        if size.kind == "p":
            if layout is None:
                return None
            bits = layout.pointer_size(size.number)
        size = (bits * (size.lanes or 1) + 7) // 8
    return 1 << (size - 1).bit_length() if size else 1
