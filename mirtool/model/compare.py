"""Where two models differ, field by field."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from mirtool.model.fields import Node
from mirtool.model.mapping import stored_fields


class FieldDifference(NamedTuple):
    """One field that two models do not agree on."""

    path: str
    """The field's path, such as `body[0].instructions[3].operands[1].killed`."""
    ours: object
    theirs: object
    line: int
    """The source line of the innermost enclosing node of `ours` that has one, or 0."""


def differences(
    ours: object, theirs: object, path: str = "", line: int = 0
) -> Iterator[FieldDifference]:
    """The innermost fields that differ. Source positions are not compared."""
    if ours == theirs:
        return
    line = getattr(ours, "line", 0) if isinstance(ours, Node) and _is_placed(ours) else line
    if type(ours) is type(theirs) and (names := _compared_fields(ours)):
        for name in names:
            inner = f"{path}.{name}" if path else name
            yield from differences(getattr(ours, name), getattr(theirs, name), inner, line)
    elif isinstance(ours, list | tuple) and isinstance(theirs, type(ours)) and _has_nodes(ours):
        for index, (left, right) in enumerate(zip(ours, theirs, strict=False)):
            yield from differences(left, right, f"{path}[{index}]", line)
        if len(ours) != len(theirs):
            yield FieldDifference(path, ours, theirs, line)
    else:
        yield FieldDifference(path, ours, theirs, line)


def _compared_fields(value: object) -> tuple[str, ...]:
    if isinstance(value, BaseModel):
        return stored_fields(type(value))
    if dataclasses.is_dataclass(value):
        return tuple(field.name for field in dataclasses.fields(value) if field.compare)
    return ()


def _is_placed(node: Node) -> bool:
    """Whether a node's `line` is a source position. A `DILocation`'s is part of its value."""
    return hasattr(node, "line") and "line" not in _compared_fields(node)


def _has_nodes(items: list[object] | tuple[object, ...]) -> bool:
    return any(isinstance(item, Node | BaseModel) for item in items[:1])
