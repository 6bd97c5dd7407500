"""Split a file into its YAML documents, and find where a block of text ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirtool.records import dataclass

_MARKERS = frozenset(mark + after for mark in ("---", "...") for after in ("", " ", "\t"))
_IR_START = re.compile(r"\s*[|>][-+0-9]{0,2}(?:[ \t]+#.*)?\s*")
_BODY_KEY = re.compile(r" *body[ \t]*:[ \t]+\|[-+]?(?:[ \t]+#.*|[ \t]*)")


class BadIndent(NamedTuple):
    """The first line of a block of text whose indentation llc refuses."""

    at: int
    is_blank: bool

    def message(self, block: str) -> str:
        if self.is_blank:
            return f"this empty line has a tab, or more spaces than the first line of {block}"
        return f"this line is indented less than the first line of {block}"


class TextBlock(NamedTuple):
    """A YAML block scalar, which holds the IR or a body, as line indices into its document."""

    start: int
    end: int
    fault: BadIndent | None


@dataclass(slots=True)
class Document:
    """The lines from one marker to the next: the IR, a function, or only comments."""

    lines: list[str]
    first_line: int
    start_line: int
    """The number of the line with its `---`, or 0."""
    end_line: int
    """The number of the line with its `...`, or 0."""
    ir: TextBlock | None = None
    """The position of its LLVM IR, if it is the IR's document."""

    @property
    def span(self) -> range:
        """The numbers of its lines, without the markers."""
        return range(self.first_line, self.first_line + len(self.lines))

    @property
    def is_function(self) -> bool:
        return self.ir is None and self.first_content() is not None

    def first_content(self) -> int | None:
        """The index of the first line that is neither empty nor a comment."""
        for index, line in enumerate(self.lines):
            text = line.lstrip()
            if text and text[0] != "#" and not is_directive(line):
                return index
        return None

    def body(self) -> TextBlock | None:
        """Where a function's body stands, if it is written in the usual way, after `body: |`."""
        for index, line in enumerate(self.lines):
            if "body" in line and _BODY_KEY.fullmatch(line):
                return TextBlock(index + 1, *scalar_end(self.lines, index + 1, indent_of(line)))
        return None


def split_documents(lines: list[str]) -> Iterator[Document]:
    """The documents, in order. Text after a marker on its line starts the next one."""
    # Nearly every line starts with a space, so the quick first test rules it out.
    markers = [index for index, line in enumerate(lines) if line >= "-" and line[:4] in _MARKERS]
    for start, end in zip([-1, *markers], [*markers, len(lines)], strict=True):
        marker = lines[start] if start >= 0 else ""
        after_marker = [f"   {marker[3:]}"] if marker[3:].strip() else []
        document = Document(
            after_marker + lines[start + 1 : end],
            first_line=start + 2 - len(after_marker),
            start_line=start + 1 if marker.startswith("-") else 0,
            end_line=end + 1 if end < len(lines) and lines[end][0] == "." else 0,
        )
        while function := _mark_ir(document):
            yield document
            document = function
        yield document


def _mark_ir(document: Document) -> Document | None:
    """Set `document.ir`. Split off and return a function that follows the IR with no marker."""
    lines, first = document.lines, document.first_content()
    if first is None or not _IR_START.fullmatch(lines[first]):
        return None
    document.ir = ir = TextBlock(first + 1, *scalar_end(lines, first + 1, 0))
    rest = Document(lines[ir.end :], document.first_line + ir.end, 0, document.end_line)
    if not rest.is_function:
        return None
    document.lines, document.end_line = lines[: ir.end], 0
    return rest


def is_marker(line: str) -> bool:
    return line[:4] in _MARKERS


def is_directive(line: str) -> bool:
    return line.startswith(("%YAML", "%TAG"))


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def scalar_end(lines: list[str], start: int, parent_indent: int) -> tuple[int, BadIndent | None]:
    """Where the block scalar that begins at `start` ends, and its first badly indented line.

    Its first line sets the indentation. It ends at a comment that is indented less, or at a line
    that is indented no more than its key. llc refuses any line between those two depths.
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
    """Fold a block scalar that starts with `>`: single line ends become spaces."""
    return re.sub(r"(?<=.)\n(\n*)(?=.)", lambda ends: ends[1] or " ", text)
