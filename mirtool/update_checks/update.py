"""Run a test's RUN lines, and put what they print in place of its CHECK lines."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from mirtool.diagnostics import Diagnostic, MirtoolError
from mirtool.dialect import dialect_of
from mirtool.lit import CheckLine, LlcRun, read_check_lines, read_script
from mirtool.lit.features import holds
from mirtool.lit.line_edits import LineEdits, Updated, warning
from mirtool.llvm import Llc, find_tool
from mirtool.llvm.ask import has_assertions
from mirtool.update_checks.expected import read_output
from mirtool.update_checks.note import disabled_lines, read_note, spell_note
from mirtool.update_checks.options import CheckOptions, Filter
from mirtool.update_checks.places import Places, places_in_ir, places_in_mir
from mirtool.update_checks.runs import read_runs
from mirtool.update_checks.writer import RunOutput, Writer

_GENERATED_SUFFIXES = ("", "NEXT", "LABEL")


def update_checks(
    text: str,
    llc: Llc | None = None,
    *,
    path: str | os.PathLike[str] | None = None,
    print_fixed_stack: bool = False,
    forward_references: bool = False,
    filters: Iterable[Filter] = (),
    force: bool = False,
) -> Updated:
    """A test with the CHECK lines that its RUN lines now call for.

    Without `llc`, a RUN line gets the version that it names, else the newest on PATH. A `path`
    that ends in `.ll` makes it a test of LLVM IR. The options are added to those in the test's
    note; `filters` are pairs such as `("--filter-out", "COPY")`. Checks that were written by hand
    or by another tool are replaced only with `force`. Raises `MirtoolError` if llc fails, or if no
    RUN line can be used.
    """
    test = _Test(text, llc, path)
    if refusal := test.refusal(force):
        return Updated(text, (refusal,))
    given = CheckOptions(print_fixed_stack, forward_references, tuple(filters))
    return test.update(given)


class _Test:
    """A test whose CHECK lines are being updated."""

    def __init__(self, text: str, llc: Llc | None, path: str | os.PathLike[str] | None) -> None:
        self.text, self.given_llc = text, llc
        self.edits = LineEdits(text)
        self.note = read_note(self.edits.lines)
        self.is_ir = os.fspath(path or "").endswith(".ll")
        self.script = read_script(text, path)
        self.runs = list(read_runs(text, path))
        self.usable_runs = [run for run in self.runs if not run.obstacle]
        self.prefixes = {prefix for run in self.usable_runs for prefix in run.prefixes}
        self.disabled = disabled_lines(self.edits.lines)

    @cached_property
    def old_checks(self) -> list[CheckLine]:
        """The lines that the usable runs read, unless `UTC_ARGS: --disable` protects them."""
        checks = read_check_lines(self.text, self.prefixes)
        return [check for check in checks if check.line not in self.disabled]

    def refusal(self, force: bool) -> Diagnostic | None:
        """Why the test is to be left as it is, if it is."""
        if "NOTE: Do not autogenerate" in self.edits[1]:
            return _not_updated("as this line asks", 1)
        if self.script.run_lines and not self.runs:
            return _not_updated("since no RUN line calls FileCheck", self.script.run_lines[0].line)
        if not force and not self.note.is_ours:
            return _not_updated(
                f"since {self.note.tool} writes its checks; --force takes them over", 1
            )
        if not force and (line := self._first_line_by_hand()):
            return _not_updated("since its checks are written by hand; --force replaces them", line)
        for run in self.usable_runs:
            is_a_branch = run.llc and run.llc.conditions != self.script.conditions
            if run.llc and run.llc.needs_assertions and not is_a_branch:
                llc = self._llc_for(run.llc)
                if not has_assertions(llc):
                    return _not_updated(
                        f"since it needs assertions, which {llc.path.name} lacks", run.line
                    )
        return None

    def _first_line_by_hand(self) -> int | None:
        """The line of the first CHECK that was written by hand, if there is one.

        Without a note, every CHECK line counts as such. With one, only a kind that no tool writes
        does.
        """
        if not self.note.line and self.runs and not self.usable_runs:
            checks = read_check_lines(self.text, self.script.check_prefixes)
            return next((check.line for check in checks), None)
        by_hand = (
            check.line
            for check in self.old_checks
            if not self.note.line or check.suffix not in _GENERATED_SUFFIXES or check.is_literal
        )
        return next(by_hand, None)

    def update(self, given: CheckOptions) -> Updated:
        edits = self.edits
        noted = CheckOptions.parse(self.note.arguments if self.note.is_ours else "")
        options = noted | given
        writer = Writer(edits, list(self._outputs(options)), options.fixed_stack)
        places = places_in_ir(edits.lines) if self.is_ir else places_in_mir(edits.lines)
        stray = self._remove_old_checks(places.inside - self.disabled)
        for place in places.functions:
            if place.before not in self.disabled:
                writer.add(place)
        note = spell_note(options, ";" if self.is_ir else "#")
        if self.note.line:
            edits[self.note.line] = note
        is_current = self.note.line and _significant_lines(edits.text()) == _significant_lines(
            self.text
        )
        if not is_current:
            self._tidy(note, places)

        protected = read_check_lines(self.text, self.prefixes) if self.disabled else ()
        kept = {check.prefix for check in protected if check.line in self.disabled}
        found = [
            *self._notes(options, stray),
            *writer.warnings,
            *writer.unused_prefixes(kept | {check.prefix for check in stray}),
            *(() if is_current else edits.broken_line_references()),
        ]
        found.sort(key=lambda diagnostic: diagnostic.line)
        return Updated(self.text if is_current else edits.text(), tuple(found))

    def _llc_for(self, run: LlcRun) -> Llc:
        return self.given_llc or Llc(find_tool("llc", run.version))

    def _outputs(self, options: CheckOptions) -> Iterator[RunOutput]:
        if not self.usable_runs:
            reasons = "".join(f"\n  line {run.line}: {run.obstacle}" for run in self.runs)
            model = "RUN: llc -mtriple=TRIPLE -run-pass=PASS %s -o - | FileCheck %s"
            raise MirtoolError(f"there is no RUN line of the form '{model}'{reasons}")
        # llc misreads a last `...` that has no line end.
        text = self.text.removeprefix("\ufeff").removesuffix("\n") + "\n"
        for run in self.usable_runs:
            assert run.llc
            llc = self._llc_for(run.llc)
            if not _applies(run.llc, llc):
                continue
            flags = (flag for flag in run.flags if flag not in llc.flags)
            result = llc.run(text, *flags, language="ir" if self.is_ir else "mir")
            failure = f"for the RUN line at line {run.line}, {llc.path.name}"
            if not result.ok:
                raise MirtoolError(f"{failure} fails: {result.complaints[0]}")
            if not (functions := read_output(result.output, dialect_of(llc.version), options)):
                raise MirtoolError(f"{failure} prints no machine function")
            yield run, functions

    def _remove_old_checks(self, inside: set[int]) -> list[CheckLine]:
        """Remove the CHECK lines and bare `;` lines among `inside`. Return the checks that stay."""
        edits = self.edits
        edits.remove(number for number in inside if edits[number].strip() == ";")
        stray = []
        for check in self.old_checks:
            has_own_line = not edits[check.line][: check.column - 1].strip(" \t;#/")
            if check.line in inside and has_own_line:
                edits.remove([check.line])
            else:
                stray.append(check)
        return stray

    def _tidy(self, note: str, places: Places) -> None:
        """Lay the test out as LLVM's script does: the note first, and no trailing spaces."""
        edits = self.edits
        edits.lines[:] = [line.rstrip(" \t") for line in edits.lines]
        if self.note.line != 1:
            edits.remove([self.note.line])
            edits.insert(1, [note])
        for line, marker in places.missing_markers:
            edits.insert(line, [marker])

    def _notes(self, options: CheckOptions, stray: list[CheckLine]) -> Iterator[Diagnostic]:
        for option in options.without_effect:
            yield warning("utc-args", f"'{option}' has no effect on MIR checks", self.note.line)
        for run in self.runs:
            if run.obstacle:
                message = f"no CHECK lines are made for this RUN line: {run.obstacle}"
                if shared := [prefix for prefix in run.prefixes if prefix in self.prefixes]:
                    message += f"; yet it reads those of {', '.join(shared)}, which are rewritten"
                yield warning("skipped-run-line", message, run.line)
        if stray:
            message = f"CHECK lines outside any function are kept ({len(stray)}); they may be stale"
            yield warning("kept-check", message, stray[0].line)


def _not_updated(reason: str, line: int) -> Diagnostic:
    return warning("not-updated", f"left as it is, {reason}", line)


def _applies(run: LlcRun, llc: Llc) -> bool:
    """Whether lit would take this branch of an `%if asserts` with that llc."""
    about_assertions = [condition for condition in run.conditions if "asserts" in condition]
    features = {"asserts": has_assertions(llc)} if about_assertions else {}
    return all(holds(condition, features) is not False for condition in about_assertions)


def _significant_lines(text: str) -> list[str]:
    """The lines without trailing spaces and bare `;` lines, which never make a test stale."""
    return [line.rstrip() for line in text.splitlines() if line.strip() != ";"]
