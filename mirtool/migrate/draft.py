"""A test on its way from one version to another.

Changes are made to the text and not to the model: the oldest dialects do not parse, the CHECK
lines need the same changes as the code, and no byte that is still right should move.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit.line_edits import LineEdits
from mirtool.model import Function, Instruction, Module
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.syntax.documents import indent_of, scalar_end, split_documents
from mirtool.target import Subtarget, bundled_versions
from mirtool.update_checks.places import prefix_of
from mirtool.update_checks.runs import read_runs

PATTERN = r"\[\[.*?\]\](?!\])|\{\{.*?\}\}"
"""A variable or a regular expression in a CHECK line."""
OPERAND = rf"(?>{PATTERN}|[^,;\s:])(?>{PATTERN}|[^,;])*?"
"""One operand, of an instruction or of a CHECK line; what follows it must be matched too."""

_OPAQUE = rf'"[^"]*"|`[^`]*`|/\*.*?\*/|;.*|{PATTERN}'
_BODY_KEY = re.compile(r" *body\s*:")

Replacement = str | Callable[[re.Match[str]], str]


class Untranslatable(Exception):
    """Raised by a replacement, to leave its match as it is and report why."""


class Draft:
    """The lines of a test, sorted by what they hold, and the ways to change them."""

    def __init__(self, text: str, source: int, goal: int, options: TargetOptions) -> None:
        self.edits = LineEdits(text)
        self.source, self.goal = source, goal
        """The versions that the test is for, and is to be for."""
        self.options = options
        self.diagnostics: list[Diagnostic] = []
        self.header: list[int] = []
        """The lines of the functions' YAML, less comments."""
        self.code: list[int] = []
        """The lines of the bodies, less comments."""
        self._sort_lines()
        self.checks = dict(self._check_lines(text))
        """The CHECK lines that match MIR, each with the column at which its pattern starts."""
        self._parsed: tuple[list[str], Module] | None = None

    def _sort_lines(self) -> None:
        for document in split_documents(self.edits.lines):
            lines, first = document.lines, document.first_content()
            if first is None or lines[first].lstrip().startswith(("|", ">")):
                continue
            body = range(0)
            for index, line in enumerate(lines):
                if line.strip()[:1] in ("", "#", ";"):
                    continue
                (self.code if index in body else self.header).append(document.first_line + index)
                if not body and _BODY_KEY.match(line):
                    body = range(index + 1, scalar_end(lines, index + 1, indent_of(line))[0])

    def _check_lines(self, text: str) -> Iterator[tuple[int, int]]:
        """Those of assembly or of error messages are not MIR, whatever they look like."""
        runs = list(read_runs(text))
        prefixes = {prefix for run in runs if run.checks_mir for prefix in run.prefixes}
        prefixes -= {prefix for run in runs if not run.checks_mir for prefix in run.prefixes}
        for number, line in enumerate(self.edits.lines, 1):
            if prefix_of(line, prefixes):
                yield number, line.index(":") + 1

    @property
    def module(self) -> Module:
        """All that can be read of the lines as they now are, with their first numbers."""
        if self._parsed is None or self._parsed[0] != self.edits.lines:
            self._parsed = list(self.edits.lines), parse("\n".join(self.edits.lines))[0]
        return self._parsed[1]

    def instructions(self, *opcodes: str) -> Iterator[tuple[Function, Instruction]]:
        for function in self.module.functions:
            for instruction in function.instructions():
                if instruction.opcode in opcodes:
                    yield function, instruction

    @cached_property
    def selection(self) -> Selection:
        """The target, in the tables that are nearest to the goal."""
        return select_target(self.module, replace(self.options, llvm=self.goal))

    def subtarget_in(self, version: int) -> Subtarget | None:
        """The target as just that version has it. A nearby one's numbers and operands won't do."""
        if version not in bundled_versions():
            return None
        return select_target(self.module, replace(self.options, llvm=version)).subtarget()

    def rewrite(self, pattern: str, replacement: Replacement) -> None:
        """Replace in the bodies and the CHECK lines, but not in a string, comment or variable."""
        compiled = re.compile(pattern)
        for number in self.code:
            self.rewrite_line(number, compiled, replacement)
        for number in self.checks:
            self.rewrite_line(number, compiled, replacement)

    def rewrite_line(
        self, number: int, pattern: str | re.Pattern[str], replacement: Replacement
    ) -> None:
        start = self.checks.get(number, 0)
        lead, text = self.edits[number][:start], self.edits[number][start:]
        pattern = re.compile(pattern)
        if not pattern.search(text):
            return

        def replaced(match: re.Match[str]) -> str:
            if match["opaque"] is not None:
                return match[0]
            try:
                return replacement(match) if callable(replacement) else match.expand(replacement)
            except Untranslatable as reason:
                self.give_up(number, str(reason), start + match.start() + 1)
                return match[0]

        self.edits[number] = lead + re.sub(
            f"{pattern.pattern}|(?P<opaque>{_OPAQUE})", replaced, text
        )

    def rename_key(self, old: str, new: str) -> None:
        for number in (*self.header, *self.checks):
            self.rewrite_line(number, rf"(?<![\w-]){old}(?=\s*:)", new)

    def give_up(self, line: int, message: str, column: int = 1) -> None:
        """Report what is left as it was. In a CHECK line, it does not stop llc."""
        severity = Severity.WARNING if line in self.checks else Severity.ERROR
        self.diagnostics.append(Diagnostic(severity, "untranslated", message, line, column))
