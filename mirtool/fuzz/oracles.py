"""The harness, which tests cases against the oracles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.diff import compare
from mirtool.fuzz.batch import run_together
from mirtool.fuzz.cases import Case
from mirtool.fuzz.comparing import Comparer, gave_up, pass_flags
from mirtool.fuzz.faults import (
    OF_PASSES,
    Oracle,
    OracleFault,
    complaint_fault,
    exception_fault,
    printable,
)
from mirtool.fuzz.meaning import MeaningOracle
from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.model import Function, Module
from mirtool.pipeline.contracts import contract_of, properties_of
from mirtool.roundtrip import check_module
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.target import Tables
from mirtool.verifier import verify

_Faults = Iterator[tuple[Case, OracleFault]]
_UNSUITED = "the function is not at a stage for the passes"


@dataclass
class CheckedCase:
    """A case as mirtool parses and verifies it."""

    case: Case
    module: Module | None = None
    """None if mirtool raised an exception, and so has no verdict."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    faults: list[OracleFault] = field(default_factory=list)
    """The faults that the oracle `roundtrip` found."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity is Severity.ERROR]

    @property
    def functions(self) -> list[Function]:
        return self.module.functions if self.module else []


@dataclass(frozen=True)
class Harness:
    """Tests cases against some oracles. Each case's RUN line names its target."""

    oracles: frozenset[Oracle]
    options: TargetOptions
    llc: Llc | None = None
    passes: tuple[str, ...] = ()
    solver_seconds: float = 0.0
    skipped: Counter[str] = field(default_factory=Counter)
    """Why an oracle could not answer, and how often."""
    comparisons: Counter[str] = field(default_factory=Counter)
    """The verdicts of the oracle `meaning`."""

    def with_only(self, oracle: Oracle) -> Self:
        """A harness that asks only this oracle, and counts afresh."""
        return replace(
            self,
            oracles=frozenset([oracle]),
            llc=None if oracle is Oracle.ROUNDTRIP else self.llc,
            passes=self.passes if oracle in OF_PASSES else (),
            skipped=Counter(),
            comparisons=Counter(),
        )

    def faults(self, case: Case) -> list[OracleFault]:
        """The faults of one case, run on its own."""
        checked = self.check(case, verifies=not self._only_runs_passes)
        return [fault for _, fault in self.judge([checked])]

    @property
    def _only_runs_passes(self) -> bool:
        return bool(self.passes) and self.oracles <= OF_PASSES

    def check(self, case: Case, verifies: bool = True) -> CheckedCase:
        """Parse and verify a case, and test it with the oracle `roundtrip`."""
        checked = CheckedCase(case)
        try:
            module, checked.diagnostics = parse(case.text)
            if Oracle.ROUNDTRIP in self.oracles and not checked.errors:
                result = check_module(module, self.options)
                checked.diagnostics += result.diagnostics
                for each in result.mismatches[:1]:
                    checked.faults.append(OracleFault(Oracle.ROUNDTRIP, each.signature, str(each)))
            elif verifies:
                checked.diagnostics += verify(module, self.options)
            checked.module = module
        except Exception as error:  # Any exception is a fault of mirtool's, and so a finding.
            checked.faults.append(exception_fault(Oracle.ROUNDTRIP, error))
        return checked

    def judge(self, cases: Sequence[CheckedCase]) -> _Faults:
        """Each fault, as soon as it is seen. Valid generated cases share their calls of llc."""
        shared: list[CheckedCase] = []
        groups = [shared]
        for each in cases:
            yield from ((each.case, fault) for fault in each.faults)
            if each.module and each.case.function and not each.errors:
                shared.append(each)
            elif each.module:
                groups.append([each])
        for group in groups:
            if self.llc and group and group[0].module:
                selection = select_target(group[0].module, self.options)
                yield from self._ask(self.llc.with_flags(selection.llc_flags), selection, group)

    def _ask(self, llc: Llc, selection: Selection, group: list[CheckedCase]) -> _Faults:
        checked = {each.case: each for each in group}
        if self._only_runs_passes:
            yield from self._run_passes(llc, selection, {c: checked[c].functions for c in checked})
            return
        prints: dict[Case, Case] = {}
        for case, answer in run_together(llc, list(checked), "-run-pass=none"):
            if isinstance(answer, Case):
                prints[case] = answer
            elif answer.kind is ComplaintKind.USAGE or Oracle.VERDICT not in self.oracles:
                self._skip_refused(answer)
                continue
            if Oracle.VERDICT in self.oracles:
                yield from ((case, each) for each in _disagreement(checked[case].errors, answer))
        if self.passes:
            yield from self._run_passes(llc, selection, {c: checked[c].functions for c in prints})
        if Oracle.REPRINT in self.oracles:
            yield from self._reread(llc, prints)

    def _skip_refused(self, complaint: Complaint) -> None:
        is_usage = complaint.kind is ComplaintKind.USAGE
        what = f"its options: {complaint}" if is_usage else "the file"
        self.skipped[f"llc refuses {what}"] += 1

    def _reread(self, llc: Llc, prints: dict[Case, Case]) -> _Faults:
        originals = {printed: case for case, printed in prints.items()}
        for first, second in run_together(llc, list(originals), "-run-pass=none"):
            if isinstance(second, Complaint):
                fault = complaint_fault(Oracle.REPRINT, second, "llc cannot read its print")
                if second.line and len(prints) == 1:
                    line = printable(first.text.split("\n")[second.line - 1].strip())
                    fault = fault._replace(detail=f"{fault.detail}\n{line}")
                yield originals[first], fault
            elif first.text != second.text:
                yield from ((originals[first], each) for each in self._change(first, second))

    def _change(self, first: Case, second: Case) -> Iterator[OracleFault]:
        """The first difference in meaning between two of llc's prints."""
        (old, mistakes), (new, _) = parse(first.text), parse(second.text)
        if mistakes:
            signature = f"mirtool cannot read llc's print | {mistakes[0].code}"
            yield OracleFault(Oracle.REPRINT, signature, mistakes[0].message)
            return
        for difference in list(compare(old, new, self.options))[:1]:
            changed = (line for hunk in difference.hunks for line in hunk.lines if line[0] in "+-")
            key = "body" if difference.in_body else next(changed, "")[1:].partition(":")[0].strip()
            yield OracleFault(Oracle.REPRINT, f"llc's print changes | {key}", str(difference))

    def _run_passes(
        self, llc: Llc, selection: Selection, cases: dict[Case, list[Function]]
    ) -> _Faults:
        tables = selection.tables
        suited = [
            case
            for case, functions in cases.items()
            if functions and all(suits(self.passes, each, tables) for each in functions)
        ]
        self.skipped.update([_UNSUITED] * (len(cases) - len(suited)))
        outputs = {}
        for case, answer in run_together(llc, suited, *pass_flags(self.passes)):
            if isinstance(answer, Complaint) and answer.pass_name is None:
                if refusals := llc.reprint(case.text).complaints:  # No pass has run, then.
                    self._skip_refused(refusals[0])
                    continue
                if answer.kind is ComplaintKind.USAGE:
                    raise MirtoolError(f"{llc.path} cannot run these passes: {answer}")
            if gave_up(answer):
                self.skipped["a pass gave up"] += 1
            elif isinstance(answer, Case):
                outputs[case] = answer
            elif Oracle.PASSES in self.oracles:
                yield case, complaint_fault(Oracle.PASSES, answer)._replace(passes=self.passes)
        if Oracle.MEANING in self.oracles:
            comparer = Comparer(llc, selection, self.solver_seconds)
            oracle = MeaningOracle(comparer, self.passes, self.comparisons, self.skipped)
            observed = {case: after for case, after in outputs.items() if case.is_observed}
            yield from oracle.faults(observed, comparer.given(self.passes, observed, cases))


def suits(passes: Sequence[str], function: Function, tables: Tables) -> bool:
    """Whether a function has the properties that each pass requires when its turn comes.

    A release build of llc does not check them, and just crashes.
    """
    held = set(properties_of(function))
    for contract in (contract_of(name, tables) for name in passes):
        if function.failed_isel or not contract.requires <= held:
            return False
        held |= contract.sets
    return True


def _disagreement(errors: list[Diagnostic], answer: Complaint | Case) -> Iterator[OracleFault]:
    if errors and isinstance(answer, Case):
        detail = f"line {errors[0].line}: {errors[0].message}"
        yield OracleFault(Oracle.VERDICT, f"only mirtool refuses | {errors[0].code}", detail)
    elif isinstance(answer, Complaint) and not errors:
        yield complaint_fault(Oracle.VERDICT, answer, "only llc refuses")
