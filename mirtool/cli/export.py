"""Write a MIR file as JSON: every key, instruction, operand and comment.

'mirtool import' reads it back, and schemas/mir-export.schema.json describes it.

example:
  mirtool export test.mir | jq '.functions[].body[].instructions[].opcode'
"""

import argparse

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.syntax import load, to_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a MIR file, or - for standard input")
    options.add_output(parser)
    parser.add_argument("--compact", action="store_true", help="write it on one line")


def run(args: argparse.Namespace) -> int:
    write_output(to_json(load(args.path), indent=None if args.compact else 2), args.output)
    return 0
