"""Print a header with llc's key order, padding, quoting and wrapping."""

from collections.abc import Iterator
from typing import Any

from mirtool.lazy import regex
from mirtool.model.fields import NO_COMMENTS
from mirtool.model.mapping import Key, YamlMapping, keys_of
from mirtool.syntax.print_body import Chunk

_WRAP_COLUMN = 70
_PLAIN = regex(r"[A-Za-z0-9_^.](?:[-A-Za-z0-9_^., \t]*[-A-Za-z0-9_^.,])?")
_OTHER_TYPE = regex(
    r"null|Null|NULL|true|True|TRUE|false|False|FALSE|\.(?:nan|NaN|NAN|inf|Inf|INF)"
    r"|0o[0-7]+|0x[0-9a-fA-F]+|(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_SINGLE_QUOTABLE = regex(r"[\t -~]*")
_ESCAPES = {
    **dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\xa0', '0abtnvfre"\\N_', strict=True)),
    "\u2028": "L",
    "\u2029": "P",
}


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return f"\\{_ESCAPES[character]}"
    if character.isprintable():
        return character
    code = ord(character)
    return (
        f"\\x{code:02X}" if code < 2**8 else f"\\u{code:04X}" if code < 2**16 else f"\\U{code:08X}"
    )


def _scalar(value: object, bare: bool = False, in_flow: bool = False) -> str:
    """Print a scalar. `bare` text is not quoted even if it looks like a number or a boolean."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value).lower()
    is_plain = _PLAIN.fullmatch(value) and not (in_flow and "," in value)
    if is_plain and (bare or not _OTHER_TYPE.fullmatch(value)):
        return value
    if _SINGLE_QUOTABLE.fullmatch(value):
        return "'" + value.replace("'", "''") + "'"
    return f'"{"".join(map(_escape, value))}"'


def _items(mapping: YamlMapping | dict[str, Any]) -> Iterator[tuple[Key, Any]]:
    """The keys that are present, the unknown ones last. The body is not among them."""
    if isinstance(mapping, dict):
        for name, value in mapping.items():
            yield Key(name, bare=True, flow=True), value
        return
    for field, key in keys_of(type(mapping)).items():
        if field != "body" and (value := getattr(mapping, field)) is not None:
            yield key, value
    yield from _items(mapping.unknown)


def header_chunks(mapping: YamlMapping | dict[str, Any], indent: int = 0) -> Iterator[Chunk]:
    """A mapping in block style: one chunk for each key and for each entry of a list."""
    comments, lines = ({}, {}) if isinstance(mapping, dict) else (mapping.comments, mapping.lines)
    for key, value in _items(mapping):
        label = f"{_scalar(key.name, bare=True)}:"
        padded = f"{label:<16} "
        chunk = Chunk(indent, label, comments.get(key.name, NO_COMMENTS), lines.get(key.name, 0))
        if _is_block_mapping(value):
            nested = list(header_chunks(value, indent + 2))
            yield chunk if nested else chunk._replace(text=padded + "{}")
            yield from nested
        elif not isinstance(value, list) or key.flow or not value:
            text = padded + _inline(key, value, indent + len(padded), indent)
            yield chunk._replace(text=text.rstrip(" "))
        elif isinstance(value[0], str):
            yield chunk._replace(below=tuple((2, f"- {_scalar(entry)}") for entry in value))
        else:
            yield chunk
            for entry in value:
                yield from _entry_chunks(key, entry, indent + 2)


def _is_block_mapping(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, YamlMapping) and not value.flow)


def _entry_chunks(key: Key, entry: YamlMapping, indent: int) -> Iterator[Chunk]:
    if entry.flow:
        text = f"- {_inline(key, entry, indent + 2, indent + 2)}"
        yield Chunk(indent, text, entry.comments.get("-", NO_COMMENTS), entry.lines.get("-", 0))
    else:
        first, *rest = header_chunks(entry, indent + 2)
        yield first._replace(indent=indent, text=f"- {first.text}")
        yield from rest


def _inline(key: Key, value: Any, column: int, indent: int, in_flow: bool = False) -> str:
    """A value that starts at `column`, in a mapping whose keys would be at `indent`."""
    if isinstance(value, YamlMapping | dict):
        return _wrap("{", list(_items(value)), "}", column, indent)
    if not isinstance(value, list):
        return _scalar(value, key.bare, in_flow)
    if key.flow:  # Brackets cannot hold an empty entry.
        items = [(key, {} if item is None else item) for item in value]
        return _wrap("[", items, "]", column, indent)
    margin = f"\n{' ' * (indent + 2)}- "
    entries = (_inline(key, entry, indent + 4, indent + 4, True) for entry in value)
    return "".join(margin + entry for entry in entries) or "[]"


def _wrap(opening: str, items: list[tuple[Key, Any]], closing: str, start: int, indent: int) -> str:
    """Print items in braces or brackets. Like llc, wrap before an item past `_WRAP_COLUMN`."""
    pieces = [f"{opening} "]
    column = start + 2
    after_entries = False
    for index, (key, value) in enumerate(items):
        piece = ", " if index else ""
        if column + len(piece) > _WRAP_COLUMN:
            piece += f"\n{' ' * (start + 2)}"
        if opening == "{":
            piece += f"{_scalar(key.name, bare=True, in_flow=True)}: "
        if after_entries and isinstance(value, list):
            piece += f"\n{' ' * (indent + 2)}"
        column = _column_after(piece, column)
        text = _inline(key, value, column, indent, in_flow=True)
        column = _column_after(text, column)
        pieces += (piece, text)
        after_entries = isinstance(value, list) and not key.flow
    return f"{''.join(pieces)} {closing}"


def _column_after(text: str, column: int) -> int:
    """The column after printing `text` at `column`. llc counts columns in bytes."""
    _, newline, last = text.rpartition("\n")
    return len(last.encode()) + (0 if newline else column)
