"""A lit test of a fault: the MIR before the pass, reduced with the fault held fixed."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from mirtool import edit
from mirtool.diagnostics import MirtoolError
from mirtool.llvm import Llc
from mirtool.llvm.llc import call_site_flags
from mirtool.model import Module
from mirtool.pipeline import PipelineOptions, run_pipeline
from mirtool.pipeline.results import EMISSION
from mirtool.pipeline.source import as_mir
from mirtool.reduce import reduce, reduce_ir
from mirtool.syntax import dumps, parse
from mirtool.triage.compilation import Compilation
from mirtool.triage.faults import VERIFY, Diagnosis
from mirtool.update_checks import update_checks

_COMMENT_LINE = re.compile(r"^[ \t]*[#;].*\n", re.MULTILINE)
_KEPT_FLAGS = ("-mtriple", "-march", "-mcpu", "-mattr", "-global-isel-abort", VERIFY, "-filetype")
_PASS_FLAGS = ("-run-pass", "-start-", "-stop-")
_HANG_LIMIT = 3.0
"""The seconds after which a candidate counts as hanging. The result must pass the real limit."""
_SOLVER_LIMIT = 1.0


@dataclass(frozen=True, slots=True)
class Reproducer:
    """A text without comments, and all of llc's flags for it."""

    text: str
    flags: tuple[str, ...]
    passes: tuple[str, ...]
    """The passes that those flags run."""

    def lit_test(self, fault: Diagnosis, as_ir: bool = False, with_checks: bool = False) -> str:
        """A test that fails while the fault is there. `with_checks` prepares it for CHECK lines."""
        command = shlex.join(self.flags).replace("%", "%%")  # lit substitutes `%s` and its like.
        lines = [f"RUN: llc {command} %s -o {'- | FileCheck %s' if with_checks else '/dev/null'}"]
        if fault.kind in ("wrong-value", "more-poison") and not with_checks:
            lines.append("RUN: mirtool run --prove --llc llc %s")
        module = parse(self.text)[0] if as_ir else None
        mark, text = (";", module.ir) if module and not module.functions else ("#", self.text)
        return "".join(f"{mark} {line}\n" for line in lines) + (text or "")


