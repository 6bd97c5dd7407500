"""Turn the JSON of 'mirtool export' back into MIR, in llc's layout.

JSON that would not give readable MIR is refused, and nothing is written.

example:
  mirtool export test.mir | jq '.functions[0].name = "g"' | mirtool import -
"""

import argparse

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.syntax import dumps, from_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a JSON file, or - for standard input")
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.path)
    try:
        module = from_json(text)
    except MirtoolError as error:
        raise MirtoolError(f"{args.path}: {error}") from None
    write_output(dumps(module, "canonical"), args.output)
    return 0
