"""Split a file into its YAML documents, and find where a block of text ends."""

from collections.abc import Iterator
from dataclasses import dataclass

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
            if text and text[0] != "#" and not line.startswith(("%YAML", "%TAG")):
                return index
        return None


def split_documents(lines: list[str]) -> Iterator[Document]:
    """The documents, in order. Text after a marker on its line starts the next one."""
    markers = [index for index, line in enumerate(lines) if line[:4] in _MARKERS]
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


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def scalar_end(lines: list[str], start: int, parent_indent: int) -> tuple[int, list[int]]:
    """Where the block of text that begins at `start` ends, and its too shallow lines.

    Its first line sets the indentation. It ends at a comment that is indented less, or at a line
    that is indented no more than its key. llc refuses any line in between those depths.
    """
    first = next((line for line in lines[start:] if line.strip()), "")
    prefix = " " * max(indent_of(first), parent_indent + 1)
    shallow: list[int] = []
    for index in range(start, len(lines)):
        line = lines[index]
        if not line.startswith(prefix) and (text := line.strip()):
            if text[0] == "#" or (indent_of(line) <= parent_indent and line[0] != "\t"):
                return index, shallow
            shallow.append(index)
    return len(lines), shallow
