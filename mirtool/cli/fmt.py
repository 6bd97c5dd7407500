"""Print MIR files in llc's layout, keeping their comments, numbering and keys.

A result that would not read back as the same MIR is never written, and a lit test that depends on
its own layout is left as it is.

examples:
  mirtool fmt -i test.mir
  mirtool fmt --check --simplify tests/
"""

import argparse
from functools import partial

from mirtool.cli import options
from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.formatting import format_file
from mirtool.lit.line_edits import Updated
from mirtool.selection import TargetOptions
from mirtool.syntax import loads


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)
    parser.add_argument("--simplify", action="store_true", help="leave out what llc would infer")
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    return rewrite_files(args, partial(_format, args.simplify, options.target_options(args)))


def _format(simplify: bool, target: TargetOptions, text: str, path: str) -> Updated:
    return format_file(loads(text, path), simplify, target)
