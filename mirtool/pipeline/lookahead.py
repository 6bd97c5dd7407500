"""Learning from a few calls of llc where its passes fail, and which functions they change.

With that, MIR has to be printed and checked only after the passes that did something.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.pipeline.discovery import listed_machine_passes
from mirtool.pipeline.isolation import Batch, run_isolating
from mirtool.pipeline.plan import LlcStep

_SLOW_FAILURES = (ComplaintKind.TIMEOUT, ComplaintKind.MEMORY)
_LOG_ENTRY = re.compile(
    r"\n\*\*\* IR Dump After .*?(?: \(([\w.-]*)\))? on (.*?)"
    r"( omitted because no change| filtered out)? \*\*\*(?=\n)"
)


def find_failures(llc: Llc, batch: Batch, steps: Sequence[LlcStep]) -> list[dict[str, Complaint]]:
    """For each step, the functions that llc fails on there, each with the reason."""
    failures: list[dict[str, Complaint]] = [{} for _ in steps]
    _, failed = run_isolating(llc, batch, steps[-1].flags)
    for name, complaint in failed.items():
        others = batch.without(failed.keys() - {name})
        index, first = locate_failure(llc, others, name, steps, complaint)
        failures[index][name] = first
    return failures


def locate_failure(
    llc: Llc, batch: Batch, name: str, steps: Sequence[LlcStep], complaint: Complaint
) -> tuple[int, Complaint]:
    """The index of the first step at which llc fails on a function, and its complaint there."""
    index, first = _first_failure(llc, batch.only([name]), steps, complaint)
    if first is None:  # It takes other functions too, as a fault of the outliner does.
        index, first = _first_failure(llc, batch, steps, complaint)
    return index, first or complaint


def _first_failure(
    llc: Llc, batch: Batch, steps: Sequence[LlcStep], expected: Complaint
) -> tuple[int, Complaint | None]:
    """The index of the first step that fails, and why. If none does, the last index and None."""

    @cache
    def complaint_at(index: int) -> Complaint | None:
        return next(iter(llc.run(batch.text, *steps[index].flags).complaints), None)

    def has_run(step: LlcStep) -> bool:
        titles = llc.run("", "-debug-pass=Structure", *step.flags).stderr
        return f" {expected.pass_name}\n" in titles

    index = 0
    if expected.kind in _SLOW_FAILURES:  # Each probe past the culprit would take the whole limit.
        index = bisect_left(steps, True, key=has_run) % len(steps)
    if not complaint_at(index):
        later = range(len(steps) - 1)
        index = bisect_left(later, True, lo=index, key=lambda each: bool(complaint_at(each)))
    return index, complaint_at(index)


def find_changes(llc: Llc, batch: Batch, steps: Sequence[LlcStep]) -> list[set[str] | None]:
    """For each step, the functions whose code it changes; None where llc does not tell.

    `-print-changed` compares debug dumps, which leave out some of a function's keys. It is silent
    about passes over whole modules, and before LLVM 16 about all machine passes.
    """
    flags = steps[-1].flags
    # The empty name selects the passes that have none.
    wanted = ",".join(("", *dict.fromkeys(listed_machine_passes(llc, *flags))))
    result = llc.run(batch.text, *flags, "-print-changed", f"-filter-passes={wanted}")
    logs: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
    for name, function, unchanged in _LOG_ENTRY.findall(result.stderr if result.ok else ""):
        logs[function].append((name, not unchanged))

    changes: list[set[str] | None] = [None] * len(steps)
    names = [step.name.partition(",")[0] for step in steps]
    for function in batch.names:
        for index, changed in _align(logs[function], names):
            changes[index] = (changes[index] or set()) | ({function} if changed else set())
    return changes


def _align(log: list[tuple[str, bool]], names: list[str]) -> Iterator[tuple[int, bool]]:
    """The index of each of `names` that the log has, and whether it changed the function.

    The log also has analyses and unnamed passes. Their changes count for the step after them.
    """
    logged = {name for name, _ in log}
    waiting = [index for index in reversed(range(len(names))) if names[index] in logged]
    last, changed = None, False
    for name, did_change in log:
        changed |= did_change
        if waiting and name == names[waiting[-1]]:
            last = waiting.pop()
            yield last, changed
            changed = False
        elif last is not None and name == names[last]:  # Its first run was as an analysis.
            yield last, changed
