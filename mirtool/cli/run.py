"""Run llc's passes, and your own, on a file, checking each function after each pass.

A function that fails, crashes llc or hangs does not stop the others. With no passes named, those
of the file's RUN line are run, or else the whole pipeline.

examples:
  mirtool run test.mir --passes legalizer,regbankselect -o out.mir
  mirtool run code.ll --global-isel --stop-after instruction-select --keep stages/
  mirtool run code.ll --global-isel --prove
  mirtool run code.ll --html report.html
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.cli.pass_options import add_pass_options, pipeline_options
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text, write_file
from mirtool.llvm import Llc, ToolNotFoundError
from mirtool.pipeline import PythonPass, run_pipeline
from mirtool.pipeline.render import as_json, describe_run, write_stages
from mirtool.plugins import load_plugin
from mirtool.report.passes import run_page
from mirtool.settings import find_settings

BUILT_IN_PASSES = {"patterns-select": "mirtool.patterns:select_patterns"}
"""The Python passes that `--passes` can name without a plugin, as `module:object`."""


def configure(parser: argparse.ArgumentParser) -> None:
    add_pass_options(parser)
    parser.add_argument("--passes", metavar="A,B,C", help="run just these, in this order")
    parser.add_argument(
        "-f",
        "--function",
        action="append",
        default=[],
        metavar="NAME",
        help="compile only this function; may be repeated",
    )
    parser.add_argument(
        "--all-passes", action="store_true", help="also list the passes that changed nothing"
    )
    parser.add_argument(
        "--prove", action="store_true", help="check that each pass kept the meaning"
    )
    options.add_jobs(parser)
    parser.add_argument(
        "--plugin", action="append", default=[], metavar="FILE", help="a Python file of passes"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write the final MIR, or the assembly, here"
    )
    parser.add_argument("--keep", metavar="FOLDER", help="write the text of every stage here")


def run(args: argparse.Namespace) -> int:
    passes = () if args.passes is None else tuple(map(str.strip, args.passes.split(",")))
    plugins = [resolve_name(BUILT_IN_PASSES[name]) for name in passes if name in BUILT_IN_PASSES]
    text, asked = (
        read_text(args.file),
        replace(
            pipeline_options(args), passes=passes, functions=tuple(args.function), prove=args.prove
        ),
    )
    result = run_pipeline(
        text,
        asked,
        path=args.file,
        llc=_llc_unless_missing(args),
        plugins=[*plugins, *(each for path in args.plugin for each in _passes_in(path))],
        keep_text=bool(args.keep or args.html),
        jobs=args.jobs,
    )
    if args.global_isel_abort != 0 and "-global-isel-abort=0" not in result.llc:
        for fallback in result.fallbacks:
            print(f"mirtool: warning: GlobalISel gave up on {fallback.function}", file=sys.stderr)
    report = as_json(result) if args.format == "json" else describe_run(result, args.all_passes)
    if args.output == "-":
        sys.stderr.write(report)
    else:
        write_output(report)
    if args.keep:
        write_stages(result, Path(args.keep))
    if args.output and result.output is not None:
        write_output(result.output, args.output)
    if args.html:
        write_file(args.html, run_page(result, asked.target))
    return 0 if result.ok else 1


def _llc_unless_missing(args: argparse.Namespace) -> Llc | None:
    """Python passes can do without llc; for any other, `run_pipeline` says that it is missing."""
    try:
        return options.find_llc(args)
    except ToolNotFoundError:
        if args.llc or find_settings().llc:
            raise
        return None


def _passes_in(path: str) -> list[PythonPass]:
    found = load_plugin(path, PythonPass)
    if not found:
        raise MirtoolError(f"{path} defines no pass: use @machine_pass or @intrinsic_legalizer")
    return found
