"""Compare two MIR files by meaning, and show what really changed.

The numbering of registers, blocks, stack slots and metadata does not count, nor do comments,
layout, or anything that llc would infer. Functions are paired by name, and the second file is
shown in the numbering of the first. The status is 0 if they mean the same, and 1 if not.

examples:
  mirtool diff before.mir after.mir
  llc -run-pass=machine-sink test.mir -o - | mirtool diff test.mir -
"""

import argparse
import sys

from mirtool.cli import options
from mirtool.cli.output import has_color, paint, write_output
from mirtool.diagnostics import MirtoolError
from mirtool.diff import compare, compare_ir
from mirtool.diff.comparison import uncompared_keys
from mirtool.edit import extract
from mirtool.syntax import load

_COLORS = {"-": "31", "+": "32", "@": "36"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="a file, or - for standard input")
    parser.add_argument("new", metavar="B", help="likewise")
    parser.add_argument(
        "-f", "--function", action="append", metavar="NAME", help="compare only this function"
    )
    parser.add_argument("--ir", action="store_true", help="compare the embedded IR too, as text")
    options.add_output(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.old == args.new == "-":
        raise MirtoolError("only one of the two files can be standard input")
    old, new = load(args.old), load(args.new)
    if args.function:
        extract(old, args.function)
        extract(new, {each.name for each in new.functions} & set(args.function))
    differences = compare(old, new, options.target_options(args))
    ir = compare_ir(old, new)
    if ir and args.ir:
        differences.insert(0, ir)
    elif ir and old.ir and new.ir:
        print("mirtool: note: the embedded IR differs; --ir shows how", file=sys.stderr)
    for key in uncompared_keys(old, new):
        print(f"mirtool: note: only one file states {key}, so it is not compared", file=sys.stderr)

    text = "".join(map(str, differences))
    text = text and f"--- {args.old}\n+++ {args.new}\n{text}"
    if args.output is None and has_color(sys.stdout):
        lines = text.splitlines(keepends=True)
        text = "".join(paint(line, _COLORS.get(line[0], "0"), True) for line in lines)
    write_output(text, args.output)
    return 1 if differences else 0
