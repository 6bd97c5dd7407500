"""The HTML report of a run or of a sweep: functions by passes, and what each pass changed."""

import shlex
from collections.abc import Iterator
from dataclasses import fields
from typing import Literal

from mirtool.pipeline import (
    BoundaryResult,
    Counts,
    FunctionResult,
    Outcome,
    RunResult,
    Stage,
    SweepResult,
    Verdict,
)
from mirtool.pipeline.render import count_changes, remarks_on, run_summary, sweep_summary
from mirtool.pipeline.results import EMISSION, INPUT
from mirtool.report.changes import FunctionChange, History
from mirtool.report.page import Cell, Panel, Row, Section, Tone, render_page
from mirtool.selection import TargetOptions

_UNCHANGED = Cell("·")
_TONES: dict[Outcome, Tone] = {
    **{outcome: "failed" if outcome.is_failure else "doubtful" for outcome in Outcome},
    Outcome.UNCHANGED: "quiet",
    Outcome.SKIPPED: "quiet",
    Outcome.CHANGED: "changed",
}


def run_page(result: RunResult, target: TargetOptions) -> str:
    """The HTML report of a run, which must have kept its texts."""
    names = list(dict.fromkeys(name for stage in result.stages for name in stage.functions))
    history, rows = History(target), []
    counts = {name: list(count_changes(result, name)) for name in names}
    for index, stage in enumerate(result.stages):
        is_mir = stage.text is not None and stage.name != EMISSION
        changes = history.step(stage.name, stage.text or "") if is_mir else {}
        cells = [
            _run_cell(result, stage, name, changes.get(name), counts[name][index])
            if name in stage.functions
            else None
            for name in names
        ]
        rows.append(Row(stage.name, cells))
    command = shlex.join(result.llc) or "There is no llc for this target; only mirtool has checked."
    return render_page(f"mirtool run: {result.path}", [run_summary(result)], command, names, rows)


def _run_cell(
    result: RunResult,
    stage: Stage,
    name: str,
    change: FunctionChange | None,
    counts: tuple[str, ...],
) -> Cell:
    found = stage.functions[name]
    outcome, tone = found.outcome, _TONES[found.outcome]
    if stage.name == EMISSION and outcome is Outcome.CHANGED:
        return Cell(
            "assembly", tone, Panel(EMISSION, (Section("All functions:", stage.text or ""),))
        )
    verdict = ""
    parts = [
        Section("GlobalISel gave up:", each.cause, "fault")
        for each in result.fallbacks
        if (each.function, each.stage) == (name, stage.name)
    ]
    for proof in (each for each in result.proofs if each.function == name):
        if proof.stage.rpartition(" to ")[2] == stage.name:
            style: Literal["fault", "plain"] = "fault" if proof.is_fault else "plain"
            parts.append(Section(str(proof), "\n".join(proof.counterexample), style))
            verdict = proof.verdict if proof.is_fault else verdict
    tone = "failed" if verdict else tone
    is_input = stage.name == INPUT
    if tone == "quiet" and not (is_input and (change or parts)):
        return _UNCHANGED if outcome is Outcome.UNCHANGED else Cell(outcome)
    if found.counts:
        named = zip(fields(Counts), counts, strict=True)
        parts.append(Section(", ".join(f"{count} {field.name}" for field, count in named)))
    parts += (*_faults(found, stage.text or ""), *(_shown(change) if change else ()))
    label = verdict or ("view" if outcome is Outcome.UNCHANGED else outcome)
    return Cell(label, tone, Panel(_title(name, stage.name), tuple(parts)))


def _faults(result: FunctionResult, text: str) -> Iterator[Section]:
    if result.message:
        yield Section(f"{result.outcome.capitalize()}:", result.message, "fault")
    lines = text.split("\n") if result.diagnostics else []
    for each in result.diagnostics:
        excerpt = lines[each.line - 1].strip() if 0 < each.line <= len(lines) else ""
        yield Section(f"{each.severity}: {each.message} [{each.code}]", excerpt, "fault")


def sweep_page(result: SweepResult, text: str, target: TargetOptions) -> str:
    """The HTML report of a sweep, which must have kept its texts. `text` is its input."""
    history = History(target)
    if any(boundary.name != INPUT for boundary in result.boundaries):
        history.step(INPUT, text)
    steps = [history.step(each.name, each.text) if each.text else {} for each in result.boundaries]
    names = list(dict.fromkeys(name for changes in steps for name in changes))
    rows = [
        Row(each.name, [_verdict(each), *(_sweep_cell(each, n, changes.get(n)) for n in names)])
        for each, changes in zip(result.boundaries, steps, strict=True)
    ]
    notes = [sweep_summary(result)]
    if result.uninterrupted_failure:
        notes.append(f"The uninterrupted run fails: {result.uninterrupted_failure}")
    title = f"mirtool sweep: {result.path}"
    return render_page(
        title, notes, shlex.join(result.llc), ["verdict", *names], rows, fixed_columns=1
    )


def _verdict(boundary: BoundaryResult) -> Cell:
    if boundary.verdict is Verdict.STABLE and not boundary.reproduce:
        return Cell(boundary.verdict)
    is_diff = boundary.verdict in (
        Verdict.LABELS_ONLY,
        Verdict.DEBUG_INFO_ONLY,
        Verdict.DIFFERENT_CODE,
    )
    caption = f"{boundary.verdict}{remarks_on(boundary)}"
    parts = [Section(caption, boundary.detail, "diff" if is_diff and boundary.detail else "fault")]
    parts += (Section("mirtool's own fault:", each, "fault") for each in boundary.mirtool_faults)
    parts += [Section("To reproduce it:", boundary.reproduce)] if boundary.reproduce else []
    tone: Tone = "failed" if boundary.is_fault or boundary.mirtool_faults else "doubtful"
    return Cell(boundary.verdict, tone, Panel(f"Stopped after {boundary.name}", tuple(parts)))


def _sweep_cell(boundary: BoundaryResult, name: str, change: FunctionChange | None) -> Cell | None:
    if change is None:
        return None
    if not (change.differs or change.is_new):
        return _UNCHANGED
    panel = Panel(_title(name, boundary.name), tuple(_shown(change)))
    return (
        Cell("view", "quiet", panel)
        if boundary.name == INPUT
        else Cell("changed", "changed", panel)
    )


def _title(function: str, stage: str) -> str:
    return f"{function} in the input" if stage == INPUT else f"{function} after {stage}"


def _shown(change: FunctionChange) -> Iterator[Section]:
    if not change.differs:
        yield Section("The function:", change.listing)
        return
    how = "in the numbering that it had there" if change.by_meaning else "as plain text"
    if change.diff:
        yield Section(
            f"What has changed in its body since {change.since}, {how}:", change.diff, "diff"
        )
    if change.header_diff:
        caption = f"What has changed in its keys and tables since {change.since}"
        yield Section(caption, change.header_diff, "diff", folded=bool(change.diff))
    yield Section("The whole function", change.listing, folded=True)
