"""Print MIR files in llc's layout, keeping their comments, numbering and keys.

A result that would not read back as the same MIR is never written.

examples:
  mirtool fmt -i test.mir
  mirtool fmt --check --simplify tests/
"""

import argparse
from functools import partial

from mirtool.api import reformat
from mirtool.cli import options
from mirtool.cli.inputs import find_files, for_each_file
from mirtool.cli.output import print_error, write_output
from mirtool.diagnostics import MirtoolError, ParseError, unified_diff
from mirtool.files import write_file
from mirtool.selection import TargetOptions
from mirtool.syntax import load


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_output(parser, in_place=True)
    parser.add_argument(
        "--check", action="store_true", help="only list the files that would change"
    )
    parser.add_argument("--diff", action="store_true", help="only show what would change")
    parser.add_argument("--simplify", action="store_true", help="leave out what llc would infer")
    options.add_jobs(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    files = find_files(args.paths)
    only_reports = args.check or args.diff
    if len(files) > 1 and not (only_reports or args.in_place):
        raise MirtoolError("several files need -i, --check or --diff")
    if args.in_place and (only_reports or "-" in files):
        raise MirtoolError("-i goes with neither --check, --diff nor standard input")
    work = partial(_format, args.simplify, options.target_options(args))
    status, output = 0, []
    for path, result in for_each_file(work, files, args.jobs):
        if isinstance(result, MirtoolError):
            print_error(result)
            status = max(status, 1 if isinstance(result, ParseError) else 2)
            continue
        before, after = result
        if not (only_reports or args.in_place):
            output.append(after)
        elif before != after and args.in_place:
            write_file(path, after)
        elif before != after:
            status = max(status, 1)
            output.append(unified_diff(before, after, path, path) if args.diff else f"{path}\n")
    if output:
        write_output("".join(output), args.output)
    return status


def _format(simplify: bool, target: TargetOptions, path: str) -> tuple[str, str]:
    module = load(path)
    try:
        return module.source.text if module.source else "", reformat(module, simplify, target)
    except MirtoolError as error:
        raise MirtoolError(f"{path}: {error}") from None
