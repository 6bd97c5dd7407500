"""Diagnoses, and the searches for a failure of llc and for wrong code."""

from dataclasses import dataclass, replace
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import Complaint, ComplaintKind
from mirtool.pipeline import PassProof
from mirtool.pipeline.isolation import culprits
from mirtool.pipeline.lookahead import locate_failure
from mirtool.pipeline.runner import run_steps
from mirtool.triage.compilation import Compilation

VERIFY = "-verify-machineinstrs"

_KINDS = {
    ComplaintKind.PARSE: ("error", "llc reads the function"),
    ComplaintKind.VERIFIER: ("bad machine code", "the code passes the machine verifier"),
    ComplaintKind.FATAL: ("error", "llc compiles the function"),
    ComplaintKind.CRASH: ("crash", "llc compiles the function, or refuses it with a message"),
    ComplaintKind.TIMEOUT: ("hang", "llc finishes"),
    ComplaintKind.MEMORY: ("out of memory", "llc finishes"),
}
_FALLBACK = ("fallback", "GlobalISel compiles the function, as it may not fall back")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One thing that one pass does wrong."""

    kind: str
    """`crash`, `hang`, `out of memory`, `bad machine code`, `fallback`, `error`, `wrong-value`,
    `more-poison` or `misbehaviour`."""
    function: str
    stage: str
    """The pass, as `mirtool run` names it."""
    expected: str
    happened: tuple[str, ...]
    """What happened instead, as lines of text."""
    remark: str = ""
    """What else may be to blame."""
    signature: str | None = None
    """The signature of llc's complaint, if llc fails."""

    @classmethod
    def of_complaint(cls, function: str, stage: str, complaint: Complaint) -> Self:
        kind, expected = _FALLBACK if complaint.is_fallback else _KINDS[complaint.kind]
        frame = [f"in {complaint.frame}"] if complaint.frame else []
        happened = (str(complaint), *complaint.details, *frame)
        return cls(kind, function, stage, expected, happened, signature=complaint.signature)

    @classmethod
    def of_proof(cls, proof: PassProof) -> Self:
        expected = "the function does after the pass what it did before"
        happened = (proof.reason, *proof.counterexample)
        return cls(proof.verdict, proof.function, proof.stage, expected, happened, proof.remark)

    def __str__(self) -> str:
        remark = f" ({self.remark})" if self.remark else ""
        return f"{self.function}: {self.kind} at {self.stage}{remark}"


def find_failure(case: Compilation) -> Diagnosis | None:
    """The first failure of llc on the user's command, or else with the machine verifier on.

    The pass is always found with the verifier on, since bad code often crashes only a later pass.
    """
    verifying, flags = case.llc.with_flags([VERIFY]), case.steps[-1].flags
    for llc in (case.llc, verifying):
        result = llc.run(case.batch.text, *flags)
        if result.ok:
            continue
        name, complaint = next(iter(culprits(llc, case.batch, flags, result).items()))
        if complaint.kind is ComplaintKind.PARSE or not case.source.is_ir:
            _require_valid_input(case, name)
        index, first = locate_failure(verifying, case.batch, name, case.steps, complaint)
        return Diagnosis.of_complaint(name, case.steps[index].name, first)
    return None


def _require_valid_input(case: Compilation, name: str) -> None:
    for complaint in case.llc.reprint(case.batch.only([name]).text).complaints:
        raise MirtoolError(
            f"{case.source.path}: llc refuses '{name}' before any pass has run: "
            f"{complaint.message}; 'mirtool check --llc' shows where"
        )


def prove_meaning(case: Compilation, jobs: int | None, *functions: str) -> tuple[PassProof, ...]:
    """What `run --prove` finds, with wrong values before new poison."""
    options = replace(case.options, prove=True, functions=functions)
    proofs = run_steps(case.source, options, case.steps, jobs=jobs).proofs
    return tuple(
        sorted(proofs, key=lambda each: (each.verdict != "wrong-value", not each.is_fault))
    )
