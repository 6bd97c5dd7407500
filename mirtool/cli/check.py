"""Report every fault in MIR files, as llc would judge them, with no need of LLVM.

A file is checked under its first llc RUN line, and under each other that is meant to succeed.
The status is 1 if there is an error, or under --strict a warning. A comment such as
'; mirtool: ignore[killed-live-in]' silences one warning on its line.

examples:
  mirtool check a.mir
  mirtool check --lit llvm/test/CodeGen/RISCV
  mirtool check --llvm 19 --mtriple riscv64 --format json a.mir
"""

import argparse
import sys
from collections.abc import Iterator

from mirtool.checking import Checker, Report
from mirtool.cli import options
from mirtool.cli.formats import FORMATS
from mirtool.cli.inputs import find_files, for_each_batch, for_each_file
from mirtool.cli.output import has_color, write_output
from mirtool.diagnostics import MirtoolError, Severity
from mirtool.settings import find_settings


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_paths(parser)
    options.add_output(parser)
    parser.add_argument("--format", choices=FORMATS, default="text", help="(default: text)")
    parser.add_argument(
        "--lit",
        action=argparse.BooleanOptionalAction,
        help="take files as lit tests: expected faults do not count, and CHECK lines are linted",
    )
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--fix", action="store_true", help="make the safe repairs, in place")
    for name, text in (("select", "report only these codes"), ("ignore", "leave out these codes")):
        parser.add_argument(
            f"--{name}", action="extend", type=_codes, default=[], metavar="CODE,...", help=text
        )
    options.add_rule_plugins(parser)
    options.add_llc(parser, "ask this llc as well")
    options.add_jobs(parser)
    options.add_target_options(parser)


def _codes(text: str) -> list[str]:
    return [code.strip() for code in text.split(",")]


def run(args: argparse.Namespace) -> int:
    files = find_files(args.paths)
    checker = _checker(args, jobs_per_file=max(1, args.jobs // len(files) if files else 1))
    if args.fix and "-" in files:
        raise MirtoolError("--fix rewrites files, so it cannot take standard input")
    if args.fix or checker.llc:
        results = for_each_file(
            checker.fix_file if args.fix else checker.check_file, files, args.jobs
        )
    else:
        results = for_each_batch(checker.check_files, files, args.jobs)
    reports: list[Report] = []

    def check_all() -> Iterator[Report]:
        for _, report in results:
            if isinstance(report, MirtoolError):
                raise report
            reports.append(report)
            yield report

    pieces = FORMATS[args.format](check_all(), not args.output and has_color(sys.stdout))
    for piece in ["".join(pieces)] if args.output else pieces:
        write_output(piece, args.output)
    errors, warnings = (
        sum(each.count(severity) for each in reports)
        for severity in (Severity.ERROR, Severity.WARNING)
    )
    if args.format == "text":
        sys.stdout.flush()
        print(_summary(reports, errors, warnings, args.fix), file=sys.stderr)
    if any(each.code == "unreadable" for report in reports for each in report.diagnostics):
        return 2
    return int(errors > 0 or (args.strict and warnings > 0))


def _summary(reports: list[Report], errors: int, warnings: int, has_fixed: bool) -> str:
    counts = ((len(reports), "file"), (errors, "error"), (warnings, "warning"))
    summary = ", ".join(f"{count} {word}{'s' * (count != 1)}" for count, word in counts)
    if expected := sum(report.expects_failure for report in reports):
        summary += f"; {expected} expected to fail"
    return f"{summary}; {sum(report.fixed for report in reports)} fixed" if has_fixed else summary


def _checker(args: argparse.Namespace, jobs_per_file: int) -> Checker:
    llc = options.find_llc(args) if args.llc else None
    settings = find_settings()
    checker = Checker(
        options=options.target_options(args, llc),
        select=frozenset(args.select),
        ignore=frozenset((*args.ignore, *settings.ignore)),
        plugins=tuple(args.plugin),
        llc=llc,
        lit=settings.lit if args.lit is None else args.lit,
        jobs=jobs_per_file,
    )
    checker.validate()
    return checker
