"""A campaign: make cases, judge them in batches on all cores, and keep what is found."""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice, takewhile
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.fuzz.batch import Batch
from mirtool.fuzz.cases import Case, CorpusCases, GeneratedCases
from mirtool.fuzz.coverage import Coverage
from mirtool.fuzz.findings import Finding, folder_of, load_finding, make_folder
from mirtool.fuzz.oracles import Fault, Judge, Oracle
from mirtool.llvm import Llc
from mirtool.reduce import reduce
from mirtool.selection import TargetOptions
from mirtool.syntax import loads

_BATCH = 100
_CORPUS_BATCH = 20
"""Fewer, since each has IR of its own and so takes a call of llc."""
_NO_FUNCTIONS = "--- |\n  declare void @f()\n...\n"
_REDUCTION_CALLS = 300
_REDUCTION_SECONDS = 20.0


@dataclass(frozen=True)
class Campaign:
    """It stops after `count` cases in all shards together, or after `seconds`."""

    cases: GeneratedCases | CorpusCases
    judge: Judge
    folder: Path
    count: int | None = None
    seconds: float | None = None
    shard: tuple[int, int] = (1, 1)
    """Which of how many, counted from 1."""

    def run(self, jobs: int = 1) -> Iterator[Coverage]:
        """What each batch covered. A finding is on disk as soon as it is made."""
        self._check_settings()
        make_folder(self.folder)
        deadline = time.time() + (self.seconds or float("inf"))
        batches = takewhile(lambda _: time.time() < deadline, self._batches())
        if jobs == 1:
            yield from (self._try(numbers, deadline) for numbers in batches)
            return
        # Leaving the block, as on Ctrl-C, terminates the workers, and each its llc.
        with multiprocessing.Pool(jobs, _start_worker, (self,)) as pool:
            started = (pool.apply_async(_work, (numbers, deadline)) for numbers in batches)
            running = deque(islice(started, 4 * jobs))
            while running:
                yield running.popleft().get()
                running.extend(islice(started, 1))

    def _check_settings(self) -> None:
        """What is wrong with the settings would be wrong with every case, and is no finding."""
        if isinstance(self.cases, CorpusCases):
            return
        flags, judge = self.cases.generator.llc_flags, self.judge
        if judge.llc:
            passes = judge.pass_flags if judge.passes else ("-run-pass=none",)
            for complaint in judge.llc.run(_NO_FUNCTIONS, *flags, *passes).complaints:
                raise MirtoolError(f"{judge.llc.path} cannot run with these options: {complaint}")

    @property
    def size(self) -> int | None:
        """How many cases this shard has; None if only time ends it."""
        return self.count and len(range(self.shard[0] - 1, self.count, self.shard[1]))

    def _batches(self) -> Iterator[list[int]]:
        numbers = islice(count(self.shard[0] - 1, self.shard[1]), self.size)
        size = _BATCH if isinstance(self.cases, GeneratedCases) else _CORPUS_BATCH
        while batch := list(islice(numbers, size)):
            yield batch

    def _try(self, numbers: list[int], deadline: float) -> Coverage:
        coverage = Coverage()
        judge = replace(self.judge, skipped=coverage.skipped)
        cases = []
        for number in takewhile(lambda _: time.time() < deadline, numbers):
            try:
                case = self.cases.case(number)
            except MirtoolError as error:
                coverage.skipped[str(error).partition("\n")[0]] += 1
            else:
                cases.append((case, judge.read(case.text)))
        judged = {}
        if judge.llc and isinstance(self.cases, GeneratedCases):
            llc = judge.llc.with_flags(self.cases.generator.llc_flags)
            valid = {c.number: (c.piece, r) for c, r in cases if c.piece and not r.errors}
            judged = Batch(judge, llc, valid).faults()
        for case, reading in cases:
            if time.time() > deadline and case.number not in judged:
                continue
            coverage.add(reading)
            if Oracle.PASSES in judge.oracles and not judge.suits_passes(reading):
                coverage.skipped["the function is not at a stage for the passes"] += 1
            faults = judged.get(case.number)
            # A new finding must show in its own file, and not only among others.
            if faults is None or any(map(self._is_new, faults)):
                faults = judge.ask_llc(reading)
            for fault in reading.faults + faults:
                coverage.signatures[f"{fault.oracle}: {fault.signature}"] += 1
                if self._is_new(fault):
                    self._keep(case, fault, deadline)
        return coverage

    def _is_new(self, fault: Fault) -> bool:
        return not folder_of(self.folder, fault.oracle, fault.signature).exists()

    def _keep(self, case: Case, fault: Fault, deadline: float) -> None:
        """Save a case as it is, and again each time that it shrinks."""
        judge = self.judge
        finding = Finding(
            oracle=fault.oracle,
            signature=fault.signature,
            detail=fault.detail,
            seed=self.cases.seed,
            case=case.number,
            origin=case.origin,
            passes=judge.passes,
            llc_version=judge.llc.version if judge.llc else None,
            original=case.text,
        )
        if judge.options.llvm != finding.llc_version:
            finding.llvm = judge.options.llvm
        path = finding.path_in(self.folder)
        finding.command = f"mirtool fuzz replay {path.name}"
        finding.save(path, case.text)
        details = {}

        def shows_it(text: str) -> bool:
            again = _same_fault(finding, text, judge.options, judge.llc)
            details[text] = again.detail if again else ""
            return again is not None

        def save(text: str) -> None:
            finding.detail = details.get(text) or finding.detail
            finding.save(path, text)

        # A case that mirtool cannot read, or that fails only at times, stays as it is.
        if not fault.signature.startswith("mirtool raises"):
            with suppress(MirtoolError):
                reduce(
                    loads(case.text),
                    shows_it,
                    options=judge.options,
                    max_calls=_REDUCTION_CALLS,
                    time_limit=max(min(_REDUCTION_SECONDS, deadline - time.time()), 1),
                    on_better=lambda better: save(better.text),
                )


def _same_fault(
    finding: Finding, text: str, options: TargetOptions, llc: Llc | None
) -> Fault | None:
    judge = Judge(
        frozenset([finding.oracle]),
        replace(options, llvm=finding.llvm or options.llvm),
        None if finding.oracle is Oracle.ROUNDTRIP else llc,
        finding.passes,
    )
    return next((each for each in judge.faults(text) if each.signature == finding.signature), None)


def replay(path: Path, options: TargetOptions, llc: Llc | None) -> Fault | None:
    """The fault of a stored finding, if its file still shows it."""
    return _same_fault(load_finding(path), read_text(path.with_suffix(".mir")), options, llc)


_campaign: Campaign
"""In a worker process, the one that it works for."""


def _start_worker(campaign: Campaign) -> None:
    global _campaign
    _campaign = campaign
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # As an exception, so that the llc in hand is killed on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def _work(numbers: list[int], deadline: float) -> Coverage:
    return _campaign._try(numbers, deadline)
