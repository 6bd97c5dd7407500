"""Dropping debug information, metadata and references to the IR, on both sides of a module."""

import re
from collections.abc import Callable
from dataclasses import replace

from mirtool.analysis import DataLayout, EntityKind, IREntity, IRIndex
from mirtool.edit.comments import drop_key, drop_successors_line
from mirtool.edit.editor import Editor
from mirtool.edit.inferred import even_out, is_even, sure_successors
from mirtool.edit.ir_pruning import prune_ir
from mirtool.edit.renaming import rename_in_header
from mirtool.ir.text import outer_spans, rewrite, substitute
from mirtool.ir.tokens import STRING
from mirtool.model import (
    BlockRef,
    Function,
    IRValue,
    LowLevelType,
    MemoryOperand,
    MetadataRef,
    Module,
    Operand,
    StackRef,
)
from mirtool.model.probabilities import probabilities
from mirtool.target import Subtarget

_DEBUG_KEYS = (
    *("debug_instr_ref", "tracks_debug_user_values", "debug_value_substitutions"),
    *("entry_values", "call_sites"),
)
_DEBUG_STACK_KEYS = ("debug_info_variable", "debug_info_expression", "debug_info_location")
_DEBUG_FLAG = re.compile(r'!"(?:Debug Info Version|Dwarf Version|CodeView|debug-info-[-\w]*)"')
_DEBUG_RECORD = r"(?:#dbg_\w+|(?:tail +)?call +void +@llvm\.dbg\.\w+)(?=\()"
_ATTACHMENT = r"(?:,\s*| )!(?P<kind>[-A-Za-z_.][-\w.]*) +!(?P<node>\d+)"
_INLINE_LOCATION = r"(?:,\s*| )!dbg +!DILocation\([^()]*\)"
_FLAGS = "llvm.module.flags"
_UNITS = "llvm.dbg.cu"


