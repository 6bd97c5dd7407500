"""Prove that generic MIR kept its meaning, or show an input on which it did not.

Functions are paired by name, and each gets a verdict: proved, wrong-value, more-poison, undecided
or unsupported. The status is 1 if any is wrong-value or more-poison, and otherwise 0.

examples:
  mirtool prove before.mir after.mir
  llc -run-pass=legalizer test.mir -o - | mirtool prove test.mir -
"""

import argparse
import json
from collections import Counter

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.semantics import Effort, Verdict, require_solver
from mirtool.semantics.modules import proofs
from mirtool.syntax import load


def configure(parser: argparse.ArgumentParser) -> None:
    default = Effort()
    parser.add_argument("before", metavar="BEFORE", help="a file, or - for standard input")
    parser.add_argument("after", metavar="AFTER", help="likewise")
    parser.add_argument(
        "-f", "--function", action="append", metavar="NAME", help="prove only this function"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=default.seconds,
        metavar="SECONDS",
        help="the solver's processor time for each function; 0 only tests (default: %(default)s)",
    )
    parser.add_argument(
        "--samples",
        type=options.positive,
        default=default.samples,
        metavar="N",
        help="how many inputs to test each function on (default: %(default)s)",
    )
    parser.add_argument(
        "--unroll",
        type=options.positive,
        default=default.unroll,
        metavar="N",
        help="how often the solver follows a loop (default: %(default)s)",
    )
    options.add_target_options(parser)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds")
    return float(text)


def run(args: argparse.Namespace) -> int:
    if args.before == args.after == "-":
        raise MirtoolError("only one of the two files can be standard input")
    if args.timeout:
        require_solver()
    before, after = load(args.before), load(args.after)
    only = [before.function(name).name for name in args.function or ()]
    if not before.functions:
        raise MirtoolError(f"{args.before}: there is no machine function to prove")
    effort = Effort(seconds=args.timeout, samples=args.samples, unroll=args.unroll)
    done = []
    for proof in proofs(before, after, options.target_options(args), effort=effort, only=only):
        done.append(proof)
        if args.format == "text":
            details = proof.counterexample.lines() if proof.counterexample else ()
            lines = (f"{proof.name}: {proof.verdict}: {proof.reason}", *details)
            write_output("\n  ".join(lines) + "\n")
    if args.format == "json":
        write_output(json.dumps({"functions": [each.to_json() for each in done]}, indent=2) + "\n")
    elif len(done) > 1:
        counts = Counter(proof.verdict for proof in done)
        write_output(", ".join(f"{counts[each]} {each}" for each in Verdict if counts[each]) + "\n")
    return int(any(proof.is_fault for proof in done))
