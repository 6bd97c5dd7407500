"""Dropping the IR's uses of metadata. The nodes stay until the IR is pruned."""

import re
from collections.abc import Callable

from mirtool.ir.index import EntityKind, IREntity, IRIndex, index_of
from mirtool.ir.text import rewrite, substitute
from mirtool.ir.tokens import STRING, outer_spans
from mirtool.lazy import regex
from mirtool.model import Module

_DEBUG_FLAG = regex(r'!"(?:Debug Info Version|Dwarf Version|CodeView|debug-info-[-\w]*)"')
_DEBUG_RECORD = r"(?:#dbg_\w+|(?:tail +)?call +void +@llvm\.dbg\.\w+)(?=\()"
_ATTACHMENT = r"(?:,\s*| )!(?P<kind>[-A-Za-z_.][-\w.]*) +!(?P<node>\d+)"
_INLINE_LOCATION = r"(?:,\s*| )!dbg +!DILocation\([^()]*\)"
_FLAGS = "llvm.module.flags"
_UNITS = "llvm.dbg.cu"


def strip_debug_info(module: Module) -> None:
    """Drop debug records, locations and compile units, and the module flags about them."""
    index = index_of(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is EntityKind.METADATA:
            return _without_debug_nodes(index, entity, text)
        text = substitute(_INLINE_LOCATION, lambda _: "", _without_debug_records(text))
        return _without_attachments(text, lambda node: _is_debug_node(index, node))

    rewrite(module, index, stripped)


def _is_debug_node(index: IRIndex, node: int) -> bool:
    return (index.metadata_kind(node) or "").startswith("DI")


def _is_debug_flag(index: IRIndex, node: int) -> bool:
    flag = index.metadata.get(node)
    return bool(flag and _DEBUG_FLAG.search(index.text_of(flag)))


def _without_debug_nodes(index: IRIndex, entity: IREntity, text: str) -> str | None:
    """A metadata list without its debug nodes. A loop's list holds locations, for instance."""
    if entity.name == _FLAGS:
        return _without_elements(text, lambda node: _is_debug_flag(index, node), named=True)
    named = isinstance(entity.name, str)
    return _without_elements(text, lambda node: _is_debug_node(index, node), named)


def _without_elements(text: str, goes: Callable[[int], bool], named: bool) -> str | None:
    """A metadata list without the nodes that `goes` picks, or None for an emptied named list."""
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
    """The text without debug records and calls of `llvm.dbg.*`, each of which ends its line."""

    def remainder(match: re.Match[str]) -> str:
        spans = outer_spans(match["rest"])
        return "".join(f" {span.token}" for span in spans if span.token == "}")

    return substitute(rf"\n? *+{_DEBUG_RECORD}(?P<rest>(?:{STRING}|[^\n])*+)", remainder, text)


def strip_metadata(module: Module) -> None:
    """Drop attachments and named metadata. Debug information and the module's flags stay."""
    index = index_of(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is not EntityKind.METADATA:
            return _without_attachments(text, lambda node: not _is_debug_node(index, node))
        return text if isinstance(entity.name, int) or entity.name in (_FLAGS, _UNITS) else None

    rewrite(module, index, stripped)


def strip_module_flags(module: Module) -> None:
    """Drop flags such as the PIC level and the ABI. Those of debug information stay."""
    index = index_of(module.ir)

    def stripped(entity: IREntity, text: str) -> str | None:
        if entity.kind is EntityKind.METADATA and entity.name == _FLAGS:
            return _without_elements(text, lambda node: not _is_debug_flag(index, node), True)
        return text

    rewrite(module, index, stripped)
