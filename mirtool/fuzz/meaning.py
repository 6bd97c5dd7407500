"""The oracle `meaning`: a function must compute after some passes what it did before them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, CompileError, can_execute, compare_with_reference, finish
from mirtool.fuzz.batch import run_together
from mirtool.fuzz.cases import Case, file_of
from mirtool.fuzz.computations import prefixes
from mirtool.fuzz.faults import Fault, Oracle, exception_fault
from mirtool.fuzz.instruction_set import instruction_set_of
from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.model import Function
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.semantics import Effort, Proof, Verdict, has_solver, is_generic, prove_function
from mirtool.syntax import loads, parse

_SAMPLES = 48
_SAMPLES_WITH_BRANCHES = 10
"""Straight-line code is tested on all its inputs at once, but other code on one at a time."""
_Compare = Callable[[Case], Proof | None]
"""Gives the verdict on a case, or None if llc did not get it through."""


def pass_flags(passes: Sequence[str]) -> tuple[str, ...]:
    """The flags that run the passes. Where GlobalISel gives up on a function, llc goes on."""
    quiet = "-global-isel-abort=0", "-simplify-mir"
    return f"-run-pass={','.join(passes)}", "-verify-machineinstrs", *quiet


def gave_up(answer: Complaint | Case) -> bool:
    """Whether a pass declined a function, as with "unable to legalize", which is no fault."""
    if isinstance(answer, Complaint):
        return answer.kind is ComplaintKind.FATAL
    return "\nfailedISel:      true" in answer.text


@dataclass(frozen=True)
class MeaningOracle:
    """Compares generic functions with what the passes make of them. `llc` has the target's flags.

    A result that is still generic is interpreted. Any other is compiled and run in the emulator.
    """

    llc: Llc
    selection: Selection
    passes: tuple[str, ...]
    solver_seconds: float = 0.0

    def proof(self, case: Case) -> Proof | None:
        """The verdict on one case; None if llc does not get it through the passes."""
        return self._after(self.passes, [case])(case)

    def faults(
        self,
        outputs: Mapping[Case, Case],
        functions: Mapping[Case, list[Function]],
        verdicts: Counter[str],
        skipped: Counter[str],
    ) -> Iterator[tuple[Case, Fault]]:
        """The faults of some cases, given what the passes printed for each.

        A computation comes back cut down to the first value that is wrong. A fault's signature
        is its verdict, the first pass that shows it, and the opcode of that value.
        """
        compare, wrong = self._comparison(self.passes, outputs, functions), {}
        for case in outputs:
            try:
                proof = compare(case)
            except Exception as error:  # It is a fault of mirtool's, and so a finding.
                yield case, exception_fault(Oracle.MEANING, error)._replace(passes=self.passes)
                continue
            if proof is None or proof.verdict is Verdict.UNSUPPORTED:
                skipped[f"not compared: {proof.reason if proof else 'llc cannot finish it'}"] += 1
                continue
            verdicts[_outcome(proof)] += 1
            if proof.is_fault:
                wrong[case] = _first_difference(proof), proof
        suspects = dict(self._first_wrong_values(wrong))
        for end in range(1, len(self.passes) + 1):
            passes, is_last = self.passes[:end], end == len(self.passes)
            compare = self._after(passes, [] if is_last else list(suspects))
            for case, (opcode, last_proof) in list(suspects.items()):
                if (proof := last_proof if is_last else compare(case)) and proof.is_fault:
                    del suspects[case]
                    signature = " | ".join(filter(None, (proof.verdict, passes[-1], opcode)))
                    yield (
                        case,
                        Fault(Oracle.MEANING, signature, detail(proof), proof.verdict, passes),
                    )

    def _first_wrong_values(
        self, wrong: dict[Case, tuple[str, Proof]]
    ) -> Iterator[tuple[Case, tuple[str, Proof]]]:
        subtarget = self.selection.subtarget()
        numbers, cuts = count(), dict[Case, list[tuple[str, Case]]]()
        for case in wrong:
            if subtarget and case.function:
                instruction_set = instruction_set_of(subtarget, self.selection.dialect)
                cuts[case] = [
                    (opcode, case.with_function(function))
                    for opcode, function in prefixes(instruction_set, case.function, numbers)
                ]
        compare = self._after(self.passes, [cut for its in cuts.values() for _, cut in its])
        for case, whole in wrong.items():
            found = ((cut, (opcode, compare(cut))) for opcode, cut in cuts.get(case, ()))
            faulty = ((cut, (op, proof)) for cut, (op, proof) in found if proof and proof.is_fault)
            yield next(faulty, (case, whole))

    def _after(self, passes: tuple[str, ...], cases: list[Case]) -> _Compare:
        answers = run_together(self.llc, cases, *pass_flags(passes))
        outputs = {case: new for case, new in answers if isinstance(new, Case) and not gave_up(new)}
        return self._comparison(passes, outputs, {})

    def _comparison(
        self,
        passes: tuple[str, ...],
        outputs: Mapping[Case, Case],
        functions: Mapping[Case, list[Function]],
    ) -> _Compare:
        compiled = cache(lambda: self._compile(outputs, passes[-1]))

        def compare(case: Case) -> Proof | None:
            if case not in outputs:
                return None
            before = functions.get(case) or parse(case.text)[0].functions
            module, mistakes = parse(outputs[case].text)
            proofs = []
            for old, new in zip(before, () if mistakes else module.functions, strict=False):
                samples = _SAMPLES_WITH_BRANCHES if old.blocks[1:] else _SAMPLES
                effort = Effort(seconds=self.solver_seconds, samples=samples)
                if not (new.selected and is_generic(old) and can_execute(self.selection)):
                    proofs.append(prove_function(old, new, self.selection, effort=effort))
                elif code := compiled().get(case):
                    proofs.append(compare_with_reference(old, self.selection, code, effort=effort))
            return max(proofs, key=lambda proof: proof.is_fault, default=None)

        return compare

    def _compile(self, outputs: Mapping[Case, Case], last_pass: str) -> dict[Case, Code]:
        """The machine code of each case. If llc fails on them together, it gets those that pass."""
        flags = "-global-isel", f"-start-after={last_pass}"
        try:
            return dict.fromkeys(outputs, finish(self.llc, file_of(list(outputs.values())), *flags))
        except CompileError:
            answers = run_together(self.llc, list(outputs.values()), *flags, "-filetype=obj")
            passed = {output for output, answer in answers if isinstance(answer, Case)}
            kept = {case: output for case, output in outputs.items() if output in passed}
            return self._compile(kept, last_pass) if 0 < len(kept) < len(outputs) else {}


@dataclass(frozen=True)
class MeaningTest:
    """A test for the reducer: some passes give a function this verdict."""

    oracle: MeaningOracle
    signature: Verdict

    @classmethod
    def for_fault(cls, llc: Llc, passes: Sequence[str], text: str, options: TargetOptions) -> Self:
        """The test for the way in which the passes change the meaning of `text`."""
        selection = select_target(loads(text), options)
        # The solver is slow on candidates that are right, so it is left out if tests will do.
        for seconds in (0.0, Effort().seconds)[: 1 + has_solver()]:
            oracle = MeaningOracle(llc, selection, tuple(passes), seconds)
            if (proof := oracle.proof(Case(text))) and proof.is_fault:
                return cls(oracle, proof.verdict)
        outcome = f"the verdict on its passes is '{proof.verdict}'" if proof else "a pass gives up"
        raise MirtoolError(f"there is no failure to keep: llc succeeds, and {outcome}")

    def __call__(self, text: str) -> bool:
        proof = self.oracle.proof(Case(text))
        return proof is not None and proof.verdict is self.signature


def detail(proof: Proof) -> str:
    """What is wrong, with the counterexample."""
    return "\n".join(
        (proof.reason, *(proof.counterexample.lines() if proof.counterexample else ()))
    )


def _outcome(proof: Proof) -> str:
    if proof.is_empty:
        return "always undefined"
    return "alike in tests" if proof.verdict is Verdict.UNDECIDED else proof.verdict


def _first_difference(proof: Proof) -> str:
    difference = proof.counterexample and proof.counterexample.first_difference
    return difference.opcode if difference else ""
