"""Cutting the embedded IR down to what the machine functions need."""

from collections.abc import Collection, Iterable, Iterator

from mirtool.analysis import EntityKind, IREntity, IRIndex
from mirtool.ir import stubs as ir_stubs
from mirtool.ir.text import (
    Reference,
    reference_to,
    references,
    rewrite,
    substitute,
    without,
)
from mirtool.ir.tokens import Name, tokenize
from mirtool.model import BlockAddress, Function, IRValue, Module
from mirtool.model.names import escape, quote
from mirtool.syntax import format_instruction


def extract(module: Module, names: Iterable[str]) -> None:
    """Keep only the machine functions of those names, and the IR that they need."""
    wanted = {module.function(name).name for name in names}
    module.functions = [function for function in module.functions if function.name in wanted]
    index = IRIndex(module.ir)
    needs_body = {*map(escape, wanted), *_with_needed_bodies(module, index)}
    for entity in index.entities:
        text = index.text_of(entity)
        if entity.kind is EntityKind.VARIABLE and {"alias", "ifunc"} & set(tokenize(text)):
            needs_body.update(name for sigil, name in references(text) if sigil == "@")

    def declared(entity: IREntity, text: str) -> str:
        goes = entity.kind is EntityKind.DEFINITION and entity.name not in needs_body
        return ir_stubs.declaration(text) if goes else text

    rewrite(module, index, declared)
    prune_ir(module)


def prune_ir(module: Module) -> None:
    """Drop the globals, types, attribute groups and metadata that no machine function reaches."""
    if module.ir is None:
        return
    index = IRIndex(module.ir)
    entities: dict[Reference, list[IREntity]] = {}
    for entity in index.entities:
        entities.setdefault(reference_to(entity), []).append(entity)
    pending = [each for function in module.functions for each in _machine_references(function)]
    pending += (("@", escape(function.name)) for function in module.functions)
    # The settings, which have no sigil, and named metadata are there for their own sake.
    pending += (each for each in entities if each[0] in ("", "!") and isinstance(each[1], str))
    reached: set[Reference] = set()
    while pending:
        if (reference := pending.pop()) not in reached:
            reached.add(reference)
            for entity in entities.get(reference, ()):
                pending += references(index.text_of(entity), entity.name)
    rewrite(module, index, lambda entity, text: text if reference_to(entity) in reached else None)


def globals_in_use(module: Module) -> set[Name]:
    """The globals that the machine functions refer to."""
    found = (each for function in module.functions for each in _machine_references(function))
    return {name for sigil, name in found if sigil == "@"}


def _machine_references(function: Function) -> Iterator[Reference]:
    texts: list[str | None] = [*map(format_instruction, function.instructions())]
    texts += function.machine_metadata_nodes or ()
    texts += (constant.value for constant in function.constants or ())
    texts += (f"@{quote(escape(called.callee))}" for called in function.called_globals or ())
    for entries in (function.stack, function.fixed_stack, function.entry_values):
        for entry in entries or ():
            texts += entry.debug_info_variable, entry.debug_info_expression
            texts.append(entry.debug_info_location)
    for text in filter(None, texts):
        yield from references(text)


def _local_references(function: Function) -> set[Name]:
    """The blocks and values of its IR function that a machine function names."""
    names: set[Name | None] = {escape(entry.name) for entry in function.stack or () if entry.name}
    for block in function.blocks:
        names.update((block.name, block.ir_block, block.ir_block_address_taken))
        for instruction in block.instructions:
            pointers = (memory.pointer for memory in instruction.memory)
            names.update(pointer.name for pointer in pointers if isinstance(pointer, IRValue))
    return {name for name in names if name is not None}


def _with_needed_bodies(module: Module, index: IRIndex) -> set[Name]:
    """The IR functions whose blocks or instructions something refers to."""
    needed = set(index.address_taken)
    for function in module.functions:
        ir = index.function_for(function.name)
        if ir and not _local_references(function) <= set(ir.arguments):
            needed.add(escape(function.name))
        for instruction in function.instructions():
            # llc prints an address in place of a variable or a scope that no IR refers to.
            if instruction.is_debug or instruction.debug_location is not None:
                needed.add(escape(function.name))
            needed.update(
                op.function for op in instruction.operands if isinstance(op, BlockAddress)
            )
    return needed


def stub_ir(module: Module) -> None:
    """Empty the IR functions into which nothing refers, and drop the variables' initializers."""
    index = IRIndex(module.ir)
    needed = _with_needed_bodies(module, index)
    aliased = {
        name
        for entity in index.entities
        if entity.kind is EntityKind.VARIABLE and "alias" in tokenize(index.text_of(entity))[:8]
        for _, name in references(index.text_of(entity))
    }

    def stubbed(entity: IREntity, text: str) -> str:
        if entity.kind is EntityKind.VARIABLE and entity.name not in aliased:
            return ir_stubs.external_variable(text)
        if entity.kind is EntityKind.DEFINITION and entity.name not in needed:
            ir = index.function(entity.name)
            return ir_stubs.stub(text, bool(ir and ir.returns_void))
        return text

    rewrite(module, index, stubbed)
    prune_ir(module)


def drop_signatures(module: Module) -> None:
    """Make `void()` of each function whose arguments and body nothing refers to."""
    index = IRIndex(module.ir)
    needed = _with_needed_bodies(module, index)
    needed.update(escape(each.name) for each in module.functions if _local_references(each))

    def bare(entity: IREntity, text: str) -> str:
        ir = index.function(entity.name) if entity.is_function else None
        if ir is None or entity.name in needed or str(entity.name).startswith("llvm."):
            return text
        return ir_stubs.without_signature(ir_stubs.stub(text, True), ir.calling_convention)

    rewrite(module, index, bare)
    prune_ir(module)


def drop_attributes(module: Module, keep: Collection[str] = ()) -> None:
    """Drop the attributes of functions and calls, but for those named in `keep`."""
    index = IRIndex(module.ir)
    kept = {
        f"#{entity.name}"
        for entity in index.entities
        if entity.kind is EntityKind.ATTRIBUTES
        and any(name in keep for name, _ in ir_stubs.attribute_spans(index.text_of(entity), True))
    }

    def filtered(entity: IREntity, text: str) -> str | None:
        is_group = entity.kind is EntityKind.ATTRIBUTES
        if is_group and f"#{entity.name}" not in kept:
            return None
        if is_group or entity.is_function:
            spans = ir_stubs.attribute_spans(text, is_group)
            text = without(text, [s for name, s in spans if name not in keep and name[:1] != "#"])
        return substitute(r" ?(#\d+)", lambda use: use[0] if use[1] in kept else "", text)

    rewrite(module, index, filtered)


def drop_settings(module: Module, names: Collection[str]) -> None:
    """Drop those of `source_filename`, `datalayout`, `triple` and `asm` that are named."""

    def kept(entity: IREntity, text: str) -> str | None:
        return None if entity.kind is EntityKind.SETTING and entity.name in names else text

    rewrite(module, IRIndex(module.ir), kept)
