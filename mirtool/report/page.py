"""A table whose cells open a panel, as one HTML file that needs nothing else."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from string import Template
from typing import Literal

Tone = Literal["quiet", "changed", "doubtful", "failed"]

_LINE_STYLES = {"+": "added", "-": "removed", "@": "place"}


@dataclass(frozen=True, slots=True)
class Part:
    """A heading or a sentence, and the preformatted text below it."""

    caption: str
    text: str = ""
    style: Literal["plain", "diff", "fault", "folded"] = "plain"


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    parts: tuple[Part, ...]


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
    title: str, notes: Iterable[str], command: str, columns: Sequence[str], rows: Sequence[Row]
) -> str:
    """All arguments are plain text. Cells with equal panels share one."""
    cells = [cell for row in rows for cell in row.cells if cell]
    panels = dict.fromkeys(cell.panel for cell in cells if cell.panel)
    ids = {panel: f"p{index}" for index, panel in enumerate(panels)}
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(title),
        notes="".join(f"<p>{escape(note)}</p>" for note in notes),
        command=escape(command),
        quiet=sum(map(_is_quiet, rows)),
        columns="".join(f'<th title="{escape(name)}">{escape(name)}</th>' for name in columns),
        rows="\n".join(_row(row, ids) for row in rows),
        panels="\n".join(_panel(panel, name) for panel, name in ids.items()),
    )


def _is_quiet(row: Row) -> bool:
    return not any(cell and cell.panel for cell in row.cells)


def _row(row: Row, ids: dict[Panel, str]) -> str:
    cells = "".join(_cell(cell, ids) if cell else "<td></td>" for cell in row.cells)
    style = ' class="idle"' if _is_quiet(row) else ""
    return f"<tr{style}><th>{escape(row.name)}</th>{cells}</tr>"


def _cell(cell: Cell, ids: dict[Panel, str]) -> str:
    label = escape(cell.label)
    content = f'<a href="#{ids[cell.panel]}">{label}</a>' if cell.panel else label
    return f'<td class="{cell.tone}">{content}</td>'


def _panel(panel: Panel, name: str) -> str:
    parts = "".join(map(_part, panel.parts))
    return f'<template id="{name}"><h2>{escape(panel.title)}</h2>{parts}</template>'


def _part(part: Part) -> str:
    caption = escape(part.caption)
    content = "".join(_diff_lines(part.text)) if part.style == "diff" else escape(part.text)
    text = f'<pre class="{part.style}">{content}</pre>' if content else ""
    if part.style == "folded":
        return f"<details><summary>{caption}</summary>{text}</details>"
    return f"<p>{caption}</p>{text}"


def _diff_lines(diff: str) -> Iterator[str]:
    for line in diff.removesuffix("\n").split("\n"):
        yield f'<span class="{_LINE_STYLES.get(line[:1], "same")}">{escape(line)}\n</span>'
