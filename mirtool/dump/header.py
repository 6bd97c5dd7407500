"""Working out the parts of a function's header that a dump only hints at."""

from mirtool.analysis import CFG
from mirtool.dialect import Dialect
from mirtool.dump.constants import typed_constant
from mirtool.dump.log import Dump
from mirtool.dump.losses import Loss
from mirtool.edit.inferred import barriers
from mirtool.model import (
    ConstantRef,
    FrameInfo,
    Function,
    LowLevelType,
    MemoryArea,
    Register,
)
from mirtool.model.mapping import keys_of
from mirtool.target import OpcodeFlag, Subtarget

_INFERRED = {"is_ssa": "IsSSA", "no_phis": "NoPHIs", "no_vregs": "NoVRegs"}
"""The properties that llc infers unless their keys are given, with their names in a dump."""


def finish_header(
    function: Function, dump: Dump, dialect: Dialect, subtarget: Subtarget | None, losses: set[Loss]
) -> None:
    """Complete the header from the body and the target."""
    for field, name in _INFERRED.items():
        if dump.is_whole and dialect.has_key(keys_of(Function)[field].name, None):
            setattr(function, field, name in (dump.properties or ()))
    if function.jump_table:
        losses.add(Loss.JUMP_TABLES)
    _type_constants(function, losses)
    _drop_unused_live_in_copies(function)
    if dump.is_whole:
        _end_blocks(function, subtarget)
    if subtarget:
        _describe_frame(function, subtarget)


def _type_constants(function: Function, losses: set[Loss]) -> None:
    """Give each constant a type. Its size is that of a load from it, or else its alignment."""
    loaded = {
        operand.id: memory.size.number * (memory.size.lanes or 1) // 8
        for instruction in function.instructions()
        for memory in instruction.memory
        if memory.pointer == MemoryArea("constant-pool")
        if isinstance(memory.size, LowLevelType) and memory.size.kind != "p"
        for operand in instruction.operands
        if isinstance(operand, ConstantRef)
    }
    for constant in function.constants or ():
        size = loaded.get(constant.id) or constant.alignment or 4
        value = typed_constant(constant.value or "", size)
        losses.add(Loss.CONSTANT_TYPES if value else Loss.CONSTANTS)
        constant.value = value or f"i{8 * size} 0"


def _drop_unused_live_in_copies(function: Function) -> None:
    """Drop each live-in's virtual register that no instruction names, since it has no class."""
    operands = (each for instruction in function.instructions() for each in instruction.operands)
    named = {each.name for each in operands if isinstance(each, Register)}
    for live_in in function.liveins or ():
        if live_in.virtual_reg not in named:
            live_in.virtual_reg = None


def _end_blocks(function: Function, subtarget: Subtarget | None) -> None:
    """Write an empty `successors:` where the dump lists none and llc would infer some."""
    cfg = CFG(function, barriers(subtarget))
    for block, successors in zip(function.blocks, cfg.successors, strict=True):
        if block.successors is None and successors:
            block.successors = []


def _describe_frame(function: Function, subtarget: Subtarget) -> None:
    for entry in (*(function.fixed_stack or ()), *(function.stack or ())):
        if entry.offset is not None:
            entry.offset += subtarget.local_area_offset
    names = {instruction.opcode for instruction in function.instructions()}
    flags = [opcode.flags for name in names if (opcode := subtarget.opcodes.get(name))]
    has_calls = any(each & OpcodeFlag.CALL and not each & OpcodeFlag.RETURN for each in flags)
    if has_calls or names & {subtarget.call_frame_setup, subtarget.call_frame_destroy}:
        info = function.frame_info = function.frame_info or FrameInfo()
        info.adjusts_stack, info.has_calls = True, has_calls
