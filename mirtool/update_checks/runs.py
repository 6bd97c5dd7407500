"""Which of a test's RUN lines send llc's MIR to FileCheck."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from mirtool.lit import FileCheckRun, LlcRun, Role, read_script

_LAYOUT_OPTIONS = ("match-full-lines", "strict-whitespace")


@dataclass(frozen=True, slots=True)
class CheckedRun:
    """One pipeline of a RUN line that ends in FileCheck."""

    file_check: FileCheckRun
    llc: LlcRun | None
    """The llc just before FileCheck."""
    obstacle: str | None
    """Why its CHECK lines cannot be generated."""

    @property
    def line(self) -> int:
        return self.file_check.line

    @property
    def prefixes(self) -> tuple[str, ...]:
        return self.file_check.prefixes

    @property
    def flags(self) -> tuple[str, ...]:
        """llc's arguments, less its input and output, and less any library."""
        roles = (role for role in Role if role not in (Role.FILES, Role.LOADING))
        return self.llc.arguments(*roles) if self.llc else ()


def read_runs(text: str, path: str | os.PathLike[str] | None = None) -> Iterator[CheckedRun]:
    """Every call of FileCheck in a test, in order."""
    script = read_script(text, path)
    calls = {id(run.command): run for run in script.llc_runs}
    for file_check in script.file_checks:
        before = file_check.pipeline[file_check.index - 1] if file_check.index else None
        llc = calls.get(id(before))
        yield CheckedRun(file_check, llc, _obstacle(file_check, llc))


def _obstacle(file_check: FileCheckRun, llc: LlcRun | None) -> str | None:
    if llc is None or file_check.index != len(file_check.pipeline) - 1:
        tools = " | ".join(command.tool for command in file_check.pipeline)
        return f"it is '{tools}', and not 'llc | FileCheck'"
    if llc.command.expects_failure or file_check.command.expects_failure:
        return "it expects a failure"
    if llc.obstacle or not llc.reads_test:
        return llc.obstacle or "llc reads a part that split-file cuts from this file"
    # Without -o, llc writes beside its input, unless that is standard input.
    output = llc.value("o") or ("%s" if "%s" in llc.command.arguments else "-")
    if output != "-" or llc.command.standard_output:
        return "llc's output does not reach FileCheck, which takes '-o -'"
    if not llc.prints_mir:
        return "llc prints MIR only with -run-pass, -passes, -stop-after or -stop-before"
    if not file_check.reads_test:
        return "FileCheck does not take its CHECK lines from this file, %s"
    if option := next(filter(file_check.command.has, _LAYOUT_OPTIONS), None):
        return f"generated lines do not suit FileCheck's --{option}"
    return None
