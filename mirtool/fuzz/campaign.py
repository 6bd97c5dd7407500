"""A campaign: make cases, judge them in batches on all cores, and keep what is found."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import count, islice
from math import inf
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.fuzz.cases import Case, CorpusCases, GeneratedCases
from mirtool.fuzz.comparing import pass_flags
from mirtool.fuzz.coverage import Coverage
from mirtool.fuzz.faults import OracleFault
from mirtool.fuzz.findings import FindingRecord, is_stored, make_folder
from mirtool.fuzz.oracles import CheckedCase, Harness
from mirtool.fuzz.replay import fewest_passes, reduce_finding
from mirtool.fuzz.text import with_passes
from mirtool.workers import TimeLimitExceeded, parallel_map, time_limit

_NO_FUNCTIONS = "--- |\n  declare void @f()\n...\n"
_REDUCTION_SHARE = 0.2
"""The part of its time that a campaign with a time limit spends on reducing findings."""
_Task = list[int] | Path
"""The numbers of some cases to try, or a finding to reduce."""


@dataclass(frozen=True)
class Campaign:
    """It stops after `count` cases in all shards together, or after `seconds`."""

    cases: GeneratedCases | CorpusCases
    harness: Harness
    folder: Path
    count: int | None = None
    seconds: float | None = None
    shard: tuple[int, int] = (1, 1)
    """The shard's number, counted from 1, and the number of shards."""
    _confirmed: dict[str, OracleFault] = field(default_factory=dict)
    """For each fault seen in a batch, the fault that its case showed when run alone."""

    @property
    def size(self) -> int | None:
        """How many cases this shard has; None if only time ends it."""
        return self.count and len(range(self.shard[0] - 1, self.count, self.shard[1]))

    def run(self, jobs: int = 1) -> Generator[Coverage, None, None]:
        """What each batch covered. A finding is on disk as soon as it is seen."""
        deadline = time.monotonic() + (self.seconds or inf)
        self._check_settings()
        make_folder(self.folder)
        unreduced = deque[Path]()
        # The seconds that trying cases has earned for reducing. With no time limit, reducing comes
        # first, so that no core is left waiting for it at the end.
        credit = 0.0 if self.seconds else inf

        def tasks(batches: Iterator[list[int]]) -> Iterator[_Task]:
            while time.monotonic() < deadline:
                if unreduced and credit > 0:
                    yield unreduced.popleft()
                elif task := next(batches, None) or (unreduced and unreduced.popleft()):
                    yield task
                else:
                    return

        # The second round reduces what the last batches have found.
        for batches in (self._batches(), iter(())):
            results = parallel_map(
                lambda task: self._work(task, deadline), tasks(batches), jobs, ordered=False
            )
            with closing(results):
                for coverage, seconds in results:
                    credit += seconds * _REDUCTION_SHARE - (0 if coverage else seconds)
                    if coverage:
                        unreduced += coverage.stored
                        yield coverage

    def _check_settings(self) -> None:
        """What is wrong with the settings would be wrong with every case, and is no finding."""
        if isinstance(self.cases, CorpusCases):
            return
        flags, harness = self.cases.generator.llc_flags, self.harness
        if harness.llc:
            passes = pass_flags(harness.passes or ["none"])
            for complaint in harness.llc.run(_NO_FUNCTIONS, *flags, *passes).complaints:
                raise MirtoolError(f"{harness.llc.path} cannot run with these options: {complaint}")

    def _batches(self) -> Iterator[list[int]]:
        numbers = islice(count(self.shard[0] - 1, self.shard[1]), self.size)
        while batch := list(islice(numbers, self.cases.batch_size)):
            yield batch

    def _work(self, task: _Task, deadline: float) -> tuple[Coverage | None, float]:
        """Do a task for as long as there is time. Give what it covered, and how long it took."""
        start, coverage = time.monotonic(), Coverage()
        with suppress(TimeLimitExceeded), time_limit(min(max(deadline - start, 0.001), 1e8)):
            if isinstance(task, Path):
                reduce_finding(task, self.harness)
            else:
                self._try(task, coverage)
        return None if isinstance(task, Path) else coverage, time.monotonic() - start

    def _try(self, numbers: list[int], coverage: Coverage) -> None:
        harness = replace(self.harness, skipped=coverage.skipped, comparisons=coverage.comparisons)
        uncounted: dict[int, CheckedCase] = {}
        for number in numbers:
            try:
                uncounted[number] = harness.check(self.cases.case(number))
            except MirtoolError as error:
                coverage.skipped[str(error).partition("\n")[0]] += 1
        for case, seen in harness.judge(list(uncounted.values())):
            fault = self._confirm(case, seen, coverage)
            if fault is None:
                coverage.skipped[f"it showed only among other cases: {seen}"] += 1
                continue
            coverage.signatures[str(fault)] += 1
            if case.number in uncounted:  # It counts even if time runs out in this batch.
                coverage.add(uncounted.pop(case.number))
        for checked in uncounted.values():
            coverage.add(checked)

    def _confirm(self, case: Case, seen: OracleFault, coverage: Coverage) -> OracleFault | None:
        """The fault as the case shows it in a file of its own. A new one is stored."""
        if is_stored(self.folder, seen):
            return seen
        if str(seen) not in self._confirmed:
            alone = self.harness.with_only(seen.oracle).faults(case)
            if not alone:
                return None
            fault = self._confirmed[str(seen)] = alone[0]
            if not is_stored(self.folder, fault):
                coverage.stored.append(self._store(case, fewest_passes(case, fault, self.harness)))
        return self._confirmed[str(seen)]

    def _store(self, case: Case, fault: OracleFault) -> Path:
        llc, llvm = self.harness.llc, self.harness.options.llvm
        finding = FindingRecord(
            oracle=fault.oracle,
            signature=fault.signature,
            verdict=fault.verdict,
            detail=fault.detail,
            seed=self.cases.seed,
            case=case.number,
            origin=case.origin,
            passes=fault.passes,
            solver_seconds=self.harness.solver_seconds,
            llvm=None if llc and llc.version == llvm else llvm,
            llc_version=llc.version if llc else None,
            original=with_passes(case.text, fault.passes),
            is_reduced=False,
        )
        path = finding.path_in(self.folder)
        finding.command = f"mirtool fuzz replay {path.name}"
        finding.save(path, finding.original)
        return path
