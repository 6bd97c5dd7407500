"""The options that `run` and `sweep` share."""

import argparse
from pathlib import Path

from mirtool.cli import options
from mirtool.pipeline import PipelineOptions


def add_pass_options(parser: argparse.ArgumentParser) -> None:
    """`args.file`, `args.format`, `args.html`, and what `find_llc` and `pipeline_options` read."""
    parser.add_argument("file", metavar="FILE", help="a .mir or .ll file, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="of the report")
    parser.add_argument(
        "--html", type=new_file, metavar="FILE", help="also write what each pass changed here"
    )
    group = parser.add_argument_group("pipeline", "A second instance of a pass is PASS,1.")
    for place in ("start-after", "start-before", "stop-after", "stop-before"):
        group.add_argument(f"--{place}", f"-{place}", metavar="PASS", help="as in llc")
    group.add_argument("--global-isel", "-global-isel", action="store_true", help="as in llc")
    group.add_argument(
        "--global-isel-abort",
        "-global-isel-abort",
        type=int,
        choices=(0, 1, 2),
        help="when GlobalISel gives up: 0 fall back, 1 fail, 2 warn and fall back "
        "(default: as the RUN line does if the test is run as it stands, else 2)",
    )
    group.add_argument("-O", choices=list("0123"), dest="level", help="as in llc")
    options.add_llc(parser)
    group.add_argument(
        "--llc-flag",
        action="append",
        default=[],
        metavar="FLAG",
        help="a flag for every call of llc, as in --llc-flag=-frame-pointer=all",
    )
    options.add_llc_limits(parser)
    options.add_target_options(parser)


def new_file(path: str) -> str:
    """Better to say so now than after minutes of work."""
    if path == "-" or Path(path).is_dir() or not Path(path).parent.is_dir():
        raise argparse.ArgumentTypeError(f"'{path}' is not a file in a folder that exists")
    return path


def pipeline_options(args: argparse.Namespace) -> PipelineOptions:
    level = [f"-O{args.level}"] if args.level else []
    return PipelineOptions(
        start_after=args.start_after,
        start_before=args.start_before,
        stop_after=args.stop_after,
        stop_before=args.stop_before,
        global_isel=args.global_isel,
        global_isel_abort=args.global_isel_abort,
        llc_flags=(*level, *args.llc_flag),
        target=options.target_options(args),
    )
