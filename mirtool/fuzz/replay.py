"""Trying a stored finding again: to see whether it is still there, and to reduce it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.fuzz.cases import Case
from mirtool.fuzz.faults import Oracle, OracleFault
from mirtool.fuzz.findings import FindingRecord, load_finding
from mirtool.fuzz.oracles import Harness
from mirtool.llvm import ComplaintKind
from mirtool.reduce import reduce
from mirtool.syntax import loads

_REDUCTION_CALLS = 400
_REDUCTION_SECONDS = 30.0


def harness_for(finding: FindingRecord, harness: Harness) -> Harness:
    """A harness with the finding's own oracle, passes and LLVM version."""
    options = replace(harness.options, llvm=finding.llvm or harness.options.llvm)
    return replace(harness.with_only(finding.oracle), options=options, passes=finding.passes)


def _wrong_opcode(finding: FindingRecord) -> str:
    """The opcode in the signature of a miscompile; empty if there is none."""
    last = finding.signature.rpartition(" | ")[2]
    return last if finding.verdict and last.startswith("G_") else ""


def same_fault(finding: FindingRecord, text: str, harness: Harness) -> OracleFault | None:
    """The finding's fault if `text` shows it.

    A miscompile whose signature names an opcode is matched by its verdict alone, since that
    opcode can be found only in a case as it was generated.
    """
    for fault in harness.faults(Case(text)):
        has_verdict = _wrong_opcode(finding) and fault.verdict == finding.verdict
        if has_verdict or fault.signature == finding.signature:
            return fault
    return None


def fewest_passes(case: Case, fault: OracleFault, harness: Harness) -> OracleFault:
    """The fault with only those of its passes that it needs."""
    for name in () if _is_slow(fault) else fault.passes:
        if others := tuple(each for each in fault.passes if each != name):
            again = replace(harness.with_only(fault.oracle), passes=others).faults(case)
            fault = next((each for each in again if each.signature == fault.signature), fault)
    return fault


def _is_slow(fault: OracleFault) -> bool:
    return fault.signature.startswith((ComplaintKind.TIMEOUT, ComplaintKind.MEMORY))


def reduce_finding(path: Path, harness: Harness) -> None:
    """Shrink a finding in place. Its files are whole after every step."""
    finding = load_finding(path)
    harness = harness_for(finding, harness)
    opcode, details = _wrong_opcode(finding), dict[str, str]()

    def shows_it(text: str) -> bool:
        if opcode in finding.original and opcode not in text:
            return False  # Without it, the same verdict would be that of another fault.
        again = same_fault(finding, text, harness)
        details[text] = again.detail if again else ""
        return again is not None

    def save(text: str) -> None:
        finding.detail = details.get(text) or finding.detail
        finding.save(path, text)

    # A case that mirtool cannot read, or that fails only at times, stays as it is.
    is_finished = True
    if not finding.signature.startswith("mirtool raises"):
        with suppress(MirtoolError):
            is_finished = reduce(
                loads(read_text(path)),
                shows_it,
                options=harness.options,
                max_calls=_REDUCTION_CALLS,
                time_limit=_REDUCTION_SECONDS,
                on_better=lambda better: save(better.text),
                keep_defined=finding.oracle is Oracle.MEANING,
            ).finished
    finding.is_reduced = is_finished
    save(read_text(path))
