"""The loop of the commands that rewrite files, with their `-o`, `-i`, `--check` and `--diff`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mirtool.cli import options
from mirtool.cli.inputs import find_files, for_each_file
from mirtool.cli.output import print_diagnostics, print_error, write_output
from mirtool.diagnostics import MirtoolError, ParseError, Severity, unified_diff
from mirtool.files import read_text, write_file
from mirtool.lit.line_edits import Updated
from mirtool.model.fields import Source

Change = Callable[..., Updated]
"""A command's work on one file. It is called as `change(text, path=path)`."""


def add_rewrite_options(parser: argparse.ArgumentParser, always_in_place: bool = False) -> None:
    """Add the arguments that `rewrite_files` reads."""
    options.add_paths(parser)
    if not always_in_place:
        options.add_output(parser, in_place=True)
    flag = partial(parser.add_argument, action="store_true")
    flag("--check", help="only list the files that would change")
    flag("--diff", help="only show what would change")
    options.add_jobs(parser)


def rewrite_files(args: argparse.Namespace, change: Change, diff_fails: bool = True) -> int:
    """Apply `change` to each file, and go on with the others if one fails.

    It returns the exit status. That is 1 for a syntax error, for an error among the diagnostics,
    and for a file that would change under `--check`, or under `--diff` if `diff_fails` is set.
    """
    files = find_files(args.paths)
    only_reports = args.check or args.diff
    in_place = getattr(args, "in_place", None)
    if in_place is None:  # The command has no -i, and always rewrites.
        in_place = not only_reports
    elif in_place and (only_reports or "-" in files):
        raise MirtoolError("-i goes with neither --check, --diff nor standard input")
    if len(files) > 1 and not (only_reports or in_place):
        raise MirtoolError("several files need -i, --check or --diff")
    if in_place:
        files = _each_once(files)

    status, output, named = 0, [], set(args.paths)
    for path, outcome in for_each_file(partial(_apply, change), files, args.jobs):
        try:
            if isinstance(outcome, MirtoolError):
                raise outcome
            before, updated = outcome
            after, diagnostics = updated.text, updated.diagnostics
            if diagnostics:
                print_diagnostics(path, diagnostics, Source(before).lines)
            if any(each.severity is Severity.ERROR for each in diagnostics):
                status = max(status, 1)
            if only_reports:
                status = max(status, int(before != after and (args.check or diff_fails)))
                output.append(_report(path, before, after, args.diff))
            elif not in_place or path == "-":
                output.append(after)
            elif before != after:
                write_file(path, after, is_named=path in named)
        except MirtoolError as error:
            print_error(error)
            status = max(status, error.exit_status)
    if output:
        write_output("".join(output), getattr(args, "output", None))
    return status


def _each_once(paths: list[str]) -> list[str]:
    """One path for each file, so that a file to which a link also leads is changed only once."""
    first: dict[object, str] = {}
    for path in paths:
        try:
            status = Path(path).stat()
        except OSError:
            first.setdefault(path, path)
        else:
            first.setdefault((status.st_dev, status.st_ino), path)
    return list(first.values())


def _report(path: str, before: str, after: str, as_diff: bool) -> str:
    if before == after:
        return ""
    return unified_diff(before, after, path, path) if as_diff else f"{path}\n"


def _apply(change: Change, path: str) -> tuple[str, Updated]:
    """A file's old text, and what `change` makes of it."""
    text = read_text(path)
    try:
        return text, change(text, path=path)
    except ParseError as error:
        raise ParseError(error.diagnostics, path, Source(text).lines) from None
    except MirtoolError as error:
        raise MirtoolError(f"{path}: {error}") from None
