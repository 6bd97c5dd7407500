"""The options that several commands share."""

import argparse
import os
from typing import TYPE_CHECKING

from mirtool.settings import Settings, find_settings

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
    default = None if purpose else find_settings().llc
    parser.add_argument("--llc", metavar="PATH", default=default, help=text)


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
    group.add_argument(
        "--predicate",
        type=_predicate_value,
        action="append",
        default=[],
        metavar="NAME=true|false",
        help="the value of a TableGen predicate",
    )
    group.add_argument(
        "--ignore-predicate",
        type=lambda names: names.split(","),
        action="extend",
        default=[],
        metavar="NAME,...",
        help="hold no instruction to these TableGen predicates",
    )


def _predicate_value(text: str) -> tuple[str, bool]:
    name, _, value = text.partition("=")
    if value.lower() not in ("true", "false", "1", "0"):
        raise argparse.ArgumentTypeError(f"'{text}' is neither {name}=true nor {name}=false")
    return name, value.lower() in ("true", "1")


def target_options(
    args: argparse.Namespace, llc: "Llc | None" = None, settings: Settings | None = None
) -> "TargetOptions":
    """The target that the options, or else the settings, name.

    Its version is that of `llc` unless they give one.
    """
    from mirtool.selection import TargetOptions

    settings = settings or find_settings()
    return TargetOptions(
        mtriple=args.mtriple,
        march=args.march,
        mcpu=args.mcpu,
        mattr=",".join(args.mattr) if args.mattr else None,
        llvm=args.llvm or (llc.version if llc else settings.llvm),
        target_file=args.target or settings.target,
        default_mtriple=settings.mtriple,
        predicates=tuple(args.predicate),
        ignored_predicates=tuple(args.ignore_predicate),
    )
