"""The results of a run and of a sweep, as text, as JSON and as files."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from textwrap import indent

from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.pipeline.results import EMISSION, INPUT, Outcome, RunResult
from mirtool.pipeline.sweep_results import BoundaryResult, SweepResult, Verdict

_WIDTH = 100
_CELL_WIDTH = max(map(len, Outcome))


def as_json(result: RunResult | SweepResult) -> str:
    """A result's fields, and `ok`. Texts are left out."""
    left_out = ("text", "output", "fix")
    data = asdict(result, dict_factory=lambda items: {k: v for k, v in items if k not in left_out})
    return (
        json.dumps({"format_version": result.format_version, "ok": result.ok} | data, indent=2)
        + "\n"
    )


def describe_run(result: RunResult) -> str:
    """The table of passes and functions, then what went wrong where."""
    return "\n".join((*_tables(result), *_findings(result), run_summary(result))) + "\n"


def _tables(result: RunResult) -> Iterator[str]:
    """A row for each pass and a column for each function, in as many tables as the width needs."""
    names = dict.fromkeys(name for stage in result.stages for name in stage.functions)
    margin = max(len(stage.name) for stage in result.stages)
    tables: list[dict[str, int]] = [{}]
    for name in names:
        width = max(len(name), _CELL_WIDTH) + 2
        if tables[-1] and margin + sum(tables[-1].values()) + width > _WIDTH:
            tables.append({})
        tables[-1][name] = width
    for columns in tables:
        yield _row("", margin, {name: name for name in columns}, columns)
        for stage in result.stages:
            outcomes = {n: stage.functions[n].outcome for n in columns if n in stage.functions}
            cells = {n: "." if each is Outcome.UNCHANGED else each for n, each in outcomes.items()}
            yield _row(stage.name, margin, cells, columns)
        yield ""


def _row(title: str, margin: int, cells: dict[str, str], columns: dict[str, int]) -> str:
    padded = (cells.get(name, "").ljust(width) for name, width in columns.items())
    return f"{title:<{margin}}  {''.join(padded)}".rstrip()


def _findings(result: RunResult) -> Iterator[str]:
    if not result.llc:
        yield "note: there is no llc for this target, so only mirtool has verified the functions"
    for fallback in result.fallbacks:
        yield f"{fallback.function}: failedISel at {fallback.stage}: {fallback.cause}"
    for stage in result.stages:
        for name, each in stage.functions.items():
            is_final = stage is result.stages[-1] and each.diagnostics
            if each.message:
                yield f"{name}: {each.outcome} at {stage.name}: {each.message}"
            if is_final and not each.outcome.is_failure:
                yield f"{name}: its final MIR does not read back"
            if each.outcome.is_failure or is_final:
                place = result.path if stage.name == INPUT else stage.name
                yield from (f"    {place}:{found}" for found in each.diagnostics)


def run_summary(result: RunResult) -> str:
    """How many functions got through, in one line."""
    stages = result.stages
    names = {name for stage in stages for name in stage.functions}
    failed = {name for _, name, _ in result.failures}
    reset = {
        n for stage in stages for n, r in stage.functions.items() if r.outcome is Outcome.RESET
    }
    waiting = {fallback.function for fallback in result.fallbacks} - reset - failed
    counts = {
        "fell back to SelectionDAG": len(reset),
        "with failedISel": len(waiting),
        "failed and left out": len(failed),
    }
    parts = (f", {count} {what}" for what, count in counts.items() if count)
    return f"{len(names) - len(failed)} of {len(names)} functions got through{''.join(parts)}"


def describe_sweep(result: SweepResult) -> str:
    """Each stretch of boundaries that show the same, with a command for its first; then counts."""
    lines = []
    if result.uninterrupted_failure:
        lines.append(f"the uninterrupted run fails: {result.uninterrupted_failure}")
    for _, group in groupby(result.boundaries, _finding):
        lines += _stretch(list(group))
    return "\n".join((*lines, sweep_summary(result))) + "\n"


def sweep_summary(result: SweepResult) -> str:
    """How many boundaries have each verdict, in one line."""
    counts = Counter(each.verdict for each in result.boundaries)
    shown = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    own = sum(bool(each.mirtool_faults) for each in result.boundaries)
    return f"{len(result.boundaries)} tried: {shown}; {own} with faults of mirtool's own"


def remarks_on(boundary: BoundaryResult) -> str:
    """What there is to add to its verdict."""
    remarks = "; the uninterrupted run has it too" * boundary.uninterrupted_too
    return remarks + "; llc's reprint does not settle" * (not boundary.reprint_settles)


def _finding(boundary: BoundaryResult) -> tuple[object, ...]:
    detail = re.sub(r"^line \d+: ", "", boundary.detail)
    flags = boundary.uninterrupted_too, boundary.reprint_settles, bool(boundary.mirtool_faults)
    return boundary.verdict, detail, flags


def _stretch(boundaries: list[BoundaryResult]) -> Iterator[str]:
    first, last = boundaries[0], boundaries[-1]
    where = first.name if first is last else f"{first.name} .. {last.name} ({len(boundaries)})"
    yield f"{first.verdict:<16}{where}{remarks_on(first)}"
    own = (f"mirtool's own fault: {fault}" for fault in first.mirtool_faults[:3])
    command = f"$ {first.reproduce}" if first.reproduce else ""
    yield from (indent(text, "    ") for text in (first.detail, *own, command) if text)


def write_stages(result: RunResult, folder: Path) -> None:
    """Write each kept text as `NNN-PASS.mir`, so that the names sort in the order of the run."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MirtoolError(f"{folder}: cannot make the folder: {error.strerror}") from None
    for number, stage in enumerate(result.stages):
        if stage.text is not None:
            name = re.sub(r"[^\w.-]", "-", stage.name)
            suffix = ".s" if stage.name == EMISSION else ".mir"
            write_file(folder / f"{number:03}-{name}{suffix}", stage.text)
