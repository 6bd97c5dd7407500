"""Stopping llc at every boundary, resuming from the text, and comparing the assembly."""

import shlex
from dataclasses import replace
from functools import lru_cache
from threading import Lock

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import ComplaintKind, Llc, LlcResult, thread_pool
from mirtool.pipeline import assembly
from mirtool.pipeline.discovery import Boundary, find_stretch
from mirtool.pipeline.inspection import Inspector
from mirtool.pipeline.options import PipelineOptions
from mirtool.pipeline.plan import check_start
from mirtool.pipeline.results import INPUT
from mirtool.pipeline.source import Input
from mirtool.pipeline.sweep_results import BoundaryResult, SweepResult, Verdict

_NO_COMMENTS = "-asm-verbose=false"
_VERDICTS = {
    ComplaintKind.PARSE: Verdict.UNREADABLE,
    ComplaintKind.VERIFIER: Verdict.VERIFIER_ERROR,
}


def sweep(
    text: str,
    options: PipelineOptions | None = None,
    *,
    path: str = "<input>",
    llc: Llc | None = None,
    jobs: int | None = None,
    keep_text: bool = False,
) -> SweepResult:
    """Try each boundary of the real pipeline, or of the stretch that `options` name.

    MIR with no place to start from has one boundary: itself. With `keep_text`, each boundary
    holds its text. Raises `MirtoolError` for a wrong call.
    """
    options = options or PipelineOptions()
    if options.passes:
        raise MirtoolError("a sweep follows the target's real pipeline, not a list of passes")
    source = Input.read(text, path, options, llc)
    source.check_ir()
    start = options.start or PipelineOptions().with_passes_of(source.run).start
    command = (str(source.llc.path), *source.llc.flags)
    if not (source.is_ir or start or options.stop):
        return SweepResult(path, (_Sweep(source, None, keep_text).reprint_input(),), command)

    stretch = find_stretch(source.llc, start, options.stop)
    check_start(source, start, stretch.makes_machine_code)
    trial = _Sweep(source, stretch.start, keep_text)
    whole = trial.uninterrupted()
    with thread_pool(jobs) as pool:
        tried = pool.map(lambda each: trial.boundary(each.label, each.end, whole), stretch.passes)
        boundaries = tuple(tried)
    return SweepResult(path, boundaries, command, None if whole.ok else str(whole.complaints[0]))


