"""The `#` comments of a header, and the keys that they belong to."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from mirtool.model import Comments, Function
from mirtool.model.mapping import YamlMapping, nested_mappings


class Comment(NamedTuple):
    """One comment, and whether it stands alone on its line."""

    line: int
    text: str
    is_alone: bool


class _Anchor(NamedTuple):
    """A key or a list entry that is printed on a line of its own, and so can own comments."""

    line: int
    mapping: YamlMapping
    name: str


_LINE = attrgetter("line")


def find_comments(lines: list[str], first: int, scalar_ends: dict[int, int]) -> list[Comment]:
    """Find the comments. `scalar_ends` gives, by line, the column before which a `#` is text."""
    return [
        Comment(number, line[start:].rstrip(), not line[:start].strip())
        for number, line in enumerate(lines, first)
        if "#" in line and (start := line.find("#", scalar_ends.get(number, 0))) >= 0
    ]


def attach_comments(function: Function, comments: list[Comment]) -> None:
    """Attach each comment to the key on its own line, or else to the key that follows it."""
    anchors = sorted(_anchors(function), key=_LINE)
    above: dict[int, list[str]] = {}
    trailing: dict[int, list[str]] = {}
    for number, text, is_alone in comments:
        if is_alone or (before := bisect_right(anchors, number, key=_LINE) - 1) < 0:
            above.setdefault(bisect_left(anchors, number, key=_LINE), []).append(text)
        else:
            trailing.setdefault(before, []).append(text)
    for index in sorted(above.keys() | trailing.keys()):
        _, mapping, name = anchors[index] if index < len(anchors) else (0, function, "...")
        last = " ".join(trailing.get(index, ())) or None
        mapping.comments[name] = Comments(tuple(above.get(index, ())), last)
        mapping.model_fields_set.add("comments")


def _anchors(mapping: YamlMapping) -> Iterator[_Anchor]:
    """The anchors of a mapping, and then those of the mappings nested in it."""
    for name, line in mapping.lines.items():
        if (name == "-") == mapping.flow:
            yield _Anchor(line, mapping, name)
    if not mapping.flow:
        for nested in nested_mappings(mapping):
            yield from _anchors(nested)
