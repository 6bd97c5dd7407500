"""Find the function and the pass at fault in a compilation, and write a reduced test.

It looks for a crash, a hang, bad machine code, a fallback that was not allowed, and wrong code.
Without an llc command, that of the file's RUN line counts. The status is 1 if it finds a fault.

examples:
  mirtool triage code.ll -o test.mir -- llc -global-isel -O1
  mirtool triage program.ll -o test.mir --behaves ./run-it.sh -- llc-22 -global-isel
"""

import argparse
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.cli.pass_options import new_file
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.llvm import resolve_tool
from mirtool.settings import find_settings
from mirtool.triage import triage
from mirtool.triage.triaging import DEFAULT_TIME_LIMIT


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a .ll, .bc or .mir file, or - for standard input")
    # With nargs="*", argparse would not find the command once an option stands before the `--`.
    add("command", nargs="+", metavar="-- LLC", help="llc, or just its options").required = False
    add("-o", "--output", type=new_file, metavar="FILE", help="write the test here")
    add("--behaves", metavar="SCRIPT", help="gets an object file, and ends with 0 if it is right")
    add("--good-llc", metavar="PATH", help="an llc that does not have the fault")
    add(
        "--time",
        type=options.positive,
        default=DEFAULT_TIME_LIMIT,
        metavar="SECONDS",
        help="the time that reducing may take (default: %(default)d)",
    )
    options.add_llc(parser)
    options.add_llc_limits(parser)
    options.add_jobs(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    flags = list(args.command or ())
    if flags and not flags[0].startswith("-"):
        program = flags.pop(0)
        # A plain `llc` stands for the usual one, wherever the settings or only llc-N provide it.
        if program != "llc" or (shutil.which(program) and not find_settings().llc):
            args.llc = args.llc or program
    llc = options.find_llc(args)
    found = triage(
        _read(args.file),
        flags,
        path=args.file,
        llc=llc,
        target=options.target_options(args),
        behaves=args.behaves,
        good_llc=args.good_llc and replace(llc, path=resolve_tool("llc", args.good_llc)),
        as_ir=not (args.output or "").endswith(".mir"),
        time_limit=args.time,
        jobs=args.jobs,
    )
    if found.test:
        write_output(found.test, args.output)
    if found.test and not args.output:
        sys.stderr.write(found.report("test.ll" if found.test.startswith(";") else "test.mir"))
    else:
        write_output(found.report(args.output or ""))
    return 1 if found.fault else 0


def _read(path: str) -> str | bytes:
    try:
        return Path(path).read_bytes() if path.endswith(".bc") else read_text(path)
    except OSError as error:
        raise MirtoolError(f"{path}: cannot read it: {error.strerror}") from None
