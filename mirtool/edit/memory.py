"""Dropping parts of a memory operand without changing its address space or its alignment."""

import re
from dataclasses import replace
from typing import Any

from mirtool.analysis.alignment import natural_alignment
from mirtool.ir import IRIndex, index_of
from mirtool.model import Function, GlobalRef, IRConstant, IRValue, MemoryOperand, Module, StackRef
from mirtool.model.memory import MEMORY_METADATA

_POINTER_TYPE = re.compile(r"\s*ptr(?: +addrspace\((\d{1,8})\))? ")


def ir_of(function: Function, module: Module | None = None) -> IRIndex:
    """The IR of a function's module or, without one, of the file that it was read from."""
    holder = module or function.source
    return index_of(holder.ir if holder else None)


def address_space(memory: MemoryOperand, function: Function, ir: IRIndex) -> int | None:
    """The address space that an access states, or else takes from its IR value.

    It is None where the IR does not tell, and for memory such as the stack, which is the target's.
    """
    if memory.addrspace is not None:
        return memory.addrspace
    match memory.pointer:
        case None:
            return 0
        case IRValue(name):
            ir_function = ir.function_for(function.name)
            if ir_function is None:
                return 0
            value = ir_function.values.get(name)
            return value.address_space if value else None
        case GlobalRef(name):
            return ir.address_space(name)
        case IRConstant(text) if written := _POINTER_TYPE.match(text):
            return int(written[1] or 0)
    return None


def without_metadata(memory: MemoryOperand) -> MemoryOperand:
    """The access without its metadata, such as `!tbaa` and `!range`."""
    nothing: dict[str, Any] = dict.fromkeys(MEMORY_METADATA.values())
    return replace(memory, **nothing)


def without_ir_value(memory: MemoryOperand, function: Function, ir: IRIndex) -> MemoryOperand:
    """The access without its IR value, but with the address space and alignment that this implied.

    The value stays if the IR does not tell its address space.
    """
    if isinstance(memory.pointer, StackRef):
        return replace(memory, pointer=replace(memory.pointer, name=None))
    if not isinstance(memory.pointer, IRValue):
        return memory
    if (space := address_space(memory, function, ir)) is None:
        return memory
    align = memory.align
    base = memory.base_align or align or natural_alignment(memory)
    if base is None and memory.offset:
        return memory
    if base and (memory.offset or memory.base_align):
        # The offset goes with the pointer, so the alignment must say what is left of the base's.
        align = min(base, memory.offset & -memory.offset or base)
        align = None if align == natural_alignment(memory) else align
    return replace(
        memory, pointer=None, offset=0, align=align, base_align=None, addrspace=space or None
    )
