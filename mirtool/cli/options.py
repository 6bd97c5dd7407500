"""The options that several commands share."""

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirtool.llvm import Llc
    from mirtool.selection import TargetOptions


def positive(text: str) -> int:
    """The type of an option that takes a whole number from 1."""
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1")
    return int(text)


def add_paths(parser: argparse.ArgumentParser) -> None:
    """`args.paths`."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input"
    )


def add_output(parser: argparse.ArgumentParser, in_place: bool = False) -> None:
    """`args.output`, and `args.in_place` if the command can rewrite its input."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    if in_place:
        group.add_argument("-i", "--in-place", action="store_true", help="rewrite the input")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """`args.jobs`."""
    parser.add_argument(
        "-j",
        "--jobs",
        type=positive,
        default=os.cpu_count() or 1,
        metavar="N",
        help="how many cores to use (default: all)",
    )


def add_llc(parser: argparse.ArgumentParser, purpose: str = "") -> None:
    """`args.llc`. With a `purpose`, the command uses llc only when it is given one."""
    text = purpose or "the llc to run (default: the newest on PATH)"
    parser.add_argument("--llc", metavar="PATH", help=text)


def add_target_options(parser: argparse.ArgumentParser) -> None:
    """What `target_options` reads."""
    group = parser.add_argument_group(
        "target", "By default that of the first llc RUN line, else of the IR."
    )
    group.add_argument("--mtriple", "-mtriple", metavar="TRIPLE", help="as in llc")
    group.add_argument("--march", "-march", metavar="ARCH", help="as in llc")
    group.add_argument("--mcpu", "-mcpu", metavar="CPU", help="as in llc")
    group.add_argument("--mattr", "-mattr", metavar="+A,-B", action="append", help="as in llc")
    group.add_argument(
        "--llvm",
        type=positive,
        metavar="N",
        help="LLVM's major version (default: that of llc, else the newest bundled)",
    )
    group.add_argument("--target", metavar="FILE", help="tables from 'mirtool target import'")


def target_options(args: argparse.Namespace, llc: "Llc | None" = None) -> "TargetOptions":
    """The target that the options name. Its version is that of `llc` unless they give one."""
    from mirtool.selection import TargetOptions

    return TargetOptions(
        mtriple=args.mtriple,
        march=args.march,
        mcpu=args.mcpu,
        mattr=",".join(args.mattr) if args.mattr else None,
        llvm=args.llvm or (llc.version if llc else None),
        target_file=args.target,
    )
