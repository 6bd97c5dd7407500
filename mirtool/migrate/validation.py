"""Checking a migrated test, and making the repairs that the verifier is sure of."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from mirtool.checking import Checker
from mirtool.checking.fixes import safe_fixes
from mirtool.checking.run_lints import unknown_passes
from mirtool.checking.with_llc import llc_for, unknown_flags
from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit import Role, read_script
from mirtool.llvm import Llc
from mirtool.llvm.ask import has_assertions
from mirtool.migrate.migration import Migration
from mirtool.migrate.versions import Version
from mirtool.selection import select_target

_MOST_REPAIR_ROUNDS = 8


class Validation:
    """Compares a test's errors under the goal with those that it had under the source.

    An error that it had before does not count, since that may be what the test is about.
    """

    def __init__(self, test: Migration, old_text: str, llc: Llc | None) -> None:
        self.test, self.old_text, self.llc = test, old_text, llc

    @cached_property
    def _old_errors(self) -> set[tuple[int, str]]:
        """The line and the code of each error that the test had under the source."""
        return {(e.line, e.code) for e in self._errors(self.old_text, self.test.source, None)}

    def repair(self) -> list[Diagnostic]:
        """Apply the verifier's safe fixes, and return the errors that are left."""
        errors = self._new_errors(None)
        for _ in range(_MOST_REPAIR_ROUNDS):
            fixes = [fix for fix in safe_fixes(errors) if fix.line]
            if not fixes:
                break
            for fix in fixes:
                text, *more = fix.text.split("\n")
                self.test.splice(fix.line, fix.column - 1, fix.column - 1 + fix.length, text)
                self.test.edits.insert(fix.line + 1, more)
            errors = self._new_errors(None)
        if self.llc:
            errors = self._new_errors(self.llc) or list(self._failing_runs(self.llc))
        return [replace(error, fix=None) for error in errors]

    def _new_errors(self, llc: Llc | None) -> list[Diagnostic]:
        """The errors that are new, on the lines of the old text."""
        test = self.test
        numbers, found = test.edits.old_numbers(), self._errors(test.edits.text(), test.goal, llc)
        errors = [self._on_old_line(each, numbers) for each in found]
        known = self._old_errors if errors else set()
        if llc and any(code != "unknown-pass" for _, code in known):
            # The old llc refused the test too, so this llc's refusal is nothing new.
            errors = [each for each in errors if each.code != "llc"]
        return [each for each in errors if (each.line, each.code) not in known]

    def _errors(self, text: str, version: Version, llc: Llc | None) -> Iterator[Diagnostic]:
        options = version.options(self.test.options)
        script = read_script(text, self.test.path)
        module, found = Checker(options=options, llc=llc, lit=bool(script.parts)).check_text(text)
        yield from (each for each in found if each.severity is Severity.ERROR)
        lints = [*unknown_passes(script, select_target(module, options))]
        lints += unknown_flags(llc, script) if llc else ()
        yield from (replace(each, severity=Severity.ERROR) for each in dict.fromkeys(lints))

    @staticmethod
    def _on_old_line(error: Diagnostic, numbers: list[int]) -> Diagnostic:
        line = numbers[error.line - 1] if 0 < error.line <= len(numbers) else 0
        fix = error.fix
        if fix:
            fix = replace(fix, line=numbers[fix.line - 1])
        message = error.message.replace("; try 'mirtool migrate'", "")
        return replace(error, message=message, line=line, fix=fix)

    def _failing_runs(self, llc: Llc) -> Iterator[Diagnostic]:
        """Run the passes of each RUN line that is meant to succeed."""
        test, text = self.test, self.test.edits.text()
        for run in test.script.llc_runs:
            source = run.part.text if run.part else text if run.reads_test else None
            is_for_this_build = has_assertions(llc) or not run.needs_assertions
            if source and run.must_succeed and not run.obstacle and is_for_this_build:
                flags = run.arguments(Role.PASSES, Role.VERIFYING)
                result = llc_for(llc, test.selection.for_run(run)).run(source, *flags)
                for complaint in result.complaints[:1]:
                    message = f"llc {llc.version} fails on this RUN line: {complaint.message}"
                    yield Diagnostic(Severity.ERROR, "llc", message, run.line)
