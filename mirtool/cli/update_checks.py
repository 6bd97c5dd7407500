"""Rewrite the CHECK lines of lit tests from what llc prints, as update_mir_test_checks.py does.

Files are changed in place; standard input goes to standard output. Only the CHECK lines of the
RUN lines that send MIR to FileCheck are touched, and every other RUN line is named.

examples:
  mirtool update-checks test.mir
  mirtool update-checks --check --update-only tests/
"""

import argparse
from functools import partial

from mirtool.cli import options
from mirtool.cli.inputs import find_files, for_each_file
from mirtool.cli.output import print_diagnostics, print_error, write_output
from mirtool.diagnostics import MirtoolError, unified_diff
from mirtool.files import read_text
from mirtool.llvm import Llc
from mirtool.model.fields import Source
from mirtool.update_checks import Updated, is_generated, update_checks


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    flag = partial(parser.add_argument, action="store_true")
    flag("--check", help="only list the files that would change")
    flag("--diff", help="only show what would change")
    flag("-u", "--update-only", help="pass over tests whose checks are written by hand")
    flag("--print-fixed-stack", help="check the fixedStack entries too")
    flag("--forward-references", help="give every virtual register a variable, in PHIs too")
    parser.add_argument(
        "--llc",
        "--llc-binary",
        metavar="PATH",
        help="the llc to run (default: the version in the RUN line, else the newest on PATH)",
    )
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    work = partial(_update, args, Llc.find(args.llc) if args.llc else None)
    status = 0
    for path, result in for_each_file(work, find_files(args.paths), args.jobs):
        if isinstance(result, MirtoolError):
            print_error(result)
            status = 2
            continue
        before, updated = result
        print_diagnostics(path, updated.diagnostics, Source(before).lines)
        if not (args.check or args.diff):
            if updated.text != before or path == "-":
                write_output(updated.text, path)
        elif updated.text != before:
            status = max(status, 1)
            write_output(
                unified_diff(before, updated.text, path, path) if args.diff else f"{path}\n"
            )
    return status


def _update(args: argparse.Namespace, llc: Llc | None, path: str) -> tuple[str, Updated]:
    text = read_text(path)
    if args.update_only and not is_generated(text):
        return text, Updated(text)
    try:
        return text, update_checks(
            text,
            llc,
            path=None if path == "-" else path,
            print_fixed_stack=args.print_fixed_stack,
            forward_references=args.forward_references,
        )
    except MirtoolError as error:
        raise MirtoolError(f"{path}: {error}") from None
