"""Places in a text, as mirtool counts them and as the editor does."""

from bisect import bisect_left
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from mirtool.model.fields import Source


class LineSpan(NamedTuple):
    """Characters of one line. As in `Source`, lines count from 1, and no BOM is among them."""

    line: int
    start: int
    end: int


class Positions:
    """Converts positions. The editor counts lines from 0, and columns mostly in UTF-16 units."""

    def __init__(self, source: Source, codec: PositionCodec) -> None:
        self._source = source
        self._codec = codec

    def position(self, line: int, offset: int) -> types.Position:
        """The editor's position for a place. One past the last line is the end of the text."""
        lines = self._source.lines
        if line > len(lines):
            line, offset = len(lines), len(lines[-1])
        before = self._source.mark * (line == 1) + lines[line - 1][:offset]
        units = len(before) if before.isascii() else self._codec.client_num_units(before)
        return types.Position(line - 1, units)

    def of_span(self, span: LineSpan) -> types.Range:
        return types.Range(self.position(span.line, span.start), self.position(span.line, span.end))

    def of_lines(self, numbers: range) -> types.Range:
        """Whole lines, with their ends."""
        return types.Range(self.position(numbers.start, 0), self.position(numbers.stop, 0))

    def place(self, position: types.Position) -> tuple[int, int]:
        """The line and the offset that the editor means."""
        line = min(position.line + 1, len(self._source.lines))
        offsets = range(len(self._source.line(line)))
        return line, bisect_left(
            offsets, position.character, key=lambda offset: self.position(line, offset).character
        )
