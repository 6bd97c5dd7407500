"""A table whose cells open a panel, as one HTML file that needs nothing else.

The panels hold many versions of the same functions. So each distinct line is stored once, and all
of it is compressed; the browser unpacks it and builds the panel that is asked for.
"""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template
from typing import Literal

Tone = Literal["quiet", "changed", "doubtful", "failed"]


@dataclass(frozen=True, slots=True)
class Section:
    """A heading or a sentence, and the preformatted text below it."""

    caption: str
    text: str = ""
    style: Literal["plain", "diff", "fault"] = "plain"
    folded: bool = False


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    parts: tuple[Section, ...]


@dataclass(frozen=True, slots=True)
class Cell:
    label: str
    tone: Tone = "quiet"
    panel: Panel | None = None


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    cells: Sequence[Cell | None]


def render_page(
    title: str,
    notes: Iterable[str],
    command: str,
    columns: Sequence[str],
    rows: Sequence[Row],
    *,
    fixed_columns: int = 0,
) -> str:
    """The page's HTML. All arguments are plain text. Cells with equal panels share one.

    The filter by function leaves the first `fixed_columns` columns alone.
    """
    cells = [cell for row in rows for cell in row.cells if cell]
    panels = dict.fromkeys(cell.panel for cell in cells if cell.panel)
    ids = {panel: f"p{index}" for index, panel in enumerate(panels)}
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(title),
        notes="".join(f"<p>{escape(note)}</p>" for note in notes),
        command=escape(command),
        columns="".join(f'<th title="{escape(name)}">{escape(name)}</th>' for name in columns),
        rows="\n".join(_row(row, ids) for row in rows),
        fixed_columns=fixed_columns,
        panels=_packed(panels),
    )


def _row(row: Row, ids: dict[Panel, str]) -> str:
    cells = "".join(_cell(cell, ids) if cell else "<td></td>" for cell in row.cells)
    return f"<tr><th>{escape(row.name)}</th>{cells}</tr>"


def _cell(cell: Cell, ids: dict[Panel, str]) -> str:
    label = escape(cell.label)
    content = f'<a href="#{ids[cell.panel]}">{label}</a>' if cell.panel else label
    return f'<td class="{cell.tone}">{content}</td>'


def _packed(panels: Iterable[Panel]) -> str:
    """The panels as gzipped JSON in base64. A text is the deltas of its lines' indices."""
    lines: dict[str, int] = {}

    def pack(part: Section) -> dict[str, object]:
        text = part.text.removesuffix("\n").split("\n") if part.text else ()
        numbers = (lines.setdefault(line, len(lines)) for line in text)
        steps = [after - before for before, after in pairwise((0, *numbers))]
        return {"caption": part.caption, "style": part.style, "folded": part.folded, "steps": steps}

    packed = [{"title": each.title, "parts": list(map(pack, each.parts))} for each in panels]
    data = json.dumps({"panels": packed, "lines": list(lines)}, separators=(",", ":"))
    return b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode()