class ReproducerSearch:
    """Looks for the smallest reproducer of one fault."""

    def __init__(self, case: Compilation, fault: Diagnosis, good: Llc | None = None) -> None:
        self._case = case
        self._fault = fault
        self._good = good
        self._llc = replace(case.llc, flags=())

    def shortest_run(self) -> Reproducer | None:
        """The fewest passes that show the fault on MIR that llc has printed."""
        return next((each for each in self._runs() if self.shown_by(each)), None)

    def shown_by(self, reproducer: Reproducer, llc: Llc | None = None) -> Diagnosis | None:
        """The fault, with the details that it has in this reproducer; None if it is not there."""
        fault, llc = self._fault, llc or self._llc
        test = reproducer.lit_test(fault)
        result = llc.run(test, *reproducer.flags)
        if fault.signature:
            found = (each for each in result.complaints if each.signature == fault.signature)
            return next(
                (Diagnosis.of_complaint(fault.function, fault.stage, c) for c in found), None
            )
        if not result.ok or fault.kind == "misbehaviour":
            return fault if result.ok else None
        proofs = self._proofs(reproducer, test, result.output, llc)
        return next((each for each in proofs if each.kind == fault.kind), None)

    def _proofs(
        self, reproducer: Reproducer, test: str, after: str, llc: Llc
    ) -> Iterator[Diagnosis]:
        from mirtool.pipeline.proving import as_pass_proof, prove_pass, read_state
        from mirtool.semantics import Effort

        name, (stage, *more) = self._fault.function, reproducer.passes
        if more or not any(flag.startswith("-run-pass") for flag in reproducer.flags):
            options = PipelineOptions(prove=True, target=self._case.source.target)
            try:
                proofs = run_pipeline(test, options, llc=llc, jobs=1).proofs
            except MirtoolError:
                return
            yield from map(Diagnosis.of_proof, proofs)
            return
        flags = (each for each in reproducer.flags if not each.startswith((*_PASS_FLAGS, VERIFY)))
        source = replace(self._case.source, found_llc=llc.with_flags(flags))
        old, new = (read_state(source, stage, text, name) for text in (test, after))
        if old and new:
            proof = prove_pass(source, old, new, Effort(seconds=_SOLVER_LIMIT))
            yield Diagnosis.of_proof(as_pass_proof(stage, proof))

    def _runs(self) -> Iterator[Reproducer]:
        """Ever longer runs of passes that end with the one at fault."""
        case = self._case
        last = case.index_of(self._fault.stage)
        step, alone = case.steps[last], case.batch.only([self._fault.function])
        is_listed = step.start_flags is None
        for length in range(1, last + 1):
            if length.bit_count() > 1 and not self._fault.signature:
                continue  # Proofs take too long to try every length.
            before = case.steps[last - length]
            printed = case.llc.run(alone.text, *before.flags)
            if not printed.ok:
                continue
            names = tuple(each.name for each in case.steps[last - length + 1 : last + 1])
            if (is_listed or length == 1) and step.name != EMISSION:
                listed = ",".join(name.partition(",")[0] for name in names)
                yield self._reproducer(printed.output, names, f"-run-pass={listed}")
            if not is_listed:
                start = before.flags[-1].replace("-stop-", "-start-", 1)
                ending = step.flags[len(step.start_flags or ()) :]
                yield self._reproducer(printed.output, names, start, *ending)
        names = tuple(each.name for each in case.steps[: last + 1])
        for batch in (alone, case.batch):
            yield self._reproducer(batch.canonical_text, names, *step.flags)

    def _reproducer(self, text: str, passes: tuple[str, ...], *flags: str) -> Reproducer:
        text, given = _COMMENT_LINE.sub("", text), self._case.llc.flags
        return Reproducer(text, (*given, *call_site_flags(text, given), *flags, VERIFY), passes)

    def reduced(self, start: Reproducer, seconds: float, jobs: int) -> Reproducer:
        """The reproducer with as little text and as few flags as the fault allows."""
        llc = self._llc
        if self._fault.kind == "hang":
            llc = replace(llc, timeout=min(llc.timeout, _HANG_LIMIT))
        # If the good llc passes the unreduced test, it must pass the reduced one too.
        good = self._good if self._good and self._passes_with(self._good, start) else None

        def holds(candidate: Reproducer) -> bool:
            is_shown = self.shown_by(candidate, llc) is not None
            return is_shown and (good is None or self._passes_with(good, candidate))

        best, (module, mistakes) = start, parse(start.text)
        if mistakes or not holds(best):
            return start
        if module.functions:
            edit.extract(module, [self._fault.function])
            best = _first(holds, replace(best, text=_plain_text(module)), best)
        if self._fault.kind != "misbehaviour":
            best = self._cut(best, holds, seconds, jobs if self._fault.signature else 1)
            for flag in best.flags:
                if not flag.startswith((*_KEPT_FLAGS, *_PASS_FLAGS)):
                    fewer = tuple(each for each in best.flags if each != flag)
                    best = _first(holds, replace(best, flags=fewer), best)
        return best if llc is self._llc or self.shown_by(best) else start

    def _cut(
        self, start: Reproducer, holds: Callable[[Reproducer], bool], seconds: float, jobs: int
    ) -> Reproducer:
        def shows(text: str) -> bool:
            return holds(replace(start, text=text))

        module = parse(start.text)[0]
        if not module.functions:
            cut = partial(reduce_ir, jobs=jobs, time_limit=seconds)
            text = as_mir(cut(module.ir or "", lambda ir: shows(as_mir(ir))))
        elif shows(dumps(module, "canonical")):
            text = reduce(
                module,
                shows,
                options=self._case.source.target,
                jobs=jobs,
                time_limit=seconds,
                keep_defined=not self._fault.signature,
            ).text
        else:
            return start
        cut_down = replace(start, text=text)
        return _first(holds, replace(start, text=_plain_text(parse(text)[0])), cut_down)

    def test(self, reproducer: Reproducer, as_ir: bool) -> str:
        """The lit test. It gets CHECK lines from the good llc if those tell the two apart."""
        plain, good = reproducer.lit_test(self._fault, as_ir), self._good
        prints_mir = any(flag.startswith(("-run-pass", "-stop-")) for flag in reproducer.flags)
        if not (good and prints_mir and plain[0] == "#" and self._passes_with(good, reproducer)):
            return plain
        test = reproducer.lit_test(self._fault, with_checks=True)
        checked = update_checks(test, good).text
        if not self._fault.signature and checked == update_checks(test, self._llc).text:
            return plain
        return checked

    def _passes_with(self, good: Llc, candidate: Reproducer) -> bool:
        works = good.run(candidate.lit_test(self._fault), *candidate.flags).ok
        is_proved_wrong = not self._fault.signature and self._fault.kind != "misbehaviour"
        return works and not (is_proved_wrong and self.shown_by(candidate, good))


def _first(holds: Callable[[Reproducer], bool], new: Reproducer, old: Reproducer) -> Reproducer:
    return new if holds(new) else old


def _plain_text(module: Module) -> str:
    """A module's text without comments and empty lines."""
    return re.sub(r"(?m)^ *\n", "", _COMMENT_LINE.sub("", dumps(module, "canonical")))
