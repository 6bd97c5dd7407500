"""`Checker`, which stands behind `mirtool check`, the language server and the pytest plugin."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

from mirtool.checking.fixes import apply_fixes, safe_fixes
from mirtool.checking.run_lines import (
    LlcInput,
    expects_failure,
    inputs_to_check,
    merge,
    skipped_run_lines,
)
from mirtool.checking.turns import Phases, in_turns
from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity, describe_bug
from mirtool.files import read_text, write_file
from mirtool.lit import Script, read_script
from mirtool.model import Module
from mirtool.model.fields import Source
from mirtool.plugins import load_plugin
from mirtool.records import dataclass
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.verifier import BEYOND_LLC, Rule, filter_and_sort, is_silenced, verify_under_each

if TYPE_CHECKING:
    from mirtool.llvm import Llc

_MOST_FIX_ROUNDS = 100
_WORTH_SHARING = 1_000_000
"""The size, in characters, from which a module's functions are checked on several cores."""


@dataclass(frozen=True, slots=True)
class Report:
    """What was found in one file."""

    path: str
    diagnostics: list[Diagnostic]
    excerpts: dict[int, str] = field(default_factory=dict)
    """The source lines that the diagnostics are about."""
    fixed: int = 0
    """How many repairs were made before these diagnostics were found."""
    expects_failure: bool = False
    """Whether the file is a lit test that expects llc to fail, so that it was not verified."""

    def count(self, severity: Severity) -> int:
        return sum(diagnostic.severity is severity for diagnostic in self.diagnostics)


