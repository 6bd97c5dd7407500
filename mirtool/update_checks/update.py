"""Run a test's RUN lines, and put what they print in place of its CHECK lines."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mirtool.diagnostics import Diagnostic, MirtoolError
from mirtool.lit.line_edits import LineEdits, Updated, warning
from mirtool.llvm import Llc, find_tool
from mirtool.update_checks import note as notes
from mirtool.update_checks.expected import Expected, read_output
from mirtool.update_checks.places import Place, Places, places_in_ir, places_in_mir, prefix_of
from mirtool.update_checks.runs import Run, read_runs


def update_checks(
    text: str,
    llc: Llc | None = None,
    *,
    path: str | os.PathLike[str] | None = None,
    print_fixed_stack: bool = False,
    forward_references: bool = False,
) -> Updated:
    """A test with the CHECK lines that its RUN lines now call for.

    Without `llc`, a RUN line gets the version that it names, else the newest on PATH. A `path`
    that ends in `.ll` makes it a test of LLVM IR. The options are added to those in the test's
    note. Raises `MirtoolError` if llc fails, or if no RUN line can be used.
    """
    edits = LineEdits(text)
    old_note = note = notes.read_note(edits.lines)
    if refusal := notes.refusal(edits.lines, note):
        return Updated(text, (refusal,))
    if print_fixed_stack:
        note = note.with_option(notes.FIXED_STACK)
    if forward_references:
        note = note.with_option(notes.FORWARD_REFERENCES)

    file = None if path is None else Path(path)
    is_ir = file is not None and file.suffix == ".ll"
    runs = list(read_runs(text, file))
    outputs = _Runner(text, llc, is_ir, notes.FORWARD_REFERENCES in note.arguments).run_all(runs)
    writer = _Writer(edits, outputs, notes.FIXED_STACK in note.arguments)
    writer.rewrite(places_in_ir(edits.lines) if is_ir else places_in_mir(edits.lines))
    if not note.line:
        edits.insert(1, [note.spelled(";" if is_ir else "#")])
    elif note != old_note:
        edits[note.line] = note.spelled(";" if is_ir else "#")
    found = [
        *note.unknown_options(),
        *_skipped(runs, writer.prefixes),
        *writer.warnings,
        *edits.broken_line_references(),
    ]
    new_text = edits.text()
    return Updated(
        text if _trimmed(new_text) == _trimmed(text) else new_text,
        tuple(sorted(found, key=lambda diagnostic: diagnostic.line)),
    )


def _trimmed(text: str) -> list[str]:
    """A test is not stale for how its lines end, since FileCheck does not look at that."""
    return [line.rstrip() for line in text.split("\n")]


def _skipped(runs: list[Run], rewritten: set[str]) -> Iterator[Diagnostic]:
    for run in runs:
        if run.obstacle:
            message = f"no CHECK lines are made for this RUN line: {run.obstacle}"
            if shared := [prefix for prefix in run.prefixes if prefix in rewritten]:
                message += f"; yet it reads those of {', '.join(shared)}, which are rewritten"
            yield warning("skipped-run-line", message, run.line)


@dataclass(frozen=True, slots=True)
class _Output:
    run: Run
    functions: dict[str, Expected]


@dataclass(frozen=True, slots=True)
class _Runner:
    text: str
    llc: Llc | None
    is_ir: bool
    forward_references: bool

    def run_all(self, runs: list[Run]) -> list[_Output]:
        usable = [run for run in runs if not run.obstacle]
        if not usable:
            reasons = "".join(f"\n  line {run.line}: {run.obstacle}" for run in runs)
            model = "RUN: llc -mtriple=TRIPLE -run-pass=PASS %s -o - | FileCheck %s"
            raise MirtoolError(f"there is no RUN line of the form '{model}'{reasons}")
        return [self._run(run) for run in usable]

    def _run(self, run: Run) -> _Output:
        llc = self.llc or Llc(find_tool("llc", run.version))
        # llc takes a last `...` that has no line end for a key.
        text = self.text.removeprefix("\ufeff").removesuffix("\n") + "\n"
        result = llc.run(text, *run.flags, language="ir" if self.is_ir else "mir")
        failure = f"for the RUN line at line {run.line}, {llc.path.name}"
        if not result.ok:
            raise MirtoolError(f"{failure} fails: {result.complaints[0]}")
        if not (functions := read_output(result.output, self.forward_references)):
            raise MirtoolError(f"{failure} prints no machine function")
        return _Output(run, functions)


class _Writer:
    """Replaces the CHECK lines of the prefixes that the runs have."""

    def __init__(self, edits: LineEdits, outputs: list[_Output], fixed_stack: bool) -> None:
        self.edits = edits
        self.outputs = outputs
        self.fixed_stack = fixed_stack
        self.readers: dict[str, list[int]] = {}
        """The indices of the outputs that each prefix is checked against."""
        for index, output in enumerate(outputs):
            for prefix in output.run.prefixes:
                self.readers.setdefault(prefix, []).append(index)
        self.prefixes = set(self.readers)
        self.used: set[str] = set()
        self.warnings: list[Diagnostic] = []

    def rewrite(self, places: Places) -> None:
        disabled = notes.disabled_lines(self.edits.lines)
        self._remove_old(places.inside, disabled)
        for place in places.functions:
            if place.before not in disabled:
                self._add(place)
        for run in (output.run for output in self.outputs):
            unused = [prefix for prefix in run.prefixes if prefix not in self.used]
            if unused and not run.allows_unused_prefixes:
                message = f"FileCheck will fail, as no line has the prefix {', '.join(unused)}"
                self.warnings.append(warning("unused-prefix", message, run.line))

    def _remove_old(self, inside: set[int], disabled: set[int]) -> None:
        old, stray = set(), []
        for number, line in enumerate(self.edits.lines, 1):
            if not (prefix := prefix_of(line, self.prefixes)):
                continue
            if number in inside and number not in disabled:
                old.add(number)
                continue
            self.used.add(prefix)
            if number not in disabled:
                stray.append(number)
        between = [n + 1 for n in old if n + 2 in old and self.edits[n + 1].strip() == ";"]
        self.edits.remove((*old, *between))
        if stray:
            message = f"CHECK lines outside any function are kept ({len(stray)}); they may be stale"
            self.warnings.append(warning("kept-check", message, stray[0]))

    def _add(self, place: Place) -> None:
        if place.before is None:
            self._warn(place, "it has no body to hold them")
            return
        start = " " * place.margin + ";"
        lines: list[str] = []
        for prefix, expected in self._choose_prefixes(place):
            self.used.add(prefix)
            lines += [start] if lines else []
            directives = expected.directives(place.in_block, self.fixed_stack)
            lines += (f"{start} {prefix}{directive}" for directive in directives)
        self.edits.insert(place.before, lines)

    def _choose_prefixes(self, place: Place) -> Iterator[tuple[str, Expected]]:
        """For each run one prefix: the most widely shared on which all of its runs agree."""
        printed = [output.functions.get(place.function) for output in self.outputs]
        covered: set[int] = set()
        for index, (output, expected) in enumerate(zip(self.outputs, printed, strict=True)):
            if index in covered:
                continue
            run = output.run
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

    def _warn(self, place: Place, reason: str) -> None:
        message = f"'{place.function}' gets no CHECK lines: {reason}"
        found = warning("unchecked-function", message, place.name_line)
        self.warnings.append(replace(found, function=place.function))
