"""Cutting a module's IR down. The caller says what the machine functions need of it."""

from collections.abc import Collection, Container, Iterable

from mirtool.ir import stubs
from mirtool.ir.attributes import group_attributes, header_attributes
from mirtool.ir.function import outline
from mirtool.ir.index import EntityKind, IREntity, IRIndex, index_of
from mirtool.ir.text import Reference, reference_to, references, rewrite, substitute, without
from mirtool.ir.tokens import Name, spans_from
from mirtool.model import Module

SETTINGS = ("source_filename", "asm", "datalayout", "triple")
"""The names that `drop_settings` takes."""


def drop_unreachable(
    module: Module, roots: Iterable[Reference], keep_globals: bool = False
) -> None:
    """Drop the globals, types, attribute groups and metadata that the roots do not lead to.

    With `keep_globals`, every function, variable and type is a root, except for debug intrinsics.
    """
    index = index_of(module.ir)
    entities: dict[Reference, list[IREntity]] = {}
    for entity in index.entities:
        entities.setdefault(reference_to(entity), []).append(entity)
    # Nothing refers to the settings, which have no sigil, or to named metadata, yet both stay.
    pending = [each for each in entities if each[0] in ("", "!") and isinstance(each[1], str)]
    pending += roots
    if keep_globals:
        named = (each for each in entities if each[0] in ("@", "%", "$"))
        pending += (each for each in named if not str(each[1]).startswith("llvm.dbg."))
    reached: set[Reference] = set()
    while pending:
        if (reference := pending.pop()) not in reached:
            reached.add(reference)
            for entity in entities.get(reference, ()):
                pending += references(index.text_of(entity), entity.name)
    rewrite(module, index, lambda entity, text: text if reference_to(entity) in reached else None)


def keep_definitions(module: Module, names: Container[Name]) -> None:
    """Turn each function that is not named into a declaration, unless an alias needs its body."""
    index = index_of(module.ir)
    aliased = _aliased(index)

    def declared(entity: IREntity, text: str) -> str:
        stays = entity.name in names or entity.name in aliased
        is_definition = entity.kind is EntityKind.DEFINITION
        return stubs.declaration(text) if is_definition and not stays else text

    rewrite(module, index, declared)


def keep_bodies(module: Module, names: Container[Name]) -> None:
    """Reduce each function that is not named to a stub, and each such variable to a declaration."""
    index = index_of(module.ir)
    aliased = _aliased(index)

    def stubbed(entity: IREntity, text: str) -> str:
        if entity.name in names:
            return text
        if entity.kind is EntityKind.VARIABLE and entity.name not in aliased:
            return stubs.external_variable(text)
        if entity.kind is EntityKind.DEFINITION:
            return stubs.stub(text, index.function_of(entity).returns_void)
        return text

    rewrite(module, index, stubbed)


def keep_signatures(module: Module, names: Container[Name]) -> None:
    """Give each function that is not named the type `void()`, unless it is an intrinsic."""
    index = index_of(module.ir)

    def bare(entity: IREntity, text: str) -> str:
        if not entity.is_function or entity.name in names or str(entity.name).startswith("llvm."):
            return text
        convention = index.function_of(entity).calling_convention
        return stubs.without_signature(stubs.stub(text, True), convention)

    rewrite(module, index, bare)


def _aliased(index: IRIndex) -> set[Name]:
    """The aliases and ifuncs, and the globals that they stand for."""
    variables = (each for each in index.entities if each.kind is EntityKind.VARIABLE)
    aliases = (
        text
        for text in map(index.code_of, variables)
        if any(span.token in ("alias", "ifunc") for span in spans_from(text))
    )
    return {name for text in aliases for sigil, name in references(text) if sigil == "@"}


def drop_attributes(module: Module, keep: Collection[str] = ()) -> None:
    """Drop the attributes of functions and calls, except for those named in `keep`."""
    index = index_of(module.ir)
    kept = {
        f"#{entity.name}"
        for entity in index.entities
        if entity.kind is EntityKind.ATTRIBUTES
        and any(span.token in keep for span in group_attributes(index.text_of(entity)))
    }

    def filtered(entity: IREntity, text: str) -> str | None:
        is_group = entity.kind is EntityKind.ATTRIBUTES
        if is_group and f"#{entity.name}" not in kept:
            return None
        if is_group or entity.is_function:
            spans = (
                group_attributes(text)
                if is_group
                else header_attributes(text, outline(text).arguments_end)
            )
            own = (span for span in spans if not span.token.startswith("#"))
            text = without(text, [span for span in own if span.token not in keep])
        return substitute(r" ?(#\d+)", lambda use: use[0] if use[1] in kept else "", text)

    rewrite(module, index, filtered)


def drop_settings(module: Module, names: Collection[str]) -> None:
    """Drop those of `source_filename`, `datalayout`, `triple` and `asm` that are named."""

    def kept(entity: IREntity, text: str) -> str | None:
        return None if entity.kind is EntityKind.SETTING and entity.name in names else text

    rewrite(module, index_of(module.ir), kept)


def drop_comments(module: Module) -> None:
    """Drop the IR's empty lines and comment lines."""
    lines = (module.ir or "").splitlines(keepends=True)
    module.ir = module.ir and "".join(line for line in lines if line.lstrip()[:1] not in ("", ";"))


def switch_off(ir: str, names: Container[Name]) -> str:
    """Make definitions `available_externally`: machine passes skip those, and callers still link.

    Deleting only a machine function would not do, since llc would make an empty one.
    """
    index = index_of(ir)
    pieces: list[str] = []
    done = 0
    for entity in index.entities:
        text = index.text_of(entity)
        if entity.kind is EntityKind.DEFINITION and entity.name in names:
            # Passes on IR still visit the body, and it may be one of them that fails.
            has_needed_blocks = entity.name in index.address_taken
            text = stubs.available_externally(
                text if has_needed_blocks else stubs.stub(text, False)
            )
        elif entity.kind is EntityKind.VARIABLE and _is_alias_of(text, names):
            text = stubs.available_externally(text)
        pieces += ir[done : entity.start], text
        done = entity.end
    return "".join((*pieces, ir[done:]))


def _is_alias_of(variable: str, names: Container[Name]) -> bool:
    is_alias = any(span.token == "alias" for span in spans_from(variable))
    return is_alias and any(sigil == "@" and name in names for sigil, name in references(variable))
