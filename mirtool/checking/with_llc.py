"""Asking llc as well as the verifier. Where the two disagree, llc is right."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import replace

from mirtool.checking.run_lints import warning_at
from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit import Role, Script
from mirtool.llvm import Llc
from mirtool.llvm.ask import ask_llc, has_assertions, why_unknown
from mirtool.model import Module
from mirtool.selection import Selection
from mirtool.syntax.documents import split_documents


def llc_for(llc: Llc, selection: Selection) -> Llc:
    """`llc` with the selection's flags, except any that it lacks and would stop at."""
    run = selection.run
    # It may also lack some values of flags.
    if run and run.needs_assertions and not has_assertions(llc):
        return llc.with_flags((*selection.target_flags, *map(str, selection.flags.values())))
    flags = (flag for flag in (run.flags if run else ()) if flag.role is Role.RESULT)
    lacking = {str(flag) for flag in flags if why_unknown(llc, flag.name)}
    return llc.with_flags(flag for flag in selection.llc_flags if flag not in lacking)


def with_verdict_of(
    llc: Llc, module: Module, ours: list[Diagnostic], beyond_llc: Collection[str]
) -> list[Diagnostic]:
    """Merge our diagnostics with llc's. Our error in a document that llc accepts becomes a warning.

    `beyond_llc` are the codes of checks that llc does not make, and so cannot overrule.
    """
    theirs = ask_llc(llc, module)
    starts = [
        each.first_line for each in split_documents(module.source.lines if module.source else [])
    ]
    refused = {bisect_right(starts, each.line) for each in theirs}
    # If llc could not judge, or refuses the IR, it has not seen the functions.
    unseen = {0, bisect_right(starts, module.ir_line) if module.ir is not None else 0}
    if refused & unseen or any(each.severity is Severity.NOTE for each in theirs):
        return [*ours, *theirs]

    def overruled(each: Diagnostic) -> Diagnostic:
        if each.severity is not Severity.ERROR or each.code in beyond_llc:
            return each
        if bisect_right(starts, each.line) in refused or (theirs and not each.line):
            return each
        message = f"{each.message} (but llc {llc.version} accepts it)"
        return replace(each, severity=Severity.WARNING, message=message, fix=None)

    return [*map(overruled, ours), *theirs]


def unknown_flags(llc: Llc, script: Script) -> Iterator[Diagnostic]:
    """A warning for each flag of a RUN line that this llc does not have."""
    for run in script.llc_runs:
        is_for_another_build = run.needs_assertions and not has_assertions(llc)
        if is_for_another_build or run.arguments(Role.LOADING):
            continue
        for flag in run.flags:
            is_plain = flag.role not in (Role.TARGET, Role.FILES) and "%" not in flag.name
            if is_plain and (reason := why_unknown(llc, flag.name)):
                yield warning_at(flag.name_word, "unknown-llc-flag", reason, run.line)
