"""Keep only some functions of a MIR file, and the part of its IR that they need.

Other functions become declarations, or go. The kept ones, and the comments, stay as they are.

example:
  mirtool extract all.mir --function checksum -o checksum.mir
"""

import argparse
from functools import partial

from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.edit import extract
from mirtool.lit.line_edits import Updated
from mirtool.syntax import dumps, loads


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)
    parser.add_argument(
        "-f",
        "--function",
        action="append",
        required=True,
        metavar="NAME",
        help="a function to keep; give the option once for each",
    )


def run(args: argparse.Namespace) -> int:
    return rewrite_files(args, partial(_extracted, args.function))


def _extracted(names: list[str], text: str, path: str) -> Updated:
    module = loads(text, path)
    extract(module, names)
    return Updated(dumps(module))
