"""Make a finished lit test of what a pass does to one function.

It takes MIR, or LLVM IR, which it compiles up to the pass. It cuts the function down step by step,
and keeps a step only if the pass still makes the same change and the later passes still work.
Then it adds the RUN and CHECK lines, as update_mir_test_checks.py would. If the test would be
empty or fail its own checks, nothing is written and the status is 1.

examples:
  mirtool fixture code.ll --function checksum --pass machine-sink -o sink.mir
  mirtool fixture code.ll -f checksum --pass greedy,virtregrewriter --shrink
"""

import argparse

from mirtool.cli import options
from mirtool.cli.output import print_diagnostics, write_output
from mirtool.cli.simplify import add_step_options
from mirtool.files import read_text
from mirtool.fixture.making import FixtureOptions, make_fixture


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="MIR or LLVM IR, or - for standard input")
    parser.add_argument(
        "-f",
        "--function",
        action="append",
        default=[],
        metavar="NAME",
        help="the function, unless there is only one; give the option once for each",
    )
    parser.add_argument(
        "-p",
        "--pass",
        dest="passes",
        required=True,
        metavar="PASS",
        help="as for llc's -run-pass; in IR, machine-cp,1 stops before the second machine-cp",
    )
    options.add_output(parser)
    add_step_options(parser)
    parser.add_argument(
        "--shrink", action="store_true", help="also remove what the pass's change does not need"
    )
    parser.add_argument(
        "--forward-references",
        action="store_true",
        help="give every virtual register a variable; LLVM's script cannot update such a test",
    )
    parser.add_argument("--global-isel", action="store_true", help="use GlobalISel's pipeline")
    parser.add_argument(
        "--llc-arg",
        action="append",
        default=[],
        metavar="FLAG",
        help="a flag for llc and the RUN line, as in --llc-arg=-O1",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="say what had to stay, and why"
    )
    options.add_llc(parser)
    options.add_jobs(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    text = read_text(args.path)
    llc = options.find_llc(args)
    wanted = FixtureOptions(
        keep=args.keep,
        name_registers=args.name_registers,
        shrink=args.shrink,
        forward_references=args.forward_references,
        global_isel=args.global_isel,
        llc_flags=tuple(args.llc_arg),
        target=options.target_options(args, llc),
        jobs=args.jobs,
    )
    fixture = make_fixture(text, args.function, args.passes, wanted, llc=llc, path=args.path)
    write_output(fixture.text, args.output)
    shown = [each for each in fixture.diagnostics if args.verbose or each.code != "kept"]
    print_diagnostics(args.path, shown)
    return 0