def drop_debug_info(module: Module) -> None:
    """Drop debug instructions, locations, variables and call sites, and their metadata."""
    for function in module.functions:
        for field in _DEBUG_KEYS:
            drop_key(function, function, field)
        for entries in (function.stack, function.fixed_stack):
            for entry in entries or ():
                for field in _DEBUG_STACK_KEYS:
                    drop_key(function, entry, field)
        Editor(function).erase(*(each for each in function.instructions() if each.is_debug))
        for instruction in function.instructions():
            instruction.debug_location = instruction.debug_instr_number = None
            instruction.heap_alloc_marker = None
    index = IRIndex(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is EntityKind.METADATA:
            return _without_debug_nodes(index, entity, text)
        text = substitute(_INLINE_LOCATION, lambda _: "", _without_debug_records(text))
        return _without_attachments(text, lambda node: _is_debug_node(index, node))

    rewrite(module, index, stripped)
    prune_ir(module)


def _is_debug_node(index: IRIndex, node: int) -> bool:
    return (index.metadata_kind(node) or "").startswith("DI")


def _is_debug_flag(index: IRIndex, node: int) -> bool:
    flag = index.metadata.get(node)
    return bool(flag and _DEBUG_FLAG.search(index.text_of(flag)))


def _without_debug_nodes(index: IRIndex, entity: IREntity, text: str) -> str | None:
    """A loop's metadata holds locations too, which would keep all the rest alive."""
    if entity.name == _FLAGS:
        return _without_elements(text, lambda node: _is_debug_flag(index, node), named=True)
    named = isinstance(entity.name, str)
    return _without_elements(text, lambda node: _is_debug_node(index, node), named)


def _without_elements(text: str, goes: Callable[[int], bool], named: bool) -> str | None:
    """A list of nodes less some. Named metadata goes with its last element."""
    elements = re.search(r"!\{\s*(!\d+(?:\s*,\s*!\d+)*)\s*\}$", text)
    if elements is None:
        return text
    nodes = re.findall(r"\d+", elements[1])
    kept = [f"!{node}" for node in nodes if not goes(int(node))]
    if len(kept) == len(nodes):
        return text
    return f"{text[: elements.start()]}!{{{', '.join(kept)}}}" if kept or not named else None


def _without_attachments(text: str, goes: Callable[[int], bool]) -> str:
    return substitute(_ATTACHMENT, lambda found: "" if goes(int(found["node"])) else found[0], text)


def _without_debug_records(text: str) -> str:
    """A record, or a call of `llvm.dbg.*`, fills the rest of its line."""

    def remainder(match: re.Match[str]) -> str:
        spans = outer_spans(match["rest"])
        return "".join(f" {span.token}" for span in spans if span.token == "}")

    return substitute(rf"\n? *+{_DEBUG_RECORD}(?P<rest>(?:{STRING}|[^\n])*+)", remainder, text)


def drop_metadata(module: Module) -> None:
    """Drop alias, range and like metadata. Debug information and the module's flags stay."""
    for function in module.functions:
        for instruction in function.instructions():
            instruction.pcsections = instruction.mmra = None
            instruction.memory = tuple(map(without_metadata, instruction.memory))
            if instruction.opcode.startswith("INLINEASM"):
                operands = instruction.operands
                instruction.operands = [op for op in operands if not isinstance(op, MetadataRef)]
        operands = [each for i in function.instructions() if not i.is_debug for each in i.operands]
        if not any(isinstance(operand, MetadataRef) for operand in operands):
            drop_key(function, function, "machine_metadata_nodes")
    index = IRIndex(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is not EntityKind.METADATA:
            return _without_attachments(text, lambda node: not _is_debug_node(index, node))
        return text if isinstance(entity.name, int) or entity.name in (_FLAGS, _UNITS) else None

    rewrite(module, index, stripped)
    prune_ir(module)


def without_metadata(memory: MemoryOperand) -> MemoryOperand:
    memory = replace(memory, tbaa=None, alias_scope=None, noalias=None, noalias_addrspace=None)
    return replace(memory, range=None, cache_hint=None)


def drop_module_flags(module: Module) -> None:
    """Drop flags such as the PIC level and the ABI. Those of debug information stay."""
    index = IRIndex(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is EntityKind.METADATA and entity.name == _FLAGS:
            return _without_elements(text, lambda node: not _is_debug_flag(index, node), True)
        return text

    rewrite(module, index, stripped)
    prune_ir(module)


def drop_probabilities(function: Function) -> None:
    """Make the successors of each block equally likely."""
    for block in function.blocks:
        even_out(block)


def drop_successors(function: Function, subtarget: Subtarget | None = None) -> None:
    """Drop each list of equally likely successors that llc would infer, if in another order."""
    for block, inferred in zip(function.blocks, sure_successors(function, subtarget), strict=True):
        written = block.successors
        if written is None or inferred is None or not is_even(probabilities(written)):
            continue
        if sorted(edge.number for edge in written) == sorted(inferred):
            drop_successors_line(block)


def drop_ir_references(function: Function) -> None:
    """Drop the IR's names from blocks, stack objects and memory operands.

    A block whose address is taken keeps its reference, which it cannot do without.
    """
    for entry in function.stack or ():
        drop_key(function, entry, "name")
    rename_in_header(function, {}, keep_ir_names=False)
    for block in function.blocks:
        block.name = block.ir_block = None
        if block.successors:
            block.successors = [replace(edge, name=None) for edge in block.successors]
        for instruction in block.instructions:
            instruction.operands = list(map(without_ir_name, instruction.operands))
            instruction.memory = tuple(map(_without_ir_value, instruction.memory))


def without_ir_name(operand: Operand) -> Operand:
    if isinstance(operand, BlockRef | StackRef) and operand.name is not None:
        return replace(operand, name=None)
    return operand


def natural_alignment(memory: MemoryOperand, layout: DataLayout | None = None) -> int | None:
    """The alignment of an access that states none; None if it would take a layout to tell."""
    size = memory.size
    if isinstance(size, LowLevelType):
        bits = size.number
        if size.kind == "p":
            if layout is None:
                return None
            bits = layout.pointer_size(size.number)
        size = (bits * (size.lanes or 1) + 7) // 8
    return 1 << (size - 1).bit_length() if size else 1


def _without_ir_value(memory: MemoryOperand) -> MemoryOperand:
    if isinstance(memory.pointer, StackRef):
        return replace(memory, pointer=replace(memory.pointer, name=None))
    if not isinstance(memory.pointer, IRValue):
        return memory
    align = memory.align
    base = memory.base_align or align or natural_alignment(memory)
    if base and (memory.offset or memory.base_align):
        # The offset goes with the pointer, so the alignment must say what is left of the base's.
        align = min(base, memory.offset & -memory.offset or base)
        align = None if align == natural_alignment(memory) else align
    return replace(memory, pointer=None, offset=0, align=align, base_align=None)
