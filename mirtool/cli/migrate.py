"""Rewrite MIR tests for another version of LLVM, keeping their comments and layout.

CHECK lines that match MIR get the same changes as the code. What cannot be translated is left as
it is and reported, and the status is then 1. Version 23 stands for LLVM's main branch.

examples:
  mirtool migrate --from 19 --to 22 test.mir
  mirtool migrate --from 6 --to 22 -i tests/
"""

import argparse
from functools import partial

from mirtool.cli import options
from mirtool.cli.inputs import find_files, for_each_file
from mirtool.cli.output import print_diagnostics, print_error, write_output
from mirtool.diagnostics import MirtoolError, ParseError, Severity, unified_diff
from mirtool.files import read_text, write_file
from mirtool.migrate import Updated, migrate
from mirtool.migrate.migration import check_versions
from mirtool.model.fields import Source
from mirtool.selection import TargetOptions


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    version = partial(parser.add_argument, type=options.positive, required=True, metavar="N")
    version("--from", dest="source", help="the major version that the tests are for")
    version("--to", dest="goal", help="the one that they are to be for")
    options.add_output(parser, in_place=True)
    parser.add_argument("--diff", action="store_true", help="only show what would change")
    parser.add_argument(
        "--mtriple", "-mtriple", metavar="TRIPLE", help="the target, if a test does not name it"
    )
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    check_versions(args.source, args.goal)
    files = find_files(args.paths)
    if len(files) > 1 and not (args.diff or args.in_place):
        raise MirtoolError("several files need -i or --diff")
    if args.in_place and (args.diff or "-" in files):
        raise MirtoolError("-i goes with neither --diff nor standard input")
    work = partial(_migrate, args.source, args.goal, TargetOptions(mtriple=args.mtriple))
    status, output = 0, []
    for path, result in for_each_file(work, files, args.jobs):
        if isinstance(result, MirtoolError):
            print_error(result)
            status = 2
            continue
        before, updated = result
        print_diagnostics(path, updated.diagnostics, Source(before).lines)
        if any(found.severity is Severity.ERROR for found in updated.diagnostics):
            status = max(status, 1)
        if args.diff:
            output.append(unified_diff(before, updated.text, path, path))
        elif not args.in_place:
            output.append(updated.text)
        elif updated.text != before:
            write_file(path, updated.text)
    if output:
        write_output("".join(output), args.output)
    return status


def _migrate(source: int, goal: int, target: TargetOptions, path: str) -> tuple[str, Updated]:
    text = read_text(path)
    try:
        return text, migrate(text, source, goal, target)
    except ParseError as error:
        raise ParseError(error.diagnostics, path) from None
    except MirtoolError as error:
        raise MirtoolError(f"{path}: {error}") from None
