"""The whole of a triage: find the fault, make its test, and describe both."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import Llc
from mirtool.llvm.tools import full_version
from mirtool.pipeline.results import EMISSION
from mirtool.selection import TargetOptions
from mirtool.triage.behaviour import Bisection
from mirtool.triage.compilation import Compilation
from mirtool.triage.faults import Diagnosis, find_failure, prove_meaning
from mirtool.triage.reproducer import ReproducerSearch
from mirtool.workers import core_count

DEFAULT_TIME_LIMIT = 60
"""The seconds that reducing may take."""


@dataclass(frozen=True, slots=True)
class Triage:
    """What a triage found."""

    fault: Diagnosis | None
    """The fault as the reduced test shows it, or None if nothing is wrong."""
    notes: tuple[str, ...]
    """What was tried, and what the test cannot show."""
    version: str
    test: str | None = None
    flags: tuple[str, ...] = ()
    """llc's flags for the test."""

    def report(self, test_path: str = "test.mir") -> str:
        """A few lines that are fit for a bug report."""
        return "".join(f"{line}\n" for line in self._lines(test_path))

    def _lines(self, test_path: str) -> Iterator[str]:
        fault = self.fault
        yield str(fault) if fault else "found nothing wrong"
        rows = {"version": [self.version]}
        if fault:
            command = [shlex.join(["llc", *self.flags, test_path, "-o", "-"])] if self.test else []
            rows |= {
                "command": command,
                "expected": [fault.expected],
                "happened": [*fault.happened],
            }
        rows["note" if fault else "tried"] = [*self.notes]
        for title, lines in rows.items():
            for index, line in enumerate(lines):
                yield f"{'' if index else f'{title}:':<10}{line}"


def triage(
    data: str | bytes,
    flags: Sequence[str] = (),
    *,
    path: str = "<input>",
    llc: Llc | None = None,
    target: TargetOptions | None = None,
    behaves: str | None = None,
    good_llc: Llc | None = None,
    as_ir: bool = False,
    time_limit: float = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
) -> Triage:
    """Find what goes wrong when llc compiles `data` with `flags`, and make a test of it.

    `data` is the text of IR or MIR, or the bytes of bitcode. `behaves` is a program that gets an
    object file, and ends with 0 if that is right. With `as_ir`, a test that holds no machine code
    is plain LLVM IR. Raises `MirtoolError` for a wrong call.
    """
    case = Compilation.read(data, path, flags, llc or Llc.find(), target or TargetOptions())
    version, notes = f"LLVM {full_version(case.llc.path)}", list[str]()
    fault = find_failure(case)
    if fault is None and behaves:
        fault = _misbehaviour(case, behaves, good_llc, notes)
    if fault is None:
        passes = sum(step.name != EMISSION for step in case.steps)
        ran = f"llc ran {passes} machine passes on {len(case.batch.names)} functions"
        notes.insert(0, f"{ran}, and its verifier after each")
        fault = None if behaves else _wrong_code(case, jobs, notes)
        notes = notes if fault is None else []
    if fault is None:
        return Triage(None, tuple(notes), version)

    search = ReproducerSearch(case, fault, good_llc)
    start = search.shortest_run()
    if start is None:
        return Triage(fault, (*notes, "it does not show again, so there is no test"), version)
    if len(start.passes) > 1:
        run = f"{start.passes[0]} to {start.passes[-1]} ({len(start.passes)} passes)"
        notes.append(f"the fault needs state that MIR cannot hold, so the test runs {run}")
    best = search.reduced(start, time_limit, core_count(jobs))
    fault = replace(fault, happened=(search.shown_by(best) or fault).happened)
    return Triage(fault, tuple(notes), version, search.test(best, as_ir), best.flags)


def _wrong_code(
    case: Compilation, jobs: int | None, notes: list[str], *functions: str
) -> Diagnosis | None:
    from mirtool.semantics import require_solver

    try:
        require_solver()
    except MirtoolError as missing:
        notes.append(f"the meaning of the code was not checked: {missing}")
        return None
    proofs = prove_meaning(case, jobs, *functions)
    if proofs and proofs[0].is_fault:
        return Diagnosis.of_proof(proofs[0])
    counts = Counter(each.verdict for each in proofs)
    found = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    notes.append(
        f"the checks of 'mirtool run --prove' found no wrong code: {found or 'none apply'}"
    )
    return None


def _misbehaviour(
    case: Compilation, script: str, good_llc: Llc | None, notes: list[str]
) -> Diagnosis | None:
    """The script finds the function and the pass. Only a check of meaning can reduce the test."""
    with TemporaryDirectory(prefix="mirtool-") as folder:
        bisection = Bisection(case, script, good_llc, Path(folder))
        fault = bisection.fault()
    if fault is None:
        notes.append(f"{script} finds that the program behaves")
        return None
    notes += (*bisection.notes, f"{script} {fault.happened[0].removeprefix('it ')}")
    wrong = _wrong_code(case, 1, notes, fault.function)
    if wrong and wrong.kind == "wrong-value":
        if not bisection.is_optional or case.index_of(wrong.stage) <= case.index_of(fault.stage):
            return wrong
    if wrong:
        notes.append(f"it may or may not bear on this that 'mirtool run --prove' finds {wrong}")
    notes.append("only the script shows the fault, so the test is the whole function, and passes")
    return fault
