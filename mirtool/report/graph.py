"""Functions as Graphviz graphs: blocks with their instructions, edges, and faults."""

import html
import re
import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from shutil import which

from mirtool.analysis import CFG
from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.edit.inferred import barriers, is_even
from mirtool.llvm import run_process
from mirtool.model import Block, Function
from mirtool.model.probabilities import CERTAIN, probabilities
from mirtool.selection import Selection
from mirtool.syntax.print_body import body_chunks

_WIDTH = 100
_INK = {Severity.ERROR: "#b3261e", Severity.WARNING: "#8a5a00", Severity.NOTE: "#555555"}
_PAPER = {Severity.ERROR: "#fde7e5", Severity.WARNING: "#fff3d1", Severity.NOTE: "#f4f4f4"}
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_PREAMBLE = """digraph mir {
  graph [fontname="Courier", fontsize=13, color="#c4c9d0", labeljust=l]
  node [fontname="Courier", fontsize=11, shape=plain]
  edge [fontname="Courier", fontsize=10, color="#444444"]
"""


def as_dot(
    functions: Iterable[Function], selection: Selection, diagnostics: Iterable[Diagnostic]
) -> str:
    """One graph with a cluster for each function. Faults that are in none of them stand apart."""
    found: defaultdict[str | None, list[Diagnostic]] = defaultdict(list)
    for each in diagnostics:
        found[each.function].append(each)
    lines = [_box("file", _messages(found[None]))] if found[None] else []
    for index, function in enumerate(functions):
        lines += (f"subgraph cluster_{index} {{", f"  label=<{_text(function.name, bold=True)}>")
        statements = _statements(f"f{index}", function, selection, found[function.name])
        lines += (*(f"  {statement}" for statement in statements), "}")
    return _PREAMBLE + "".join(f"  {line}\n" for line in lines) + "}\n"


def as_svg(dot: str) -> str:
    """The SVG that Graphviz makes of a graph."""
    if not which("dot"):
        raise MirtoolError(
            "SVG needs Graphviz's dot, which is not on PATH; "
            "install it with 'apt install graphviz' or 'brew install graphviz'"
        )
    done = run_process(["dot", "-Tsvg"], dot)
    if done.timed_out:
        raise MirtoolError("dot has run out of time; choose fewer functions, or write DOT")
    if not done.ok:
        raise MirtoolError(f"dot has failed: {done.stderr.strip()}")
    return done.stdout


def _statements(
    prefix: str, function: Function, selection: Selection, found: list[Diagnostic]
) -> Iterator[str]:
    """One function's nodes and edges. Nodes go by position, as block numbers may repeat."""
    cfg = CFG(function, barriers(selection.subtarget(function)))
    labels = [block.line for block in cfg.blocks]
    by_block: defaultdict[int, list[Diagnostic]] = defaultdict(list)
    for each in found:
        by_block[bisect_right(labels, each.line) - 1].append(each)
    if by_block[-1] or not cfg.blocks:
        yield _box(f"{prefix}_header", _messages(by_block[-1]) or [_row("no blocks")])
    if by_block[-1] and cfg.blocks:
        yield f"{prefix}_header -> {prefix}_0 [style=invis]"
    for position, block in enumerate(cfg.blocks):
        rows = _rows(function, block, by_block[position], position in cfg.reachable)
        yield _box(f"{prefix}_{position}", rows)
    for position, block in enumerate(cfg.blocks):
        shares = _shares(block, cfg)
        for index, successor in enumerate(cfg.successors[position]):
            styles = [f'label=" {shares[index]} "'] if shares else []
            styles += ["style=dashed"] if "landing-pad" in cfg.blocks[successor].flags else []
            attributes = f" [{', '.join(styles)}]" if styles else ""
            yield f"{prefix}_{position} -> {prefix}_{successor}{attributes}"


def _shares(block: Block, cfg: CFG) -> list[str]:
    """The probability of each edge that leads somewhere, unless all are the same."""
    edges = block.successors or []
    shares = probabilities(edges)
    pairs = () if is_even(shares) else zip(edges, shares, strict=True)
    return [f"{100 * share / CERTAIN:.3g}%" for edge, share in pairs if edge.number in cfg.position]


def _rows(
    function: Function, block: Block, found: list[Diagnostic], is_reachable: bool
) -> Iterator[str]:
    """The label, the live-ins and the instructions, each with its faults below it."""
    faults: defaultdict[int, list[Diagnostic]] = defaultdict(list)
    for each in found:
        faults[each.line].append(each)
    lines = [
        (chunk.origin, " " * (chunk.indent + shift - 4) + text)
        for chunk in body_chunks([block], padded=False)
        # The edges say what `successors` does.
        if chunk.text and (chunk.origin in faults or not chunk.text.startswith("successors:"))
        for shift, text in ((0, chunk.text), *chunk.below)
    ]
    if function.source:  # What could not be parsed is shown as it is written.
        unread = faults.keys() - {number for number, _ in lines}
        lines[1:] = sorted(
            [*lines[1:], *((number, function.source.line(number).strip()) for number in unread)],
            key=lambda line: line[0],
        )
    for index, (number, text) in enumerate(lines):
        here = faults.pop(number, [])
        paper = _PAPER[_worst(here)] if here else None
        if index == 0:
            title = text if is_reachable else f"{text} ; unreachable"
            yield _row(title, paper or ("#dfe8f5" if is_reachable else "#e6e6e6"), bold=True)
        else:
            yield _row(text, paper)
        yield from _messages(here)


def _worst(found: Sequence[Diagnostic]) -> Severity:
    return min((each.severity for each in found), key=list(Severity).index)


def _messages(found: Iterable[Diagnostic]) -> list[str]:
    return [_row(str(each), _PAPER[each.severity], _INK[each.severity]) for each in found]


def _box(name: str, rows: Iterable[str]) -> str:
    table = '<table color="#444444" cellborder="0" cellspacing="0" cellpadding="2">'
    return f"{name} [label=<{table}" + "".join(f"\n      {row}" for row in rows) + "</table>>]"


def _row(text: str, paper: str | None = None, ink: str | None = None, bold: bool = False) -> str:
    pieces = textwrap.wrap(text, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    content = "".join(f'{_text(piece, bold)}<br align="left"/>' for piece in pieces or [""])
    content = f'<font color="{ink}">{content}</font>' if ink else content
    background = f' bgcolor="{paper}"' if paper else ""
    return f'<tr><td align="left"{background}>{content}</td></tr>'


def _text(text: str, bold: bool = False) -> str:
    """Escape text for an HTML label, where Graphviz would also expand `\\N`."""
    escaped = html.escape(_NOT_XML.sub("\ufffd", text), quote=False).replace("\\", "\\\\")
    escaped = escaped.replace("]", "&#93;") or " "  # Its XML parser refuses a lone `]`.
    return f"<b>{escaped}</b>" if bold else escaped
