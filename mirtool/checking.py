"""Checking a text or a file: the parser, the verifier and, if asked, llc itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mirtool.diagnostics import Diagnostic, Fix, MirtoolError, ParseError, Severity, describe_bug
from mirtool.files import read_text, write_file
from mirtool.model import Module
from mirtool.model.fields import Source
from mirtool.plugins import load_plugin
from mirtool.selection import TargetOptions
from mirtool.syntax import parse
from mirtool.verifier import Rule, chosen, verify

if TYPE_CHECKING:
    from mirtool.llvm import Llc

_MOST_FIX_ROUNDS = 100


@dataclass(frozen=True, slots=True)
class Report:
    """What was found in one file."""

    path: str
    diagnostics: list[Diagnostic]
    excerpts: dict[int, str] = field(default_factory=dict)
    """The source lines that the diagnostics are about."""
    fixed: int = 0
    """How many repairs were made before these diagnostics were found."""

    def count(self, severity: Severity) -> int:
        return sum(diagnostic.severity is severity for diagnostic in self.diagnostics)


@dataclass(frozen=True, kw_only=True)
class Checker:
    """How to check. It can be sent to another process."""

    options: TargetOptions = field(default_factory=TargetOptions)
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    plugins: tuple[str, ...] = ()
    llc: "Llc | None" = None

    def rules(self) -> tuple[Rule[Any], ...]:
        """Those of the plugins."""
        return tuple(rule for path in self.plugins for rule in load_plugin(path, Rule))

    def validate(self) -> None:
        """Raise `MirtoolError` for a wrong option, once, rather than for every file."""
        rules = self.rules()
        verify(Module.model_construct(), self.options)
        for path in self.plugins:
            if not load_plugin(path, Rule):
                raise MirtoolError(f"the plugin {path} defines no rule")
        if self.select or self.ignore:
            from mirtool.verifier.explanation import explain

            for code in sorted(self.select | self.ignore):
                explain(code, rules)

    def check_text(self, text: str) -> tuple[Module, list[Diagnostic]]:
        """All of the text that can be read, and every diagnostic."""
        module, found = parse(text)
        if module.functions or not found:
            found += verify(module, self.options, rules=self.rules())
            if self.llc:
                from mirtool.llvm.ask import ask_llc

                found += ask_llc(self.llc, module, self.options)
        return module, chosen(found, self.select, self.ignore)

    def check_file(self, path: str) -> Report:
        """A file that cannot be read gets a diagnostic too."""
        try:
            text = read_text(path)
        except ParseError as error:
            return Report(path, error.diagnostics)
        except MirtoolError as error:
            message = str(error).removeprefix(f"{path}: ")
            return Report(path, [Diagnostic(Severity.ERROR, "unreadable", message)])
        try:
            module, found = self.check_text(text)
        except MirtoolError:
            raise
        except Exception as error:  # A fault of ours in one file must not cost the others.
            return Report(path, [Diagnostic(Severity.ERROR, "internal-error", describe_bug(error))])
        source = module.source
        return Report(path, found, {each.line: source.line(each.line) for each in found if source})

    def fix_file(self, path: str) -> Report:
        """Make the safe repairs in a file, and report what is left."""
        report, fixed = self.check_file(path), 0
        if not _safe_fixes(report.diagnostics):
            return report
        text, found = read_text(path), report.diagnostics
        for _ in range(_MOST_FIX_ROUNDS):
            if not (fixes := _safe_fixes(found)):
                break
            text = apply_fixes(text, fixes)
            found, fixed = self.check_text(text)[1], fixed + len(fixes)
        write_file(path, text)
        return replace(self.check_file(path), fixed=fixed)


def _safe_fixes(diagnostics: Iterable[Diagnostic]) -> list[Fix]:
    """At most one for each line, since a repair moves what follows it there."""
    fixes = (each.fix for each in diagnostics if each.fix and each.fix.safe)
    by_line: dict[int, Fix] = {}
    for fix in fixes:
        by_line.setdefault(fix.line, fix)
    return list(by_line.values())


def apply_fixes(text: str, fixes: Iterable[Fix]) -> str:
    """The text with repairs made that are on different lines. Its line ends stay as they are."""
    source = Source(text)
    lines = source.raw_lines()
    for fix in fixes:
        line, start = lines[fix.line - 1], fix.column - 1
        new = fix.text.replace("\n", source.newline)
        lines[fix.line - 1] = line[:start] + new + line[start + fix.length :]
    return source.mark + "".join(lines)
