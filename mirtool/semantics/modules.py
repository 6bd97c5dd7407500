"""Proving the functions of one file against those of another."""

from collections.abc import Collection, Iterator

from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.interpreter.program import NO_TARGET
from mirtool.model import Function, Module
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.semantics.proof.effort import Effort
from mirtool.semantics.proof.prover import prove_function
from mirtool.semantics.proof.results import Proof, Verdict
from mirtool.verifier import verify_selected


def is_generic(function: Function) -> bool:
    """Whether the function has yet to go through instruction selection."""
    return not function.selected and any(
        instruction.opcode.startswith("G_") for instruction in function.instructions()
    )


def first_error(module: Module, function: Function, selection: Selection) -> Diagnostic | None:
    """The verifier's first error in a function. Invalid MIR has no meaning."""
    # The verifier passes over a function that GlobalISel has given up on, though it can be run.
    update = {"failed_isel": False, "legalized": False, "reg_bank_selected": False}
    checked = function.model_copy(update=update) if function.failed_isel else function
    alone = module.model_copy(update={"functions": [checked]})
    errors = (each for each in verify_selected(alone, selection) if each.severity is Severity.ERROR)
    return next((error for error in errors if error.function == function.name), None)


def proofs(
    before: Module,
    after: Module,
    options: TargetOptions | None = None,
    *,
    effort: Effort | None = None,
    only: Collection[str] = (),
) -> Iterator[Proof]:
    """The proof of each function in turn. The target is that of `before`."""
    selection = select_target(before, options)
    if selection.target is None:
        raise MirtoolError(NO_TARGET)
    after_selection = select_target(after, selection.options)
    old = {function.name: function for function in before.functions}
    new = {function.name: function for function in after.functions}
    for name in only or {**old, **new}:
        if name not in old or name not in new:
            side = "before" if name in new else "after"
            yield Proof(name, Verdict.UNSUPPORTED, f"the file {side} has no such function")
        elif error := first_error(before, old[name], selection):
            yield _invalid(name, "before", error)
        elif error := first_error(after, new[name], after_selection):
            yield _invalid(name, "after", error)
        else:
            yield prove_function(
                old[name], new[name], selection, effort=effort, after_ir=after_selection.ir
            )


def _invalid(name: str, side: str, error: Diagnostic) -> Proof:
    reason = f"the function {side} is not valid: line {error.line}: {error.message}"
    return Proof(name, Verdict.UNSUPPORTED, reason)


def prove(
    before: Module,
    after: Module,
    options: TargetOptions | None = None,
    *,
    effort: Effort | None = None,
) -> list[Proof]:
    """Whether each function of `after` does only what its namesake in `before` may do."""
    return list(proofs(before, after, options, effort=effort))
