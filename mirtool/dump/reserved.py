"""Telling which registers a function reserves, from those that it reads without setting them."""

from mirtool.backends import backend_for
from mirtool.model import Block, BlockLiveIn, Function
from mirtool.target import Subtarget


def explain_undefined_reads(function: Function, subtarget: Subtarget, is_whole: bool) -> bool:
    """Give the function the state that makes such reads valid, as far as any state can.

    In a piece of a function, the registers become live-ins instead. The result says whether the
    function has to have a frame pointer.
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
