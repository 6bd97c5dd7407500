"""Definitions, references and the outline."""

from lsprotocol import types

from mirtool.lsp.buffer import Buffer
from mirtool.lsp.positions import LineSpan
from mirtool.lsp.scopes import Occurrence, Scope, Usage


def occurrence_at(buffer: Buffer, position: types.Position) -> tuple[Scope, Occurrence] | None:
    line, offset = buffer.positions.place(position)
    scope = buffer.scope_at(line)
    mention = scope.occurrence_at(line, offset) if scope else None
    return (scope, mention) if scope and mention else None


def definition(buffer: Buffer, params: types.DefinitionParams) -> list[types.Location]:
    """The definitions of the name at the cursor. Outside SSA form a register has several."""
    if found := occurrence_at(buffer, params.position):
        scope, mention = found
        return [_location(buffer, each) for each in scope.definitions_of(mention.name)]
    return []


def references(buffer: Buffer, params: types.ReferenceParams) -> list[types.Location]:
    return [
        _location(buffer, each)
        for each in _occurrences(buffer, params.position)
        if each.kind is Usage.USE or params.context.include_declaration
    ]


def highlights(
    buffer: Buffer, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(
            buffer.positions.of_span(each.span),
            kinds.Read if each.kind is Usage.USE else kinds.Write,
        )
        for each in _occurrences(buffer, params.position)
    ]


def _occurrences(buffer: Buffer, position: types.Position) -> list[Occurrence]:
    found = occurrence_at(buffer, position)
    return found[0].occurrences_of(found[1].name) if found else []


def _location(buffer: Buffer, mention: Occurrence) -> types.Location:
    return types.Location(buffer.uri, buffer.positions.of_span(mention.span))


def outline(buffer: Buffer, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    """The functions, and in each its blocks."""
    symbols = []
    for scope in buffer.scopes:
        if (function := scope.function) is None:
            continue
        lines = range(function.line_of(""), scope.lines.stop)
        kind = types.SymbolKind.Function
        symbol = _symbol(buffer, function.name, kind, lines, function.line_of("name"))
        blocks = function.blocks if scope.body else []
        ends = [*(block.line for block in blocks[1:]), scope.body.stop]
        symbol.children = [
            _symbol(
                buffer,
                f"bb.{block.number}{f'.{block.name}' if block.name else ''}",
                types.SymbolKind.Namespace,
                range(block.line, end),
                block.line,
            )
            for block, end in zip(blocks, ends, strict=False)
        ]
        symbols.append(symbol)
    return symbols


def _symbol(
    buffer: Buffer, name: str, kind: types.SymbolKind, lines: range, named_on: int
) -> types.DocumentSymbol:
    text = buffer.source.line(named_on)
    naming = LineSpan(named_on, len(text) - len(text.lstrip()), len(text))
    return types.DocumentSymbol(
        name=name if name.strip() else repr(name),  # The protocol allows no blank name.
        kind=kind,
        range=buffer.positions.of_lines(lines),
        selection_range=buffer.positions.of_span(naming),
    )
