"""The module after each of llc's passes, printed and checked on all cores.

MIR does not hold all of llc's state, so each snapshot is a call of llc from the start. Most passes
change nothing, and get the snapshot of the pass before them without a call.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise

from mirtool.llvm import Complaint, ComplaintKind, Llc, thread_pool
from mirtool.llvm.printout import Printout
from mirtool.pipeline.inspection import CheckedFunction, Inspector
from mirtool.pipeline.isolation import Batch, run_isolating
from mirtool.pipeline.lookahead import find_changes, find_failures
from mirtool.pipeline.plan import LlcStep
from mirtool.pipeline.results import EMISSION
from mirtool.workers import core_count

_INPUT_AT_ONCE = 16_000_000
"""This bounds memory: the snapshots held at once, times the input's length, stay below it."""
_DUMPED_KEYS = re.compile(
    r"^(?:registers|liveins|stack|fixedStack|constants|jumpTable|legalized|regBankSelected|selected"
    r"|failedISel|tracksRegLiveness|noPhis|isSSA|noVRegs):.*\n(?: .*\n)*",
    re.MULTILINE,
)
_NOTHING = Printout("", ())


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What llc gives when it stops after one step."""

    mir: Printout = _NOTHING
    """The MIR. A function that fails only the verifier at this step is still in it."""
    assembly: str | None = None
    failed: dict[str, Complaint] = field(default_factory=dict)
    functions: dict[str, CheckedFunction] = field(default_factory=dict)

    @property
    def text(self) -> str | None:
        return self.mir.text or self.assembly


class Snapshots:
    """The snapshots of steps that all start from one batch."""

    def __init__(
        self, llc: Llc, verifying: Llc, batch: Batch, steps: Sequence[LlcStep], inspector: Inspector
    ) -> None:
        self._llc = llc
        self._steps = steps
        self._inspector = inspector
        self._failures = find_failures(verifying, batch, steps)
        self.batches = list(accumulate(self._failures, Batch.without, initial=batch))
        """The functions that reach each step, and lastly those that get through all."""
        self._changes: Sequence[set[str] | None] = [None] * len(steps)
        if self.batches[-1].names and len(steps) > 2:
            self._changes = find_changes(llc, self.batches[-1], steps)

    def take(self, start: int, jobs: int | None) -> Iterator[Snapshot]:
        """The snapshots of the steps from index `start` on, in order."""
        needed = [start, *filter(self._is_needed, range(start + 1, len(self._steps)))]
        at_once = max(_INPUT_AT_ONCE // len(self.batches[0].text), core_count(jobs))
        last = start - 1, Snapshot()
        for offset in range(0, len(needed), at_once):
            indices = needed[offset : offset + at_once]
            with thread_pool(jobs) as pool:
                printed = chain([last], zip(indices, pool.map(self._print, indices), strict=True))
                stretches = [pool.submit(self._up_to, *a, *b) for a, b in pairwise(printed)]
                snapshots = [each for stretch in stretches for each in stretch.result()]
            last = indices[-1], snapshots[-1]
            checked = self._inspector.inspect_all([each.mir for each in snapshots], jobs)
            for snapshot, functions in zip(snapshots, checked, strict=True):
                yield replace(snapshot, functions=functions)

    def _is_needed(self, index: int) -> bool:
        """Whether to print a step: it changes code, is next to a failure, or is the last one."""
        following = self._steps[index + 1 : index + 2]
        is_last = not following or following[0].name == EMISSION
        near_failure = any(self._failures[max(index - 1, 0) : index + 2])
        return is_last or near_failure or self._changes[index] != set()

    def _up_to(self, low: int, before: Snapshot, high: int, after: Snapshot) -> list[Snapshot]:
        """The snapshots after index `low` up to `high`. The steps between seemed to do nothing."""
        before = replace(before, failed={})
        is_hidden = high > low + 1 and self._has_unlogged_change(before.mir, after.mir, high)
        gap_end = self._print(high - 1) if is_hidden else before
        return [*self._between(low, before, high - 1, gap_end), after]

    def _has_unlogged_change(self, before: Printout, after: Printout, index: int) -> bool:
        """Whether the two differ in a way that the step at `index` is not known to explain."""
        changed = self._changes[index] or ()
        return any(
            new != old and (name not in changed or _undumped(new) != _undumped(old))
            for name, old in before.comparable.by_name.items()
            if (new := after.comparable.by_name.get(name))
        )

    def _between(self, low: int, first: Snapshot, high: int, last: Snapshot) -> Iterator[Snapshot]:
        """The snapshots after index `low` up to `high`, by halving where those two differ."""
        if high <= low + 1 or first.mir.comparable == last.mir.comparable:
            yield from [last] * (high - low)
        else:
            middle = (low + high) // 2
            snapshot = self._print(middle)
            yield from self._between(low, first, middle, snapshot)
            yield from self._between(middle, snapshot, high, last)

    def _print(self, index: int) -> Snapshot:
        step, failures = self._steps[index], self._failures[index]
        fatal = (name for name, each in failures.items() if each.kind is not ComplaintKind.VERIFIER)
        result, failed = run_isolating(self._llc, self.batches[index].without(fatal), step.flags)
        if result is None or step.name == EMISSION:
            return Snapshot(assembly=result.output if result else None, failed=failures | failed)
        return Snapshot(Printout.of(result.output), failed=failures | failed)


def _undumped(function: str) -> str:
    """The keys that llc's debug dump of a function does not show."""
    return _DUMPED_KEYS.sub("", function.partition("\nbody:")[0] + "\n")
