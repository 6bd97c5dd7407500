"""Deciding the outcome of one pass for one function."""

from collections.abc import Iterable
from dataclasses import replace

from mirtool.diagnostics import Diagnostic
from mirtool.llvm import Complaint, ComplaintKind
from mirtool.pipeline.contracts import Property
from mirtool.pipeline.inspection import CheckedFunction
from mirtool.pipeline.plan import LlcStep, PipelineStep
from mirtool.pipeline.results import FunctionResult, Outcome

_OUTCOMES = {
    ComplaintKind.PARSE: Outcome.BROKEN,
    ComplaintKind.VERIFIER: Outcome.BROKEN,
    ComplaintKind.FATAL: Outcome.ERROR,
    ComplaintKind.CRASH: Outcome.CRASH,
    ComplaintKind.TIMEOUT: Outcome.TIMEOUT,
    ComplaintKind.MEMORY: Outcome.OUT_OF_MEMORY,
}


def refusal(step: PipelineStep, function: CheckedFunction) -> str | None:
    """Why `function` may not go through `step`. No pass refuses an empty or failedISel one."""
    if not function.has_body or Property.FAILED_ISEL in function.properties:
        return None
    return step.contract.refusal(function.properties)


def failure(complaint: Complaint) -> FunctionResult:
    """The result of a function that llc failed on."""
    # llc's line refers to a text that the user has not seen, so it is left out.
    message = complaint.message if complaint.line else str(complaint)
    return FunctionResult(_OUTCOMES[complaint.kind], message)


def judge(
    step: LlcStep,
    before: CheckedFunction | None,
    after: CheckedFunction,
    verified: CheckedFunction | None,
) -> FunctionResult:
    """The result of a function that llc got through. One that the pass made has no `before`.

    `verified` is the function after the last earlier pass whose result LLVM promises is valid.
    """
    found = (*after.errors, *after.instabilities) if step.verified else ()
    had_failed = before is not None and Property.FAILED_ISEL in before.properties
    has_failed = Property.FAILED_ISEL in after.properties
    outcome, message = Outcome.CHANGED, ""
    if had_failed:
        outcome = Outcome.SKIPPED if has_failed else Outcome.RESET
    elif has_failed:
        outcome = Outcome.GAVE_UP
    elif before and (breach := step.contract.breach(before.properties, after.properties)):
        outcome, message = Outcome.BROKEN, breach
    elif new := new_kinds(verified, found):
        outcome, message = Outcome.MISPRINTED, new[0].message
    elif before and before.text == after.text:
        outcome = Outcome.UNCHANGED
    return FunctionResult(outcome, message, after.properties, found, after.counts)


def with_state(result: FunctionResult, reprinted: CheckedFunction) -> FunctionResult:
    """The result of a Python pass or of the input, with the properties of llc's reprint."""
    unstable = tuple(replace(each, line=0) for each in reprinted.instabilities)
    message = unstable[0].message if unstable else result.message
    found = (*result.diagnostics, *unstable)
    return FunctionResult(result.outcome, message, reprinted.properties, found, reprinted.counts)


def new_kinds(before: CheckedFunction | None, found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics in `found` whose codes the function did not have `before`."""
    old = {each.code for each in (*before.errors, *before.instabilities)} if before else set()
    return [each for each in found if each.code not in old]
