"""The module after each of llc's passes, printed and checked on all cores.

MIR does not hold all of llc's state, so each snapshot is a call of llc from the start. Most passes
change nothing, and get the snapshot of the pass before them without a call.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import accumulate

from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.pipeline.inspection import Inspected, Inspector
from mirtool.pipeline.isolation import Batch, run_isolating
from mirtool.pipeline.lookahead import find_changes, find_failures
from mirtool.pipeline.plan import LlcStep
from mirtool.pipeline.results import EMISSION
from mirtool.workers import parallel_map


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What llc gives when it stops after one step."""

    text: str | None
    """The MIR or the assembly. It still has the functions that fail only the verifier here."""
    functions: dict[str, Inspected] = field(default_factory=dict)
    failed: dict[str, Complaint] = field(default_factory=dict)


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

    def take(self, start: int, jobs: int | None) -> Generator[Snapshot, None, None]:
        """Those of the steps from index `start` on, in order."""
        needed = [
            index
            for index in range(start, len(self._steps))
            if index == start or self._is_needed(index)
        ]
        previous, before = start - 1, Snapshot(None)
        with closing(parallel_map(self._print, needed, jobs if len(needed) > 3 else 1)) as prints:
            for index, printed in zip(needed, prints, strict=True):
                after = self._complete(index, *printed)
                if index > previous + 1:
                    hidden = self._has_unlogged_change(before, after, index)
                    gap_end = self._snapshot(index - 1) if hidden else before
                    yield from self._between(previous, before, index - 1, gap_end)
                yield after
                previous, before = index, replace(after, failed={})

    def _is_needed(self, index: int) -> bool:
        """Whether the step changes something, or is beside a failure, or is the last of MIR."""
        following = self._steps[index + 1 : index + 2]
        is_last = not following or following[0].name == EMISSION
        near_failure = any(self._failures[max(index - 1, 0) : index + 2])
        return is_last or near_failure or self._changes[index] != set()

    def _has_unlogged_change(self, before: Snapshot, after: Snapshot, index: int) -> bool:
        """Whether the two differ in a way that the step of `after` is not known to explain."""
        changed = self._changes[index] or ()
        return any(
            new.text != old.text and (name not in changed or new.undumped != old.undumped)
            for name, old in before.functions.items()
            if (new := after.functions.get(name))
        )

    def _between(self, low: int, first: Snapshot, high: int, last: Snapshot) -> Iterator[Snapshot]:
        """The snapshots after index `low` up to `high`, by halving where those two differ."""
        if first.text == last.text or high == low + 1:
            yield from [last] * (high - low)
        else:
            middle = (low + high) // 2
            snapshot = self._snapshot(middle)
            yield from self._between(low, first, middle, snapshot)
            yield from self._between(middle, snapshot, high, last)

    def _snapshot(self, index: int) -> Snapshot:
        return self._complete(index, *self._print(index))

    def _print(self, index: int) -> tuple[str | None, dict[str, Inspected], dict[str, Complaint]]:
        """A worker's share: call llc, and check the functions that are known to be new."""
        step, failures = self._steps[index], self._failures[index]
        fatal = (name for name, each in failures.items() if each.kind is not ComplaintKind.VERIFIER)
        result, failed = run_isolating(self._llc, self.batches[index].without(fatal), step.flags)
        if result is None or step.name == EMISSION:
            return result.output if result else None, {}, failed
        checked = self._inspector.check(result.output, self._changes[index] or ())
        return result.output, checked, failed

    def _complete(
        self,
        index: int,
        text: str | None,
        checked: dict[str, Inspected],
        failed: dict[str, Complaint],
    ) -> Snapshot:
        is_mir = self._steps[index].name != EMISSION
        functions = self._inspector.inspect(text, checked) if text and is_mir else {}
        return Snapshot(text, functions, self._failures[index] | failed)
