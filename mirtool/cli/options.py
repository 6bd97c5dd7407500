"""The options that several commands share."""

import argparse
import os
import sys
from typing import TYPE_CHECKING

from mirtool.settings import Settings, find_settings

if TYPE_CHECKING:
    from mirtool.llvm import Llc
    from mirtool.selection import TargetOptions


def positive(text: str) -> int:
    """An argparse type for a whole number of at least 1."""
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1")
    return int(text)


def llvm_version(text: str) -> int:
    """An argparse type for a major version of LLVM, or `main`."""
    from mirtool.dialect import parse_version

    if (version := parse_version(text)) is None:
        raise argparse.ArgumentTypeError(f"'{text}' is neither a major version, as 22 is, nor main")
    return version


def add_paths(parser: argparse.ArgumentParser) -> None:
    """Add the input paths, as `args.paths`."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input"
    )


def add_output(parser: argparse.ArgumentParser, in_place: bool = False) -> None:
    """Add `-o`, and `-i` too if the command can rewrite its input."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument("-o", "--output", metavar="FILE", help="write here, not to standard output")
    if in_place:
        group.add_argument("-i", "--in-place", action="store_true", help="rewrite the input")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """Add `-j`, as `args.jobs`."""
    parser.add_argument(
        "-j",
        "--jobs",
        type=positive,
        default=os.cpu_count() or 1,
        metavar="N",
        help="how many cores to use (default: all)",
    )


def add_rule_plugins(parser: argparse.ArgumentParser) -> None:
    """Add `--plugin`, as the list `args.plugin`."""
    parser.add_argument(
        "--plugin", action="append", default=[], metavar="FILE", help="a Python file of rules"
    )


def add_llc(parser: argparse.ArgumentParser, purpose: str = "") -> None:
    """Add `--llc`, which `find_llc` reads. `purpose` is the help text if llc is optional."""
    text = purpose or "the llc to run (default: that of mirtool.toml, else the newest on PATH)"
    parser.add_argument("--llc", metavar="PATH", help=text)


def add_llc_limits(parser: argparse.ArgumentParser) -> None:
    """Add the limits on each call of llc, which `find_llc` applies."""
    from mirtool.llvm.llc import DEFAULT_MEMORY_LIMIT
    from mirtool.llvm.process import DEFAULT_TIMEOUT

    parser.add_argument(
        "--timeout",
        type=positive,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="the time that one call of llc may take (default: %(default)d)",
    )
    parser.add_argument(
        "--memory-limit",
        type=positive,
        default=DEFAULT_MEMORY_LIMIT,
        metavar="MB",
        help="the memory that it may take (default: %(default)d)",
    )


def llc_program(args: argparse.Namespace) -> str | None:
    """The llc that `--llc` names, else that of the settings. The latter is named in a note."""
    given: str | None = args.llc
    if given is None and (settings := find_settings()).llc:
        print(f"note: running {settings.llc}, the llc of {settings.path}", file=sys.stderr)
        return settings.llc
    return given


def find_llc(args: argparse.Namespace) -> "Llc":
    """The llc for a command that needs one. Call it once, and only if llc is to be run."""
    from mirtool.llvm import Llc

    limits = {name: getattr(args, name) for name in ("timeout", "memory_limit") if name in args}
    return Llc.find(llc_program(args), **limits)


def add_target_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `target_options` reads."""
    group = parser.add_argument_group(
        "target", "By default that of the llc RUN lines, else of the IR."
    )
    group.add_argument("--mtriple", "-mtriple", metavar="TRIPLE", help="as in llc")
    group.add_argument("--march", "-march", metavar="ARCH", help="as in llc")
    group.add_argument("--mcpu", "-mcpu", metavar="CPU", help="as in llc")
    group.add_argument("--mattr", "-mattr", metavar="+A,-B", action="append", help="as in llc")
    group.add_argument(
        "--llvm",
        type=llvm_version,
        metavar="N|main",
        help="LLVM's major version (default: that of llc, of mirtool.toml or of the checkout, else "
        "the newest that fits the file)",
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

    Unless `--llvm` is given, the version is that of `llc`, else that of the settings.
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
