"""Dropping debug information, metadata and IR names, from the machine code and from the IR."""

from dataclasses import replace

from mirtool.edit.comments import drop_key, drop_successors_line
from mirtool.edit.editor import Editor
from mirtool.edit.inferred import even_out, is_even, sure_successors
from mirtool.edit.ir_pruning import prune_metadata
from mirtool.edit.memory import ir_of, without_ir_value, without_metadata
from mirtool.edit.renaming import rename_in_header
from mirtool.ir.stripping import strip_debug_info, strip_metadata, strip_module_flags
from mirtool.model import BlockRef, Function, MetadataRef, Module, Operand, StackRef
from mirtool.model.body import ATTACHMENTS
from mirtool.model.fields import Refers
from mirtool.model.mapping import keys_of
from mirtool.model.probabilities import probabilities
from mirtool.model.references import attached, table_entries
from mirtool.target import Subtarget

_DEBUG_KEYS = (
    *("debug_instr_ref", "tracks_debug_user_values", "debug_value_substitutions"),
    *("entry_values", "call_sites"),
)
_DEBUG_ATTACHMENTS = ("debug_location", "debug_instr_number", "heap_alloc_marker")


def drop_debug_info(module: Module) -> None:
    """Drop debug instructions, locations, variables and call sites, and their metadata."""
    for function in module.functions:
        for field in _DEBUG_KEYS:
            drop_key(function, function, field)
        _drop_from_tables(function, Refers.METADATA)
        Editor(function).erase(*(each for each in function.instructions() if each.is_debug))
        for instruction in function.instructions():
            for field in _DEBUG_ATTACHMENTS:
                setattr(instruction, field, None)
    strip_debug_info(module)
    prune_metadata(module)


def _drop_from_tables(function: Function, kind: Refers) -> None:
    """Drop the keys that refer to that kind of thing from the entries of the header's tables."""
    for entry in table_entries(function):
        for field, key in keys_of(type(entry)).items():
            if key.refers is kind:
                drop_key(function, entry, field)


def drop_metadata(module: Module) -> None:
    """Drop metadata such as `!tbaa` and `!range`. Debug information and the module's flags stay."""
    for function in module.functions:
        for instruction in function.instructions():
            for keyword, _ in attached(instruction, Refers.METADATA):
                if ATTACHMENTS[keyword] not in _DEBUG_ATTACHMENTS:
                    setattr(instruction, ATTACHMENTS[keyword], None)
            instruction.memory = tuple(map(without_metadata, instruction.memory))
            if instruction.opcode.startswith("INLINEASM"):
                operands = instruction.operands
                instruction.operands = [op for op in operands if not isinstance(op, MetadataRef)]
        operands = [each for i in function.instructions() if not i.is_debug for each in i.operands]
        if not any(isinstance(operand, MetadataRef) for operand in operands):
            drop_key(function, function, "machine_metadata_nodes")
    strip_metadata(module)
    prune_metadata(module)


def drop_module_flags(module: Module) -> None:
    """Drop flags such as the PIC level and the ABI. Those of debug information stay."""
    strip_module_flags(module)
    prune_metadata(module)


def drop_probabilities(function: Function) -> None:
    """Make the successors of each block equally likely."""
    for block in function.blocks:
        even_out(block)


def drop_successors(function: Function, subtarget: Subtarget | None = None) -> None:
    """Drop each list of equally likely successors that llc would infer, even in another order."""
    for block, inferred in zip(function.blocks, sure_successors(function, subtarget), strict=True):
        written = block.successors
        if written is None or inferred is None or not is_even(probabilities(written)):
            continue
        if sorted(edge.number for edge in written) == sorted(inferred):
            drop_successors_line(block)


def drop_ir_references(function: Function, module: Module | None = None) -> None:
    """Drop the IR's names from blocks, stack objects and memory operands.

    A memory operand then states the address space that it took from the IR of `module`, by default
    that of the function's file. A block whose address is taken keeps its reference.
    """
    ir = ir_of(function, module)
    _drop_from_tables(function, Refers.IR_VALUE)
    rename_in_header(function, {}, keep_ir_names=False)
    for block in function.blocks:
        block.name = block.ir_block = None
        if block.successors:
            block.successors = [replace(edge, name=None) for edge in block.successors]
        for instruction in block.instructions:
            instruction.operands = list(map(without_ir_name, instruction.operands))
            instruction.memory = tuple(
                without_ir_value(each, function, ir) for each in instruction.memory
            )


def drop_all_ir_references(module: Module) -> None:
    for function in module.functions:
        drop_ir_references(function, module)


def drop_ir(module: Module) -> None:
    module.ir = None


def without_ir_name(operand: Operand) -> Operand:
    """The operand without the IR's name: `%bb.1` for `%bb.1.loop`."""
    if isinstance(operand, BlockRef | StackRef) and operand.name is not None:
        return replace(operand, name=None)
    return operand
