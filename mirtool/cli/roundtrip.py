"""Check that each function survives print → parse → verify.

It goes through JSON and the canonical printer, and must come back with the same model, text and
diagnostics, and with the tokens that were written. With --llc, llc must read both texts alike.

examples:
  mirtool roundtrip tests/
  mirtool roundtrip --llc llc-22 test.mir
"""

import argparse
import sys
from collections import Counter
from functools import partial

from mirtool.cli import options
from mirtool.cli.inputs import find_files, for_each_file
from mirtool.cli.output import has_color, print_error, render, write_output
from mirtool.diagnostics import Diagnostic, MirtoolError, Severity
from mirtool.llvm import Llc
from mirtool.roundtrip import RoundTrip, check_module
from mirtool.selection import TargetOptions
from mirtool.syntax import load


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_llc(parser, "also have this llc read the original and the print")
    options.add_jobs(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    llc = Llc.find(args.llc) if args.llc else None
    work = partial(_check, options.target_options(args, llc), llc)
    status, counts = 0, Counter[str]()
    for path, result in for_each_file(work, find_files(args.paths), args.jobs):
        if isinstance(result, MirtoolError):
            print_error(result)
            status = max(status, result.exit_status)
            counts["unreadable"] += 1
            continue
        functions, trip = result
        write_output(_report(path, trip))
        status = max(status, not trip.ok)
        counts.update(files=1, functions=functions, unstable=len(trip.mismatches))
    write_output(_summary(counts))
    return int(status)


def _check(target: TargetOptions, llc: Llc | None, path: str) -> tuple[int, RoundTrip]:
    module = load(path)
    return len(module.functions), check_module(module, target, llc)


def _report(path: str, trip: RoundTrip) -> str:
    show = partial(render, path, color=has_color(sys.stdout))
    parts = [
        show(Diagnostic(Severity.ERROR, f"roundtrip-{each.check}", each.message, each.line))
        + each.diff
        for each in trip.mismatches
    ]
    notes = list(trip.notes)
    if any(each.severity is Severity.ERROR for each in trip.diagnostics):
        notes.append("the file has errors, which 'mirtool check' lists")
    return "".join(parts + [show(Diagnostic(Severity.NOTE, "roundtrip", note)) for note in notes])


def _summary(counts: Counter[str]) -> str:
    text = f"{_counted(counts['functions'], 'function')} in {_counted(counts['files'], 'file')}: "
    text += f"{counts['unstable']} not stable" if counts["unstable"] else "all stable"
    if counts["unreadable"]:
        text += f"; {_counted(counts['unreadable'], 'file')} could not be read"
    return f"{text}\n"


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
