"""Under which RUN lines a file is checked, and which of them a fault comes from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit import LlcRun, Part, Script
from mirtool.lit.features import holds


class LlcInput(NamedTuple):
    """Text that llc reads: the whole file, or a part that `split-file` cuts from it."""

    text: str
    """A part is padded with empty lines at the start, so that its lines keep their numbers."""
    runs: list[LlcRun]
    """The calls of llc to check the text under. If there are none, its content decides."""


def inputs_to_check(script: Script, text: str, as_lit_test: bool) -> list[LlcInput]:
    """The inputs of the llc calls that must succeed.

    Unless `as_lit_test`, the first call counts even if it is expected to fail.
    """
    runs = [run for run in script.llc_runs if _must_succeed(run) and not _obstacle(run)]
    first = script.first_run
    if first and not as_lit_test and first not in runs[:1]:
        runs.insert(0, first)
    inputs: dict[Part | None, LlcInput] = {}
    for run in runs:
        if run.part is None:
            inputs.setdefault(None, LlcInput(text, [])).runs.append(run)
        elif not run.reads_ir:
            padded = "\n" * (run.part.first_line - 1) + run.part.text
            inputs.setdefault(run.part, LlcInput(padded, [])).runs.append(run)
    if inputs or (as_lit_test and (first or expects_failure(script))):
        return list(inputs.values())
    return [LlcInput(text, [])]


def expects_failure(script: Script) -> bool:
    """Whether the test expects a failure: of every llc call or, if it has none, of another tool."""
    if script.llc_runs:
        return not any(run.must_succeed for run in script.llc_runs)
    commands = (command for line in script.run_lines for command in line.commands)
    return script.is_expected_to_fail or any(command.expects_failure for command in commands)


def _must_succeed(run: LlcRun) -> bool:
    return run.must_succeed and all(holds(each, {}) is not False for each in run.conditions)


def _obstacle(run: LlcRun) -> str | None:
    return run.obstacle or ("llc reads LLVM IR here, and not MIR" if run.reads_ir else None)


def skipped_run_lines(script: Script, as_lit_test: bool) -> Iterator[Diagnostic]:
    """A note for each RUN line under which the file should be checked, and cannot be."""
    reasons = {line.line: line.obstacle for line in script.run_lines}
    for run in script.llc_runs:
        follows_llc = any(each.tool == "llc" for each in run.pipeline if each is not run.command)
        is_worth_a_note = as_lit_test or (run.reads_test and run is not script.first_run)
        if is_worth_a_note and run.must_succeed and not follows_llc:
            reasons[run.line] = reasons[run.line] or _obstacle(run)
    for line, reason in reasons.items():
        if reason:
            message = f"the file is not checked under this RUN line: {reason}"
            yield Diagnostic(Severity.NOTE, "run-line-skipped", message, line)


def merge(results: Sequence[tuple[int, list[Diagnostic]]]) -> list[Diagnostic]:
    """Merge the diagnostics of several RUN lines. One that only some give names those lines."""
    if len(results) == 1:
        return results[0][1]
    sources: dict[Diagnostic, list[int]] = {}
    for line, diagnostics in results:
        for each in dict.fromkeys(diagnostics):
            sources.setdefault(each, []).append(line)
    return [
        each if len(lines) == len(results) else _attributed(each, sorted(set(lines)))
        for each, lines in sources.items()
    ]


def _attributed(diagnostic: Diagnostic, lines: list[int]) -> Diagnostic:
    plural = "s" * (len(lines) > 1)
    source = f"under the RUN line{plural} at line{plural} {', '.join(map(str, lines))}"
    fix = diagnostic.fix and replace(diagnostic.fix, safe=False)  # It could break another RUN line.
    return replace(diagnostic, message=f"{diagnostic.message} ({source})", fix=fix)
