"""Which of a test's RUN lines send llc's MIR to FileCheck, and how to repeat their llc."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mirtool.lit.run_lines import Command, run_lines

_MIR_OPTIONS = ("run-pass", "passes", "stop-after", "stop-before")
_LAYOUT_OPTIONS = ("match-full-lines", "strict-whitespace")
_SUBSTITUTION = re.compile(r"%(?:\{[^}]*\}|.?)")


@dataclass(frozen=True, slots=True)
class Run:
    """One pipeline of a RUN line."""

    line: int
    prefixes: tuple[str, ...]
    """Those of its FileCheck; none if it has none."""
    checks_mir: bool
    """Whether they match MIR, and not assembly or messages."""
    obstacle: str | None = None
    """Why its CHECK lines cannot be generated."""
    flags: tuple[str, ...] = ()
    """llc's arguments, less its input and output."""
    version: int | None = None
    """The 22 of `llc-22`."""
    allows_unused_prefixes: bool = False


def read_runs(text: str, path: Path | None = None) -> Iterator[Run]:
    """Every pipeline of a test, in order. `path` gives `%S` its meaning."""
    for run_line in run_lines(text):
        for pipeline in run_line.pipelines:
            yield _read_run(run_line.line, pipeline, path)


def _read_run(line: int, pipeline: list[Command], path: Path | None) -> Run:
    llc, file_check = pipeline[0], pipeline[-1]
    prefixes = _prefixes(file_check) if file_check.tool == "FileCheck" else ()
    if obstacle := _obstacle(pipeline):
        return Run(line, prefixes, _pipes_mir(pipeline), obstacle)
    meanings = {"%%": "%"}
    if path is not None:
        meanings |= dict.fromkeys(("%S", "%p"), str(path.absolute().parent))
    flags = list(_without_input_and_output(llc.arguments))
    for flag in flags:
        if any(found not in meanings for found in _SUBSTITUTION.findall(flag)):
            return Run(line, prefixes, True, f"only lit knows what '{flag}' stands for")
    version = re.search(r"llc-(\d{1,4})[^/]*$", llc.program)
    return Run(
        line,
        prefixes,
        checks_mir=True,
        flags=tuple(_SUBSTITUTION.sub(lambda found: meanings[found[0]], flag) for flag in flags),
        version=int(version[1]) if version else None,
        allows_unused_prefixes=file_check.has("allow-unused-prefixes"),
    )


def _prefixes(file_check: Command) -> tuple[str, ...]:
    """In the order in which they are written, which decides between equally common ones."""
    as_one_option = tuple(
        re.sub(r"^(--?check-prefix)es\b", r"\1", argument) for argument in file_check.arguments
    )
    lists = Command(file_check.program, as_one_option).values("check-prefix")
    return tuple(dict.fromkeys(",".join(lists).split(","))) if lists else ("CHECK",)


def _pipes_mir(pipeline: list[Command]) -> bool:
    """Whether the last command is given MIR by llc."""
    if len(pipeline) < 2 or (llc := pipeline[-2]).tool != "llc" or llc.expects_failure:
        return False
    return any(map(llc.has, _MIR_OPTIONS)) and llc.value("o") in ("-", None)


def _obstacle(pipeline: list[Command]) -> str | None:
    llc, file_check = pipeline[0], pipeline[-1]
    if [command.tool for command in pipeline] != ["llc", "FileCheck"]:
        shape = " | ".join(command.tool for command in pipeline)
        return f"it is '{shape}', and not 'llc | FileCheck'"
    if llc.expects_failure or file_check.expects_failure:
        return "it expects a failure"
    if "%s" not in llc.arguments and ("<", "%s") not in llc.redirections:
        return "llc does not read this file, %s"
    # Without -o, llc writes beside its input, unless that is standard input.
    output = llc.value("o") or ("%s" if "%s" in llc.arguments else "-")
    if output != "-" or any(sign in (">", ">>", "1>", "&>") for sign, _ in llc.redirections):
        return "llc's output does not reach FileCheck, which takes '-o -'"
    if not any(map(llc.has, _MIR_OPTIONS)):
        return "llc prints MIR only with -run-pass, -passes, -stop-after or -stop-before"
    if "%s" not in file_check.arguments:
        return "FileCheck does not take its CHECK lines from this file, %s"
    if option := next(filter(file_check.has, _LAYOUT_OPTIONS), None):
        return f"generated lines do not suit FileCheck's --{option}"
    return None


def _without_input_and_output(arguments: tuple[str, ...]) -> Iterator[str]:
    rest = iter(arguments)
    for argument in rest:
        name, equals, _ = argument.partition("=")
        if name in ("-o", "--o", "-x", "--x"):
            if not equals:
                next(rest, None)
        elif argument not in ("%s", "-"):
            yield argument
