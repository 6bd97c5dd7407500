"""Split a file into its YAML documents, and find where a block of text ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirtool.records import dataclass

_MARKERS = frozenset(mark + after for mark in ("---", "...") for after in ("", " ", "\t"))


@dataclass(slots=True)
class Document:
    """The lines from one marker to the next. It may hold only comments."""

    lines: list[str]
    first_line: int
    start_line: int
    """The number of the line with its `---`, or 0."""
    end_line: int
    """The number of the line with its `...`, or 0."""

    def first_content(self) -> int | None:
        """The index of the first line that is neither empty nor a comment."""
        for index, line in enumerate(self.lines):
            text = line.lstrip()
            if text and text[0] != "#" and not is_directive(line):
                return index
        return None


def split_documents(lines: list[str]) -> Iterator[Document]:
    """The documents, in order. Text after a marker on its line starts the next one."""
    # Nearly every line starts with a space, and so fails the first test, which is the quicker.
    markers = [index for index, line in enumerate(lines) if line >= "-" and line[:4] in _MARKERS]
    for start, end in zip([-1, *markers], [*markers, len(lines)], strict=True):
        marker = lines[start] if start >= 0 else ""
        after_marker = [f"   {marker[3:]}"] if marker[3:].strip() else []
        yield Document(
            after_marker + lines[start + 1 : end],
            first_line=start + 2 - len(after_marker),
            start_line=start + 1 if marker.startswith("-") else 0,
            end_line=end + 1 if end < len(lines) and lines[end][0] == "." else 0,
        )


def is_marker(line: str) -> bool:
    return line[:4] in _MARKERS


def is_directive(line: str) -> bool:
    return line.startswith(("%YAML", "%TAG"))


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


class BadIndent(NamedTuple):
    """The first line of a block of text whose indentation llc refuses."""

    at: int
    is_blank: bool

    def message(self, block: str) -> str:
        if self.is_blank:
            return f"this empty line has a tab, or more spaces than the first line of {block}"
        return f"this line is indented less than the first line of {block}"


def scalar_end(lines: list[str], start: int, parent_indent: int) -> tuple[int, BadIndent | None]:
    """Where the block of text that begins at `start` ends.

    Its first line sets the indentation. It ends at a comment that is indented less, or at a line
    that is indented no more than its key. llc refuses any line in between those depths.
    """
    first = next((at for at in range(start, len(lines)) if lines[at].strip()), None)
    if first is None:
        return len(lines), None
    depth = indent_of(lines[first])
    fault = None
    if depth > parent_indent:
        wide = (at for at in range(start, first) if len(lines[at]) > depth or lines[at][:1] == "\t")
        fault = next((BadIndent(at, is_blank=True) for at in wide), None)
    prefix = " " * max(depth, parent_indent + 1)
    for index in range(first, len(lines)):  # No slice: `lines` can be a whole file.
        line = lines[index]
        if not line.startswith(prefix) and (text := line.strip()):
            if text[0] == "#" or (indent_of(line) <= parent_indent and line[0] != "\t"):
                return index, fault
            fault = fault or BadIndent(index, is_blank=False)
    return len(lines), fault


def fold(text: str) -> str:
    """The text of a block that starts with `>`: single line ends are spaces."""
    return re.sub(r"(?<=.)\n(\n*)(?=.)", lambda ends: ends[1] or " ", text)