class _Sweep:
    def __init__(self, source: Input, start: Boundary | None, keep_text: bool) -> None:
        self.source = source
        self.llc = source.llc
        self.start_flags = (start.start_flag,) if start else ()
        self.keep_text = keep_text
        self.inspector = Inspector(source)
        self.inspector_lock = Lock()
        # Most passes change nothing, so most boundaries have the text of the one before.
        self.reprint = lru_cache(maxsize=32)(self.llc.reprint)

    def uninterrupted(self, *flags: str) -> LlcResult:
        """llc's run from the input."""
        return self.llc.run(
            self.source.text,
            *self.start_flags,
            *(flags or [_NO_COMMENTS]),
            language="ir" if self.source.is_ll else "mir",
        )

    def reprint_input(self) -> BoundaryResult:
        printed = self.reprint(self.source.text)
        if not printed.ok:
            return self._failed(INPUT, [printed], uninterrupted_too=True)
        result = self._read_back(INPUT, printed)
        if not result.reprint_settles:
            result = replace(result, verdict=Verdict.TEXT_ONLY)
        return self._with_text(result, printed)

    def boundary(self, name: str, place: Boundary, whole: LlcResult) -> BoundaryResult:
        stopped = self.uninterrupted(place.stop_flag)
        if not stopped.ok:
            return self._failed(name, [stopped], whole.shows(stopped.complaints[0].signature))
        result = self._read_back(name, stopped)
        if result.verdict is Verdict.VERIFIER_ERROR:
            in_memory = self.uninterrupted(place.stop_flag, "-verify-machineinstrs")
            signature = self.reprint(stopped.output).complaints[0].signature
            messages = (replace(each, pass_name=None).signature for each in in_memory.complaints)
            result = replace(result, uninterrupted_too=signature in messages)
        elif result.verdict is Verdict.STABLE:
            result = self._resume(result, stopped, place, whole)
        return self._with_text(result, stopped)

    def _read_back(self, name: str, stopped: LlcResult) -> BoundaryResult:
        """Whether llc reads its own text, and whether its reprints reach a fixed point."""
        once = self.reprint(stopped.output)
        if not once.ok:
            return self._failed(name, [stopped, once])
        twice = self.reprint(once.output)
        if not twice.ok:
            return self._failed(name, [stopped, once, twice])
        if twice.output == once.output:
            return BoundaryResult(name, Verdict.STABLE)
        reproduce = self._diff([stopped, once], [stopped, once, twice])
        return BoundaryResult(name, Verdict.STABLE, reprint_settles=False, reproduce=reproduce)

    def _resume(
        self, result: BoundaryResult, stopped: LlcResult, place: Boundary, whole: LlcResult
    ) -> BoundaryResult:
        resumed = self.llc.run(stopped.output, place.start_flag, _NO_COMMENTS)
        if not resumed.ok:
            too = whole.shows(resumed.complaints[0].signature)
            failed = self._failed(result.name, [stopped, resumed], too)
            return replace(failed, reprint_settles=result.reprint_settles)
        if not whole.ok:
            verdict, detail = Verdict.DIFFERENT_CODE, "it compiles only when it is stopped here"
        else:
            verdict, detail = assembly.compare(whole.output, resumed.output)
        if verdict is Verdict.STABLE:
            return result
        reproduce = self._diff([whole], [stopped, resumed])
        return replace(result, verdict=verdict, detail=detail, reproduce=reproduce)

    def _with_text(self, result: BoundaryResult, stopped: LlcResult) -> BoundaryResult:
        """Add the text, and a fault for each way in which mirtool disagrees with llc about it."""
        with self.inspector_lock:
            functions = self.inspector.inspect(stopped.output).values()
        faults = [f"{each.name}: {found}" for each in functions for found in each.instabilities]
        errors = [f"{each.name}: {found}" for each in functions for found in each.errors]
        read = self.reprint(stopped.output)
        if read.ok:
            faults += (f"llc accepts what mirtool does not, in {error}" for error in errors)
        elif not errors and read.complaints[0].kind in _VERDICTS:
            faults.append(f"mirtool accepts what llc does not: {read.complaints[0]}")
        reproduce = result.reproduce or (self._piped([stopped]) if faults else "")
        text = stopped.output if self.keep_text else None
        return replace(result, mirtool_faults=tuple(faults), reproduce=reproduce, text=text)

    def _failed(
        self, name: str, calls: list[LlcResult], uninterrupted_too: bool = False
    ) -> BoundaryResult:
        """The result for a pipe of `calls` whose last one has failed."""
        complaint = calls[-1].complaints[0]
        if complaint.kind is ComplaintKind.USAGE:
            raise MirtoolError(f"llc: {complaint.message}")
        verdict = _VERDICTS.get(complaint.kind, Verdict.CRASH)
        where = f"in {complaint.function}: " if complaint.function else ""
        detail, reproduce = f"{where}{complaint}", self._piped(calls)
        return BoundaryResult(name, verdict, detail, uninterrupted_too, reproduce=reproduce)

    def _piped(self, calls: list[LlcResult]) -> str:
        first, *rest = (call.shell_command for call in calls)
        return " | ".join((f"{first} < {shlex.quote(self.source.path)}", *rest))

    def _diff(self, expected: list[LlcResult], actual: list[LlcResult]) -> str:
        return f"diff <({self._piped(expected)}) <({self._piped(actual)})"
