"""Checking a text or a file: the parser, the verifier and, if asked, llc itself."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity
from mirtool.files import read_text
from mirtool.model import Module
from mirtool.plugins import load_plugin
from mirtool.selection import TargetOptions
from mirtool.syntax import parse
from mirtool.verifier import Rule, chosen, verify

if TYPE_CHECKING:
    from mirtool.llvm import Llc


@dataclass(frozen=True, slots=True)
class Report:
    """What was found in one file."""

    path: str
    diagnostics: list[Diagnostic]
    excerpts: dict[int, str] = field(default_factory=dict)
    """The source lines that the diagnostics are about."""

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
        module, found = self.check_text(text)
        source = module.source
        return Report(path, found, {each.line: source.line(each.line) for each in found if source})