@dataclass(frozen=True, kw_only=True)
class Checker:
    """The options of a check, and the ways to run it. It can be sent to another process."""

    options: TargetOptions = field(default_factory=TargetOptions)
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    plugins: tuple[str, ...] = ()
    llc: "Llc | None" = None
    lit: bool = False
    """Whether files are lit tests: expected faults do not count, and CHECK lines are linted."""
    jobs: int = 1
    """How many processes may share the functions of one large module."""

    def rules(self) -> tuple[Rule[Any], ...]:
        """The rules that the plugins define."""
        return tuple(rule for path in self.plugins for rule in load_plugin(path, Rule))

    def validate(self) -> None:
        """Raise `MirtoolError` for a wrong option, once, rather than for every file."""
        if self.options != TargetOptions():
            select_target(Module.model_construct(), self.options)
        for path in self.plugins:
            if not load_plugin(path, Rule):
                raise MirtoolError(f"the plugin {path} defines no rule")
        if self.select or self.ignore:
            from mirtool.verifier.explanation import explain

            for code in sorted(self.select | self.ignore):
                explain(code, self.rules())

    def check_text(self, text: str, path: str | None = None) -> tuple[Module, list[Diagnostic]]:
        """Parse and check a text. Return as much of the module as parsed, and the diagnostics."""
        return in_turns([self._check_text(text, path)])[0]

    def _check_text(self, text: str, path: str | None) -> Phases[tuple[Module, list[Diagnostic]]]:
        script = read_script(text, path)
        found = list(skipped_run_lines(script, self.lit))
        checked = []
        for each in inputs_to_check(script, text, self.lit):
            yield
            module, mistakes = parse(each.text, path)
            yield
            selections = self._selections(module, each, script if each.text is text else None)
            yield
            found += self._verify(module, mistakes, selections)
            checked.append((module, selections[0]))
        module = checked[0][0] if checked else parse(text, path)[0]
        if self.lit or self.llc:
            selection = checked[0][1] if checked else select_target(module, self.options)
            source = module.model_copy()
            source.source = Source(text)
            lints = dict.fromkeys(self._lints(script, selection))
            found += (each for each in lints if not is_silenced(each, source))
        return module, filter_and_sort(found, self.select, self.ignore)

    def _selections(
        self, module: Module, source: LlcInput, script: Script | None
    ) -> list[Selection]:
        """A selection for each RUN line, or only one if the options name the target."""
        selection = select_target(
            module, self.options, next(iter(source.runs), None), script=script
        )
        if self.options.mtriple or self.options.march:
            return [selection]
        return [selection, *map(selection.for_run, source.runs[1:])]

    def _verify(
        self, module: Module, mistakes: list[Diagnostic], selections: list[Selection]
    ) -> list[Diagnostic]:
        """The diagnostics under all of the selections. Equal configurations are verified once."""
        if selections[0].dialect.has("a key that is given twice"):
            mistakes = [
                replace(each, severity=Severity.WARNING) if each.code == "duplicate-key" else each
                for each in mistakes
            ]
        rules = self.rules()
        distinct = {each.key: each for each in reversed(selections)}
        verified = dict.fromkeys(distinct, mistakes)
        if module.functions or not mistakes:
            each_found = verify_under_each(module, list(distinct.values()), rules)
            verified = {
                key: mistakes + found for key, found in zip(distinct, each_found, strict=True)
            }
        asked: dict[Hashable, list[Diagnostic]] = {}
        results = []
        for selection in selections:
            found = verified[selection.key]
            if self.llc:
                from mirtool.checking.with_llc import llc_for, with_verdict_of

                llc = llc_for(self.llc, selection)
                if llc not in asked:
                    beyond_llc = {*BEYOND_LLC, *(rule.code for rule in rules)}
                    asked[llc] = with_verdict_of(llc, module, found, beyond_llc)
                found = asked[llc]
            results.append((selection.run.line if selection.run else 0, found))
        return merge(results)

    def _lints(self, script: Script, selection: Selection) -> Iterator[Diagnostic]:
        if self.llc:
            from mirtool.checking.with_llc import unknown_flags

            yield from unknown_flags(self.llc, script)
        if self.lit:
            from mirtool.checking.check_lints import CheckLints
            from mirtool.checking.run_lints import unknown_passes

            yield from unknown_passes(script, selection)
            yield from CheckLints(script)

    def check_file(self, path: str) -> Report:
        """Check a file. One that cannot be read gets a diagnostic too."""
        return self.check_files([path])[0]

    def check_files(self, paths: Iterable[str]) -> list[Report]:
        """Like `check_file` on each, but quicker for small files. All are in memory at once."""
        return in_turns(map(self._check_file, paths))

    def _check_file(self, path: str) -> Phases[Report]:
        try:
            text = read_text(path)
        except ParseError as error:
            return Report(path, error.diagnostics)
        except MirtoolError as error:
            return Report(path, [_file_error(path, error)])
        yield
        try:
            found = yield from self._diagnostics(text, path)
        except MirtoolError:
            raise
        except Exception as error:  # A bug that one file triggers must not stop the others.
            return Report(path, [Diagnostic(Severity.ERROR, "internal-error", describe_bug(error))])
        source = Source(text if found else "")
        return Report(
            path,
            found,
            {each.line: source.line(each.line) for each in found},
            expects_failure=self.lit and expects_failure(read_script(text, path)),
        )

    def _diagnostics(self, text: str, path: str) -> Phases[list[Diagnostic]]:
        needs_whole_text = self.lit or self.llc or self.plugins
        if self.jobs > 1 and len(text) > _WORTH_SHARING and not needs_whole_text:
            from mirtool.checking.shares import check_in_shares

            unfiltered = replace(self, select=frozenset(), ignore=frozenset())
            found = check_in_shares(
                lambda each: unfiltered.check_text(each, path)[1], text, self.jobs
            )
            if found is not None:
                return filter_and_sort(found, self.select, self.ignore)
        return (yield from self._check_text(text, path))[1]

    def fix_file(self, path: str) -> Report:
        """Make the safe repairs in a file, and report what is left."""
        report, fixed = self.check_file(path), 0
        if not safe_fixes(report.diagnostics):
            return report
        text, found = read_text(path), report.diagnostics
        if expects_failure(read_script(text, path)):
            return report  # The fault is what the file tests.
        for _ in range(_MOST_FIX_ROUNDS):
            if not (fixes := safe_fixes(found)):
                break
            text = apply_fixes(text, fixes)
            found, fixed = self.check_text(text, path)[1], fixed + len(fixes)
        try:
            write_file(path, text)
        except MirtoolError as error:
            return replace(report, diagnostics=[_file_error(path, error), *report.diagnostics])
        return replace(self.check_file(path), fixed=fixed)


def _file_error(path: str, error: MirtoolError) -> Diagnostic:
    return Diagnostic(Severity.ERROR, "unreadable", str(error).removeprefix(f"{path}: "))
