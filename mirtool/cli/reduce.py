"""Shrink a MIR file for as long as a script finds it interesting, or llc fails in the same way.

Without --test, the failure to keep is that of the llc command after --, or else of the file's first
RUN line. If that llc succeeds, the fault to keep is a miscompile by its passes. The best result so
far is always on disk, and the input is never changed.

examples:
  mirtool reduce crash.mir -o small.mir -- llc -run-pass=machine-sink -verify-machineinstrs
  mirtool reduce big.mir --test ./interesting.sh
"""

import argparse
import os
import shlex
import sys
from pathlib import Path
from tempfile import mkstemp

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.fuzz.comparing import MeaningTest
from mirtool.model import Module
from mirtool.reduce import LlcTest, Reduction, ScriptTest, reduce
from mirtool.reduce.llc_command import read_command, with_target
from mirtool.selection import TargetOptions
from mirtool.syntax import dumps, load


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="FILE", help="a MIR file, or - for standard input")
    # With nargs="*", argparse would not find the command once an option stands before the `--`.
    add("command", nargs="+", metavar="-- LLC", help="llc, or just its options").required = False
    add("--test", metavar="SCRIPT", help="gets a file, and exits with 0 if it is interesting")
    add("--test-arg", metavar="ARG", action="append", default=[], help="goes before the file")
    options.add_output(parser)
    add("--time", type=options.positive, metavar="SECONDS", help="stop after this long")
    add("--max-calls", type=options.positive, metavar="N", help="stop after so many calls")
    add("-q", "--quiet", action="store_true", help="show no progress")
    options.add_llc(parser)
    options.add_llc_limits(parser)
    options.add_jobs(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    module = load(args.path)
    output = Path(args.output) if args.output not in (None, "-") else None
    test, target = _script_test(args) if args.test else _llc_test(args, module)
    store = _Store(output, args.quiet)
    result = reduce(
        module,
        test,
        options=target,
        jobs=args.jobs,
        max_calls=args.max_calls,
        time_limit=args.time,
        on_better=store.keep,
        keep_defined=isinstance(test, MeaningTest),
    )
    if store.path and not output:
        write_output(result.text)
        store.path.unlink()
    limit = "" if result.finished else "; stopped at the limit"
    lines = f"{_lines(dumps(module))} lines to {_lines(result.text)}"
    calls = result.calls + 1  # One more call was made to set the test up.
    _say(args.quiet, f"reduced {lines} in {calls} calls{limit}")
    return 0


def _script_test(args: argparse.Namespace) -> tuple[ScriptTest, TargetOptions]:
    if args.command:
        raise MirtoolError("give either --test or an llc command, not both")
    script = Path(args.test).absolute() if Path(args.test).is_file() else args.test
    test = ScriptTest([script, *args.test_arg], args.timeout, args.memory_limit)
    if test(""):
        raise MirtoolError(f"{args.test} finds an empty file interesting, so it would keep nothing")
    return test, options.target_options(args, options.find_llc(args) if args.llc else None)


def _llc_test(
    args: argparse.Namespace, module: Module
) -> tuple[LlcTest | MeaningTest, TargetOptions]:
    command = read_command(args.command or (), module, args.path)
    args.llc = args.llc or command.program
    llc = options.find_llc(args)
    flags, target = with_target(command, module, options.target_options(args, llc))
    _say(args.quiet, f"running: {shlex.join([str(llc.path), *flags])}")
    # llc refuses a last `...` without a line end, and that must not become the failure to keep.
    text = dumps(module).removesuffix("\n") + "\n"
    test: LlcTest | MeaningTest
    if command.run.passes and llc.run(text, *flags).ok:
        others = (flag for flag in flags if not flag.startswith("-run-pass="))
        test = MeaningTest.for_fault(llc.with_flags(others), command.run.passes, text, target)
    else:
        test = LlcTest.for_failure(llc.with_flags(flags), text)
    _say(args.quiet, f"keeping: {test.signature}")
    return test, target


class _Store:
    """Writes each better result to the output, or else to a temporary file."""

    def __init__(self, path: Path | None, quiet: bool) -> None:
        self.path = path
        self.quiet = quiet

    def keep(self, best: Reduction) -> None:
        if self.path is None:
            descriptor, name = mkstemp(prefix="reduced-", suffix=".mir")
            os.close(descriptor)
            self.path = Path(name)
            _say(self.quiet, f"until the end, the best result so far is in {name}")
        write_file(self.path, best.text)
        if best.step:
            _say(self.quiet, f"{_lines(best.text):>7} lines  {best.calls:>5} calls  {best.step}")


def _lines(text: str) -> int:
    return text.count("\n")


def _say(quiet: bool, text: str) -> None:
    if not quiet:
        print(text, file=sys.stderr)
