"""The quick way to read a header: cut it at its keys, and look each piece up.

Nearly all of a header repeats from function to function. As with instructions, a piece counts only
if the full reader takes it alone without complaint; any other header goes to that reader whole.
"""

import re
from itertools import pairwise
from typing import Any, NamedTuple

from mirtool.model import Function, VirtualRegister
from mirtool.model.mapping import YamlMapping
from mirtool.syntax.parse_header import HeaderReader, blank_mapping, mapping_with
from mirtool.syntax.spellings import Spellings
from mirtool.syntax.yaml_tree import Pairs, YamlMistake, parse_yaml

_NAME = re.compile(r"name: +(\w[-\w.$]*) *", re.ASCII)
_CUT_OUT_BODY = re.compile(r"body: +'' *")
_REGISTER = re.compile(r"  - \{ id: (0|[1-9][0-9]{0,8}), (.*)")
_NEEDS_THE_WHOLE = re.compile(r"^ *[^ #\n].*#|[|>][-+0-9]* *$|\t", re.MULTILINE)
"""A comment after a value, a block of text, or what else may make a `#` more than it seems."""


class _Piece(NamedTuple):
    """One key of a function with its value, read as if from line 0."""

    key: str
    field: str
    value: Any


def read_header(lines: list[str], first: int, has_body: bool) -> Function | None:
    """The function, less its comments and its body; None if it takes the full reader to tell."""
    starts = [index for index, line in enumerate(lines) if line[:1].isalpha()]
    if not starts or any(line and line[0] != "#" for line in lines[: starts[0]]):
        return None
    function = blank_mapping(Function)
    state, numbers = function.__dict__, function.lines
    for start, end in pairwise([*starts, len(lines)]):
        while not lines[end - 1] or lines[end - 1][0] == "#":
            end -= 1
        piece = _read_piece(lines, start, end, first + start)
        if piece is None or piece.key in numbers or (piece.key == "body" and not has_body):
            return None
        state[piece.field] = piece.value
        numbers[piece.key] = first + start
    return function if "name" in numbers else None


def _read_piece(lines: list[str], start: int, end: int, number: int) -> _Piece | None:
    text = lines[start]
    if end == start + 1:
        if text.startswith("name") and (name := _NAME.fullmatch(text)):
            return _Piece("name", "name", name[1])
    elif text == "registers:" and (registers := _read_registers(lines[start + 1 : end], number)):
        return _Piece("registers", "registers", registers)
    else:
        text = "\n".join(lines[start:end])
    piece = _PIECES[text]
    if piece and isinstance(piece.value, list | YamlMapping):
        return _Piece(piece.key, piece.field, _copy(piece.value, number))
    return piece


def _read_registers(lines: list[str], number: int) -> list[VirtualRegister] | None:
    """The table can be very long, and its entries differ in little but their id."""
    registers = []
    for line_number, line in enumerate(lines, number + 1):
        match = _REGISTER.fullmatch(line)
        like = match and _REGISTERS[match[2]]
        if not (match and like):
            return None
        state = {**like.__dict__, "id": int(match[1]), "unknown": {}, "comments": {}}
        state["lines"] = dict.fromkeys(like.lines, line_number)
        if like.flags is not None:
            state["flags"] = [*like.flags]
        registers.append(mapping_with(VirtualRegister, state))
    return registers


def _copy(value: Any, shift: int) -> Any:
    """A value that is the caller's own, as if read `shift` lines further down."""
    if isinstance(value, list):
        return [_copy(item, shift) for item in value]
    if not isinstance(value, YamlMapping):
        return (
            {key: _copy(item, shift) for key, item in value.items()}
            if type(value) is dict
            else value
        )
    state = {
        name: item if item is None or type(item) in (bool, int, str) else _copy(item, shift)
        for name, item in value.__dict__.items()
    }
    state["lines"] = {key: line + shift for key, line in value.lines.items()}
    return mapping_with(type(value), state)


def _parse_piece(text: str) -> _Piece | None:
    if _CUT_OUT_BODY.fullmatch(text):
        return _Piece("body", "body", None)
    if text.startswith("body") or _NEEDS_THE_WHOLE.search(text):
        return None
    try:
        tree = parse_yaml(text, 0)
    except YamlMistake:
        return None
    pairs = tree.root.value
    if not isinstance(pairs, Pairs) or len(pairs) != 1 or ("#" in text and tree.has_long_scalar):
        return None
    reader = HeaderReader()
    field, value = reader.lone_key(Function, *pairs[0])
    return (
        _Piece(str(pairs[0][0].value), field, value) if field and not reader.diagnostics else None
    )


def _parse_register(rest: str) -> VirtualRegister | None:
    piece = _parse_piece(f"registers:\n  - {{ id: 0, {rest}")
    entry: VirtualRegister | None = piece.value[0] if piece else None
    return entry if entry and not entry.unknown and entry.anti_hints is None else None


_PIECES = Spellings(_parse_piece)
_REGISTERS = Spellings(_parse_register)
