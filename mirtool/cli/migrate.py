"""Rewrite MIR tests for another version of LLVM, keeping their comments and layout.

CHECK lines that match MIR get the same changes as the code. What cannot be translated is left as
it is and reported, and the status is then 1. A version is a major number, 'main', or a file of
tables that 'mirtool init' has imported.

examples:
  mirtool migrate --from 21 --to 23 --diff tests/
  mirtool migrate --from old.target --to new.target --llc build/bin/llc -i tests/
"""

import argparse
from functools import partial
from pathlib import Path

from mirtool.cli import options
from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.dialect import parse_version
from mirtool.migrate import migrate
from mirtool.migrate.driver import require_llc_of
from mirtool.migrate.versions import VersionSpec, read_versions
from mirtool.selection import TargetOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)
    version = partial(parser.add_argument, type=_version, required=True, metavar="VERSION")
    version("--from", dest="source", help="the LLVM that the tests are for")
    version("--to", dest="goal", help="the LLVM that they are to be for")
    parser.add_argument(
        "--mtriple", "-mtriple", metavar="TRIPLE", help="the target, if a test does not name it"
    )
    options.add_llc(parser, "try each result with this llc, which is that of --to")
    options.add_llc_limits(parser)


def _version(text: str) -> VersionSpec:
    if version := parse_version(text):
        return version
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a major version, 'main' or a target file"
        )
    return Path(text)


def run(args: argparse.Namespace) -> int:
    _, goal = read_versions(args.source, args.goal)
    llc = options.find_llc(args) if args.llc else None
    require_llc_of(goal, llc)
    target = TargetOptions(default_mtriple=args.mtriple)
    change = partial(
        migrate, from_version=args.source, to_version=args.goal, options=target, llc=llc
    )
    return rewrite_files(args, change, diff_fails=False)
