"""Telling which registers a function reserves, from those that it reads without setting them."""

from mirtool.backends import backend_for
from mirtool.model import Block, BlockLiveIn, Function
from mirtool.target import Subtarget


def explain_undefined_reads(function: Function, subtarget: Subtarget, is_whole: bool) -> bool:
    """Reserve the registers that are read and never defined, through `machineFunctionInfo`.

    In a piece of a function, they become live-ins instead. Return whether one of them is the frame
    pointer, which only an attribute can reserve.
    """
    undefined: set[str] = set()
    for block in function.blocks:
        names = _undefined_reads(block, subtarget)
        if is_whole:
            undefined |= names
        else:
            block.liveins += (
                BlockLiveIn(f"${name}") for name in sorted(names - subtarget.reserved)
            )
    if state := backend_for(subtarget.target.name).state_reserving(undefined):
        function.machine_function_info = state
    return bool(undefined & subtarget.reserved_in("frame-pointer") - subtarget.reserved_in("plain"))


def _undefined_reads(block: Block, subtarget: Subtarget) -> set[str]:
    registers, found, units = subtarget.registers, set(), 0
    for live_in in block.liveins:
        units |= each.units if (each := registers.get(live_in.register[1:])) else 0
    for instruction in block.instructions:
        for operand in (*instruction.uses, *instruction.defs):
            if operand.is_physical and (register := registers.get(operand.name[1:])):
                if operand.is_def:
                    units |= register.units
                elif operand.reads and not register.units & units:
                    found.add(register.name)
    return found
