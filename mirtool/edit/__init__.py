"""Edits that keep a function valid and its comments in place, and edits that prune a module."""

from mirtool.edit.builder import Builder
from mirtool.edit.editor import Editor
from mirtool.edit.inferred import drop_inferred
from mirtool.edit.ir_pruning import drop_signatures, extract, prune_ir, stub_ir
from mirtool.edit.registers import drop_register_table, drop_unused_registers
from mirtool.edit.renaming import EditError, name_registers, rename, renumber
from mirtool.edit.stripping import (
    drop_debug_info,
    drop_ir_references,
    drop_metadata,
    drop_module_flags,
    drop_probabilities,
    drop_successors,
)
from mirtool.ir.pruning import drop_attributes, drop_settings

__all__ = [
    "Builder",
    "EditError",
    "Editor",
    "drop_attributes",
    "drop_debug_info",
    "drop_inferred",
    "drop_ir_references",
    "drop_metadata",
    "drop_module_flags",
    "drop_probabilities",
    "drop_register_table",
    "drop_settings",
    "drop_signatures",
    "drop_successors",
    "drop_unused_registers",
    "extract",
    "name_registers",
    "prune_ir",
    "rename",
    "renumber",
    "stub_ir",
]
