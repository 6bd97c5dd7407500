"""Running passes on cases, and comparing what each computes before and after."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, CompileError, can_execute, compare_with_reference, finish
from mirtool.fuzz.batch import run_together
from mirtool.fuzz.cases import Case, file_of
from mirtool.ir import index_of
from mirtool.llvm import Complaint, ComplaintKind, Llc
from mirtool.model import Function
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.semantics import Effort, Proof, Verdict, has_solver, is_generic, prove_function
from mirtool.syntax import loads, parse

_SAMPLES = 48
_SAMPLES_WITH_BRANCHES = 10
"""Straight-line code is tested on all its inputs at once, but other code on one at a time."""
Compare = Callable[[Case], Proof | None]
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
class Comparer:
    """Compares generic functions with what passes make of them. `llc` has the target's flags.

    A result that is still generic is interpreted. A selected one is compiled, and run in the
    emulator.
    """

    llc: Llc
    selection: Selection
    solver_seconds: float = 0.0

    def after(self, passes: tuple[str, ...], cases: list[Case]) -> Compare:
        """Run the passes on all the cases. Each is compared only when it is asked for."""
        return self.given(passes, self.outputs(passes, cases), {})

    def outputs(self, passes: tuple[str, ...], cases: list[Case]) -> dict[Case, Case]:
        """What llc prints for each of the cases that get through the passes."""
        answers = run_together(self.llc, cases, *pass_flags(passes))
        return {case: new for case, new in answers if isinstance(new, Case) and not gave_up(new)}

    def given(
        self,
        passes: tuple[str, ...],
        outputs: Mapping[Case, Case],
        functions: Mapping[Case, list[Function]],
    ) -> Compare:
        """Like `after`, given the passes' output and any `functions` that are parsed already."""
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
                    ir = index_of(module.ir)
                    proofs.append(
                        prove_function(old, new, self.selection, effort=effort, after_ir=ir)
                    )
                elif code := compiled().get(case):
                    proofs.append(compare_with_reference(old, self.selection, code, effort=effort))
            return max(proofs, key=lambda proof: proof.is_fault, default=None)

        return compare

    def _compile(self, outputs: Mapping[Case, Case], last_pass: str) -> dict[Case, Code]:
        """The machine code of each case, leaving out those that llc cannot compile."""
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

    comparer: Comparer
    passes: tuple[str, ...]
    signature: Verdict

    @classmethod
    def for_fault(
        cls, llc: Llc, passes: tuple[str, ...], text: str, options: TargetOptions
    ) -> Self:
        """The test for the way in which the passes change the meaning of `text`."""
        selection, case = select_target(loads(text), options), Case(text)
        # The solver is slow on candidates that are right, so it is left out if tests will do.
        for seconds in (0.0, Effort().seconds)[: 1 + has_solver()]:
            comparer = Comparer(llc, selection, seconds)
            if (proof := comparer.after(passes, [case])(case)) and proof.is_fault:
                return cls(comparer, passes, proof.verdict)
        outcome = f"the verdict on its passes is '{proof.verdict}'" if proof else "a pass gives up"
        raise MirtoolError(f"there is no failure to keep: llc succeeds, and {outcome}")

    def __call__(self, text: str) -> bool:
        case = Case(text)
        proof = self.comparer.after(self.passes, [case])(case)
        return proof is not None and proof.verdict is self.signature
