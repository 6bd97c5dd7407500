"""The results of a run and of a sweep, as text, as JSON and as files."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from textwrap import indent

from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.pipeline.results import EMISSION, INPUT, Counts, Outcome, RunResult, Stage
from mirtool.pipeline.sweep_results import BoundaryResult, SweepResult, Verdict

_NAMES_SHOWN = 3
_QUIET = (Outcome.UNCHANGED, Outcome.SKIPPED)


def as_json(result: RunResult | SweepResult) -> str:
    """A result's fields, and `ok`. Texts are left out."""
    left_out = ("text", "output", "fix")
    data = asdict(result, dict_factory=lambda items: {k: v for k, v in items if k not in left_out})
    return (
        json.dumps({"format_version": result.format_version, "ok": result.ok} | data, indent=2)
        + "\n"
    )


def describe_run(result: RunResult, all_passes: bool = False) -> str:
    """The table of the passes that did something, then what went wrong where."""
    return (
        "\n".join(
            (
                *_table(result, all_passes),
                "",
                *_findings(result),
                run_summary(result),
                *_meaning(result),
            )
        )
        + "\n"
    )


def _table(result: RunResult, all_passes: bool) -> Iterator[str]:
    """A row for each pass, with the counts of all functions after it and what it did to them."""
    rows = [("pass", *(each.name for each in fields(Counts)), "functions")]
    for stage, counts in zip(result.stages, count_changes(result), strict=True):
        happened = _outcomes(stage)
        if happened or all_passes or stage.name == INPUT:
            rows.append((stage.name, *counts, happened))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def count_changes(result: RunResult, function: str | None = None) -> Iterator[tuple[str, ...]]:
    """For each stage the counts of one function or of all, each as `total (+change)`."""
    latest: dict[str, Counts] = {}
    for stage in result.stages:
        now = {
            name: each.counts
            for name, each in stage.functions.items()
            if each.counts and function in (None, name)
        }
        cells = []
        for count in (attrgetter(each.name) for each in fields(Counts)):
            total = sum(map(count, now.values()))
            change = total - sum(count(latest.get(name, Counts())) for name in now)
            cells.append(
                f"{total} ({change:+})" if change and latest else str(total) if now else ""
            )
        yield tuple(cells)
        latest |= now


def _outcomes(stage: Stage) -> str:
    """Such as `changed f, g; gave-up h`."""
    names: defaultdict[Outcome, list[str]] = defaultdict(list)
    for name, each in stage.functions.items():
        if each.outcome not in _QUIET:
            names[each.outcome].append(name)
    return "; ".join(
        f"{outcome} {', '.join(some) if len(some) <= _NAMES_SHOWN else f'{len(some)} functions'}"
        for outcome, some in names.items()
    )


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


def _meaning(result: RunResult) -> Iterator[str]:
    """What was and was not shown about meaning, and then each pass that changed it."""
    if not result.proofs:
        return
    counts = Counter(each.verdict for each in result.proofs)
    yield f"meaning: {', '.join(f'{count} {verdict}' for verdict, count in counts.items())}"
    reasons = Counter(each.reason for each in result.proofs if each.verdict == "unsupported")
    for reason, count in reasons.most_common(_NAMES_SHOWN):
        yield f"    {count} unsupported: {reason}"
    # One stale flag shows in many functions, so each pass's new poison gets one counterexample.
    shown: set[str] = set()
    for each in sorted(result.proofs, key=lambda proof: proof.verdict == "wrong-value"):
        if each.is_fault:
            yield str(each)
            if each.verdict == "wrong-value" or each.stage not in shown:
                yield from (f"    {line}" for line in each.counterexample)
            shown.add(each.stage)


def run_summary(result: RunResult) -> str:
    """How many functions got through, in one line."""
    stages = result.stages
    names = {name for stage in stages for name in stage.functions}
    failed = {name for _, name, _ in result.failures}
    wrong = {each.function for each in result.proofs if each.is_fault}
    reset = {
        n for stage in stages for n, r in stage.functions.items() if r.outcome is Outcome.RESET
    }
    waiting = {fallback.function for fallback in result.fallbacks} - reset - failed
    counts = {
        "fell back to SelectionDAG": len(reset),
        "with failedISel": len(waiting),
        "with another meaning": len(wrong),
        "failed and left out": len(failed),
    }
    parts = (f", {count} {what}" for what, count in counts.items() if count)
    return f"{len(names) - len(failed)} of {len(names)} functions got through{''.join(parts)}"


def describe_sweep(result: SweepResult) -> str:
    """The report of a sweep. Neighbouring boundaries with the same result share a row."""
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
    """The remarks that follow a boundary's verdict."""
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
