"""Putting each function's CHECK lines into a test, under prefixes on which the runs agree."""

from collections.abc import Iterator
from dataclasses import replace

from mirtool.diagnostics import Diagnostic
from mirtool.lit.line_edits import LineEdits, warning
from mirtool.update_checks.expected import Expected
from mirtool.update_checks.places import CheckPlace
from mirtool.update_checks.runs import CheckedRun

RunOutput = tuple[CheckedRun, dict[str, Expected]]
"""A RUN line, and the functions that its llc printed."""


class Writer:
    """Adds CHECK lines for the outputs, and gathers warnings about what it could not check."""

    def __init__(self, edits: LineEdits, outputs: list[RunOutput], fixed_stack: bool) -> None:
        self.edits = edits
        self.outputs = outputs
        self.fixed_stack = fixed_stack
        self.readers: dict[str, list[int]] = {}
        """For each prefix, the indices of the outputs that are checked against it."""
        for index, (run, _) in enumerate(outputs):
            for prefix in run.prefixes:
                self.readers.setdefault(prefix, []).append(index)
        self.used: set[str] = set()
        self.warnings: list[Diagnostic] = []

    def add(self, place: CheckPlace) -> None:
        if place.before is None:
            self._warn(place, "it has no body to hold them")
            return
        start = " " * place.margin + ";"
        lines: list[str] = []
        for prefix, expected in self._choose_prefixes(place):
            if directives := list(expected.directives(place.in_block, self.fixed_stack)):
                self.used.add(prefix)
                lines += [start] if lines else []
                lines += (f"{start} {prefix}{directive}" for directive in directives)
            else:
                self._warn(place, f"under {prefix} it has no instruction to check")
        self.edits.insert(place.before, lines)

    def unused_prefixes(self, kept: set[str]) -> Iterator[Diagnostic]:
        """Warn of each prefix that no line has. `kept` are those of the lines that stay."""
        for run, _ in self.outputs:
            unused = [prefix for prefix in run.prefixes if prefix not in self.used | kept]
            if unused and not run.file_check.allows_unused_prefixes:
                message = f"FileCheck will fail, as no line has the prefix {', '.join(unused)}"
                yield warning("unused-prefix", message, run.line)

    def _choose_prefixes(self, place: CheckPlace) -> Iterator[tuple[str, Expected]]:
        """Choose a prefix for each run: the most widely shared one whose runs print the same."""
        printed = [functions.get(place.function) for _, functions in self.outputs]
        covered: set[int] = set()
        for index, ((run, _), expected) in enumerate(zip(self.outputs, printed, strict=True)):
            if index in covered:
                continue
            if expected is None:
                self._warn(place, f"the RUN line at line {run.line} does not print it")
                continue
            for prefix in sorted(run.prefixes, key=lambda prefix: -len(self.readers[prefix])):
                readers = self.readers[prefix]
                if covered.isdisjoint(readers) and all(printed[at] == expected for at in readers):
                    covered.update(readers)
                    yield prefix, expected
                    break
            else:
                reason = f"the RUN line at line {run.line} differs from others with its prefixes"
                self._warn(place, f"{reason}; give it a prefix of its own")

    def _warn(self, place: CheckPlace, reason: str) -> None:
        message = f"'{place.function}' gets no CHECK lines: {reason}"
        found = warning("unchecked-function", message, place.name_line)
        self.warnings.append(replace(found, function=place.function))
