"""A test under rewriting, with its lines sorted by what they hold.

Changes are made to the text and not to the model. The CHECK lines need the same changes as the
code, the code may not parse or verify until all changes are made, and no other byte may move.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import attrgetter

from mirtool.diagnostics import Diagnostic, Severity
from mirtool.lit import CheckLine, FileCheckRun, Script, read_check_lines, read_script
from mirtool.lit.line_edits import LineEdits, Updated
from mirtool.model import Module
from mirtool.rewrite.masks import mask_code, mask_pattern
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.syntax import parse
from mirtool.syntax.documents import indent_of, scalar_end, split_documents

Path = str | os.PathLike[str]
Replacement = str | Callable[[re.Match[str]], str]

PATTERN = r"\[\[.*?\]\](?!\])|\{\{.*?\}\}"
"""A variable or a regular expression in a CHECK line."""
_OPAQUE = rf'"[^"]*"|`[^`]*`|/\*.*?\*/|;.*|{PATTERN}'
_BODY_KEY = re.compile(r" *body\s*:\s*(?P<inline>[^|>#\s])?")


class Untranslatable(Exception):
    """A replacement raises this to leave its match as it is, and to report why."""


class LitFile:
    """The lines of one test. They keep the numbers that they had, whatever is inserted."""

    def __init__(self, text: str, options: TargetOptions, path: Path | None = None) -> None:
        self.edits = LineEdits(text)
        self.options = options
        self.path = path
        self.diagnostics: list[Diagnostic] = []
        self.header: list[int] = []
        """The lines of the functions' YAML, without comments."""
        self.code: list[int] = []
        """The lines of the bodies, without comments."""
        self.checks: dict[int, CheckLine] = {}
        """The CHECK lines that can match MIR, as they were first written."""
        self.assembly_checks: list[CheckLine] = []
        self.is_ir = os.fspath(path or "").endswith(".ll")
        """Whether the test is LLVM IR, and so has MIR only in its CHECK lines."""
        self._parsed: tuple[list[str], Module] | None = None
        if not self.is_ir:
            self._sort_lines()
        self._sort_checks()

    def _sort_lines(self) -> None:
        for document in split_documents(self.edits.lines):
            lines, body_end = document.lines, 0
            first = document.first_content()
            has_ir = first is not None and lines[first].lstrip().startswith(("|", ">"))
            start = scalar_end(lines, (first or 0) + 1, 0)[0] if has_ir else 0
            for index, line in enumerate(lines[start:], start):
                number = document.first_line + index
                if line.strip()[:1] in ("", "#", ";"):
                    continue
                (self.code if index < body_end else self.header).append(number)
                if index >= body_end and (key := _BODY_KEY.match(line)):
                    body_end = scalar_end(lines, index + 1, indent_of(line))[0]
                    if key["inline"] and line[key.start("inline") :].strip() not in ("''", '""'):
                        message = "this body is not written after 'body: |', so it was left alone"
                        self.give_up(number, f"{message}; 'mirtool fmt' makes it so")

    def _sort_checks(self) -> None:
        script = self.script
        runs = (run for run in script.file_checks if _reads_assembly(script, run))
        assembly = {prefix for run in runs for prefix in run.prefixes}
        for check in read_check_lines(script.text, script.check_prefixes or ("CHECK",)):
            if check.prefix in assembly:
                self.assembly_checks.append(check)
            else:
                self.checks[check.line] = check

    @property
    def script(self) -> Script:
        """The RUN lines as they now are."""
        return read_script(self.edits.lines, self.path)

    @property
    def module(self) -> Module:
        """All that can be read of the lines as they now are."""
        if self._parsed is None or self._parsed[0] != self.edits.lines:
            text = "\n".join(self.edits.lines)
            self._parsed = list(self.edits.lines), parse(text)[0]
        return self._parsed[1]

    @cached_property
    def selection(self) -> Selection:
        """The target that the test is for."""
        module = Module.model_construct(comments=self.edits.lines) if self.is_ir else self.module
        return select_target(module, self.options)

    def start_of(self, number: int) -> int:
        """Where the MIR of a line starts: after the directive, if it is a CHECK line."""
        return self.checks[number].pattern_column - 1 if number in self.checks else 0

    def mask(self, number: int) -> str:
        """A line of code or a CHECK line, with all hidden that only looks like MIR."""
        line, check = self.edits[number], self.checks.get(number)
        if check is None:
            return mask_code(line)
        start = self.start_of(number)
        return " " * start + (mask_code if check.is_literal else mask_pattern)(line[start:])

    def lines_with(self, word: str) -> Iterator[int]:
        """The lines of code and the CHECK lines in which some text occurs."""
        numbers = dict.fromkeys((*self.code, *self.checks))
        return (number for number in numbers if word in self.edits[number])

    def splice(self, number: int, start: int, end: int, text: str) -> None:
        """Put a text in place of the characters between two offsets of a line."""
        line = self.edits[number]
        self.edits[number] = line[:start] + text + line[end:]

    def substitute(self, pattern: str, replacement: Replacement) -> None:
        """Replace in the bodies and the CHECK lines, but not in a string, comment or variable."""
        compiled = re.compile(pattern)
        for number in dict.fromkeys((*self.code, *self.checks)):
            self.substitute_in(number, compiled, replacement)

    def substitute_in(
        self, number: int, pattern: str | re.Pattern[str], replacement: Replacement
    ) -> None:
        """Likewise in one line, which may also be one of the header."""
        start = self.start_of(number)
        line, pattern = self.edits[number], re.compile(pattern)
        if not pattern.search(line, start):
            return

        def replaced(match: re.Match[str]) -> str:
            if match["opaque"] is not None:
                return match[0]
            try:
                return replacement(match) if callable(replacement) else match.expand(replacement)
            except Untranslatable as reason:
                self.give_up(number, str(reason), start + match.start() + 1)
                return match[0]

        either = f"{pattern.pattern}|(?P<opaque>{_OPAQUE})"
        self.edits[number] = line[:start] + re.sub(either, replaced, line[start:])

    def give_up(self, line: int, message: str, column: int = 1) -> None:
        """Report what is left as it was. A CHECK line gets a warning, since llc ignores it."""
        if line in self.checks:
            self.warn("check-not-followed", line, message, column)
        else:
            self.diagnostics.append(
                Diagnostic(Severity.ERROR, "untranslated", message, line, column)
            )

    def warn(self, code: str, line: int, message: str, column: int = 1) -> None:
        self.diagnostics.append(Diagnostic(Severity.WARNING, code, message, line, column))

    def result(self) -> Updated:
        """The new text, and what there is to say about lines of the old one."""
        found = dict.fromkeys((*self.diagnostics, *self.edits.broken_line_references()))
        return Updated(self.edits.text(), tuple(sorted(found, key=attrgetter("line", "column"))))


def _reads_assembly(script: Script, check: FileCheckRun) -> bool:
    """Whether FileCheck is given llc's assembly, in which `$sp` is not a register of MIR's."""
    piped = [run for run in script.llc_runs if run.pipeline == check.pipeline]
    return bool(runs := piped or script.llc_runs) and not any(
        run.prints_mir
        or run.command.expects_failure
        or run.value("o") == "/dev/null"
        or run.value("filetype") == "null"
        or any(flag.name.startswith(("print-", "debug-only")) for flag in run.flags)
        for run in runs
    )
