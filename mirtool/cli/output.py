"""What commands print: results, and diagnostics with their source."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity
from mirtool.files import is_same_file, write_file

_COLORS = {Severity.ERROR: "1;31", Severity.WARNING: "1;35", Severity.NOTE: "1;36"}
_OUTPUTS = ("output", "output_test", "html")
"""The arguments that name a file to write."""
_EXCERPT_WIDTH = 160
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code != ord("\t")}


def write_output(text: str, path: str | None = None) -> None:
    """Write a result to a file, or to standard output, as UTF-8 whatever the locale."""
    if path is not None and path != "-":
        write_file(path, text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))


def protect_inputs(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """Raise `MirtoolError` if a command would write its report over a file that it reads.

    Only a command that can rewrite its input with `-i` may also do so with `-o`.
    """
    given = vars(args)
    if "in_place" in given and not (given.get("check") or given.get("diff")):
        return
    outputs = [Path(given[name]) for name in _OUTPUTS if given.get(name) not in (None, "-")]
    for output in filter(Path.is_file, outputs):
        if any(is_same_file(output, each) for each in _inputs(parser, args)):
            raise MirtoolError(f"{output} is also an input; write the result to another file")


def _inputs(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Iterator[Path | int]:
    """The files that the arguments name, with 0 for standard input."""
    for action in parser._actions:
        value = getattr(args, action.dest, None)
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _inputs(command, args)
        elif action.dest in _OUTPUTS:
            pass
        elif not action.option_strings or action.metavar in ("FILE", "PATH", "SCRIPT"):
            for path in value if isinstance(value, list) else [value]:
                if path == "-":
                    yield 0
                elif isinstance(path, str | Path):
                    yield from Path(path).rglob("*.mir") if Path(path).is_dir() else [Path(path)]


def has_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def paint(text: str, code: str, color: bool) -> str:
    """Wrap the text in an ANSI style `code`, if `color` is true."""
    return f"\x1b[{code}m{text}\x1b[0m" if color else text


def render(path: str, diagnostic: Diagnostic, source_line: str = "", color: bool = False) -> str:
    """A diagnostic as compilers print them: place, message, source line and caret."""
    place = f"{path}:{diagnostic.line}:{diagnostic.column}" if diagnostic.line else path
    style = _COLORS[diagnostic.severity]
    severity = paint(f"{diagnostic.severity}:", style, color)
    message = diagnostic.message.translate(_CONTROLS)
    text = f"{paint(f'{place}:', '1', color)} {severity} {message} [{diagnostic.code}]\n"
    if not source_line.strip() or diagnostic.severity is Severity.NOTE:
        return text
    start = max(0, diagnostic.column - 1 - _EXCERPT_WIDTH // 2)
    start = start if len(source_line) > _EXCERPT_WIDTH else 0
    excerpt = source_line[start : start + _EXCERPT_WIDTH].translate(_CONTROLS)
    before = excerpt[: diagnostic.column - 1 - start]
    margin = "".join(character if character == "\t" else " " for character in before)
    caret = "^".ljust(min(diagnostic.length, len(excerpt) - len(before)), "~")
    gutter = f"{diagnostic.line:>5}"
    return (
        f"{text}{gutter} | {excerpt}\n{' ' * len(gutter)} | {margin}{paint(caret, style, color)}\n"
    )


def print_diagnostics(
    path: str, diagnostics: Sequence[Diagnostic], lines: Sequence[str] = ()
) -> None:
    """Show diagnostics on standard error. `lines` are those of the source."""
    for diagnostic in diagnostics:
        line = lines[diagnostic.line - 1] if 0 < diagnostic.line <= len(lines) else ""
        sys.stderr.write(render(path, diagnostic, line, has_color(sys.stderr)))


def print_error(error: MirtoolError) -> None:
    """Show on standard error why a command, or its work on one file, has stopped."""
    if isinstance(error, ParseError):
        print_diagnostics(error.path or "<input>", error.diagnostics, error.lines)
    else:
        label = paint("error:", _COLORS[Severity.ERROR], has_color(sys.stderr))
        print(f"mirtool: {label} {error}", file=sys.stderr)
