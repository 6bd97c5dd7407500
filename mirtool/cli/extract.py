"""Keep only some functions of a MIR file, and the part of its IR that they need.

Other functions become declarations, or go. The kept ones, and the comments, stay as they are.

example:
  mirtool extract all.mir --function checksum -o checksum.mir
"""

import argparse

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.edit import extract
from mirtool.syntax import dumps, load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a MIR file, or - for standard input")
    parser.add_argument(
        "-f",
        "--function",
        action="append",
        required=True,
        metavar="NAME",
        help="a function to keep; give the option once for each",
    )
    options.add_output(parser, in_place=True)


def run(args: argparse.Namespace) -> int:
    if args.in_place and args.path == "-":
        raise MirtoolError("-i does not go with standard input")
    module = load(args.path)
    extract(module, args.function)
    write_output(dumps(module), args.path if args.in_place else args.output)
    return 0
