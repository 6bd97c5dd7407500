"""Turn llc's debug dumps, or the JSON of 'mirtool export', into MIR.

A dump may be a whole log of -print-after-all, -print-changed or -debug, a "Bad machine code"
report, or a pasted piece. Of each function the last dump is taken, unless a pass is named.
JSON that would not give readable MIR is refused, and nothing is written.

examples:
  mirtool import report.txt --mtriple aarch64 -o bug.mir
  mirtool import log.txt --list
  mirtool import log.txt -f main --after machine-cse
  mirtool export test.mir | jq '.functions[0].name = "g"' | mirtool import -
"""

import argparse
import re
import sys

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.syntax import dumps, from_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a log, JSON, or - for standard input")
    options.add_output(parser)
    group = parser.add_argument_group("dumps")
    group.add_argument(
        "-f",
        "--function",
        action="append",
        default=[],
        metavar="NAME",
        help="a function to take (default: all)",
    )
    place = group.add_mutually_exclusive_group()
    place.add_argument("-p", "--after", metavar="PASS[,N]", help="take the dump after this pass")
    place.add_argument("--before", metavar="PASS[,N]", help="take the dump before this pass")
    place.add_argument("--list", action="store_true", help="list the dumps, and import none")
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.path)
    try:
        result = _from_json(args, text) if _is_json(text) else _from_log(args, text)
    except MirtoolError as error:
        raise MirtoolError(f"{args.path}: {error}") from None
    write_output(result, args.output)
    return 0


def _is_json(text: str) -> bool:
    return re.match(r"\ufeff?\s*(\{|\[\s*[]{\"])", text) is not None


def _from_json(args: argparse.Namespace, text: str) -> str:
    if args.function or args.after or args.before or args.list:
        raise MirtoolError("this is JSON, and -f, --after, --before and --list are for dumps")
    return dumps(from_json(text), "canonical")


def _from_log(args: argparse.Namespace, text: str) -> str:
    from mirtool.dump import import_dump
    from mirtool.dump.log import find_dumps, list_dumps

    if args.list:
        return list_dumps(find_dumps(text), args.function)
    target = options.target_options(args)
    imported = import_dump(
        text, target, functions=args.function, after=args.after, before=args.before
    )
    for note in imported.notes:
        print(f"{args.path}: note: {note}", file=sys.stderr)
    return dumps(imported.module, "canonical")
