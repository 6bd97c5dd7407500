"""The fast path for headers: split a header at its keys, and look each piece up in a cache.

Nearly all of a header repeats from function to function. A piece is used only if the full reader
accepts it on its own. Otherwise the whole header goes to the full reader.
"""

import re
from functools import partial
from itertools import pairwise
from types import NoneType
from typing import Any, NamedTuple

from mirtool.lazy import regex
from mirtool.model import Function
from mirtool.model.mapping import YamlMapping
from mirtool.syntax.parse_header import NULLS, HeaderReader, blank_mapping, mapping_with
from mirtool.syntax.plain_yaml import parse_plain_yaml
from mirtool.syntax.spellings import Spellings
from mirtool.syntax.yaml_tree import Pairs, YamlMistake, YamlNode, parse_yaml

_NAME = regex(r"name: +(\w[-\w.$]*) *", re.ASCII)
_CUT_OUT_BODY = regex(r"body: +'' *")
_CONTAINERS = (list, YamlMapping)
_SCALARS = frozenset((NoneType, bool, int, str))
_TABLES = {"registers:": "registers", "stack:": "stack", "fixedStack:": "fixed_stack"}
_ENTRY = regex(r"\n  - \{ id: (0|[1-9][0-9]{0,8}), (?:name: ([A-Za-z_][\w.]*), )?", re.ASCII)
_NEEDS_THE_WHOLE = regex(r"^ *[^ #\n].*#|[|>][-+0-9]* *$|\t", re.MULTILINE)
"""Text that makes it hard to tell where a comment starts: a trailing `#`, a block scalar, a tab."""


class _Piece(NamedTuple):
    """One key of a function with its value. Its line numbers count from 0."""

    key: str
    field: str
    value: Any


class _Entry(NamedTuple):
    """A template for entries that differ only in id and name. Its line numbers count from 1."""

    mapping: YamlMapping
    lists: list[str]
    """The fields that hold lists, which each entry needs a copy of."""
    height: int


def read_header(lines: list[str], first: int, has_body: bool) -> Function | None:
    """Read a function without its comments and body; None if that needs the full reader."""
    starts = [index for index, line in enumerate(lines) if line[:1].isalpha()]
    if not starts or any(line and line[0] != "#" for line in lines[: starts[0]]):
        return None
    function = blank_mapping(Function)
    state, numbers, given = function.__dict__, function.lines, function.model_fields_set
    for start, end in pairwise([*starts, len(lines)]):
        while not lines[end - 1] or lines[end - 1][0] == "#":
            end -= 1
        piece = _read_piece(lines, start, end, first + start)
        if piece is None or piece.key in numbers or (piece.key == "body" and not has_body):
            return None
        state[piece.field] = piece.value
        given.add(piece.field)
        numbers[piece.key] = first + start
    return function if "name" in numbers else None


def _read_piece(lines: list[str], start: int, end: int, number: int) -> _Piece | None:
    text = key = lines[start]
    if end == start + 1:
        if text.startswith("name") and (name := _NAME.fullmatch(text)):
            return _Piece("name", "name", name[1])
    else:
        text = "\n".join(lines[start:end])
        if key in _TABLES and (entries := _read_table(key, text, number)):
            return _Piece(key[:-1], _TABLES[key], entries)
    piece = _PIECES[text]
    if piece and isinstance(piece.value, _CONTAINERS):
        return _Piece(piece.key, piece.field, _copy(piece.value, number))
    return piece


def _read_table(key: str, text: str, number: int) -> list[YamlMapping] | None:
    """Read `registers` or a stack by copying templates, since most entries differ only in id."""
    before, *parts = _ENTRY.split(text)
    if before != key:
        return None
    entries, known = [], _ENTRIES[key]
    for entry_id, name, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        entry = known[f"name: x, {rest}" if name else rest]
        if entry is None or (name and name in NULLS):
            return None
        like, lists, height = entry
        state = like.__dict__.copy()
        state["id"], state["unknown"], state["comments"] = int(entry_id), {}, {}
        if name:
            state["name"] = name
        if height == 1:
            state["lines"] = dict.fromkeys(state["lines"], number + 1)
        else:
            state["lines"] = {each: number + line for each, line in like.lines.items()}
        for field in lists:
            state[field] = [*state[field]]
        entries.append(mapping_with(type(like), state, like.__pydantic_fields_set__.copy()))
        number += height
    return entries


def _copy(value: Any, shift: int) -> Any:
    """A deep copy of a cached value, with its line numbers moved down by `shift`."""
    if isinstance(value, list):
        return [_copy(item, shift) for item in value]
    if not isinstance(value, YamlMapping):
        return (
            {key: _copy(item, shift) for key, item in value.items()}
            if type(value) is dict
            else value
        )
    state = value.__dict__.copy()
    state["lines"] = None
    for name, item in state.items():
        if type(item) not in _SCALARS:
            state[name] = _copy(item, shift)
    state["lines"] = {key: line + shift for key, line in value.lines.items()}
    return mapping_with(type(value), state, value.model_fields_set.copy())


def _parse_piece(text: str) -> _Piece | None:
    if _CUT_OUT_BODY.fullmatch(text):
        return _Piece("body", "body", None)
    if text.startswith("body") or _NEEDS_THE_WHOLE.search(text):
        return None
    root = parse_plain_yaml(text, 0) or _through_the_library(text)
    pairs = root and root.value
    if not isinstance(pairs, Pairs) or len(pairs) != 1:
        return None
    reader = HeaderReader()
    field, value = reader.lone_key(Function, *pairs[0])
    return (
        _Piece(str(pairs[0][0].value), field, value) if field and not reader.diagnostics else None
    )


def _through_the_library(text: str) -> YamlNode | None:
    try:
        tree = parse_yaml(text, 0)
    except YamlMistake:
        return None
    return None if "#" in text and tree.has_long_scalar else tree.root


def _parse_entry(key: str, rest: str) -> _Entry | None:
    piece = _parse_piece(f"{key}\n  - {{ id: 0, {rest}")
    if not piece or len(piece.value) != 1 or piece.value[0].unknown:
        return None
    lists = [field for field, value in vars(piece.value[0]).items() if isinstance(value, list)]
    return _Entry(piece.value[0], lists, rest.count("\n") + 1)


_PIECES = Spellings(_parse_piece)
_ENTRIES = {key: Spellings(partial(_parse_entry, key)) for key in _TABLES}
