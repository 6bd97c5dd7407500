"""Put the selection patterns of a target from 'mirtool target import --tablegen' to work.

examples:
  mirtool patterns list --target toy.target
  mirtool patterns select generic.mir --target toy.target --mcpu t2
  mirtool patterns fixtures --target mips.target --llc llc --test select-patterns.mir
"""

import argparse
import sys

from mirtool.cli import options
from mirtool.cli.output import print_diagnostics, write_output
from mirtool.diagnostics import MirtoolError, Severity
from mirtool.files import write_file
from mirtool.patterns import Outcome, format_fixtures, make_fixtures, select_module, try_fixtures
from mirtool.patterns.library import PatternLibrary, subtarget_of
from mirtool.patterns.reports import list_patterns, report_trials, summarize_fixtures
from mirtool.syntax import dumps, load


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{list,select,fixtures}")

    lister = actions.add_parser("list", help="show each pattern, and who can select with it")
    lister.add_argument("--summary", action="store_true", help="show only the counts")
    lister.set_defaults(action=_list)

    selector = actions.add_parser("select", help="select generic MIR with the patterns")
    selector.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    options.add_output(selector)
    selector.set_defaults(action=_select)

    writer = actions.add_parser("fixtures", help="write one generic function for each pattern")
    options.add_output(writer)
    options.add_llc(writer, "report what this llc's instruction-select makes of each")
    writer.add_argument(
        "--test",
        dest="output_test",
        metavar="FILE",
        help="with --llc: write a lit test of those that it selects",
    )
    options.add_jobs(writer)
    writer.set_defaults(action=_fixtures)

    for action in (lister, writer):
        action.add_argument(
            "--only", default="", metavar="TEXT", help="keep the patterns that hold this text"
        )
    for action in (lister, selector, writer):
        options.add_target_options(action)


def run(args: argparse.Namespace) -> int:
    if not options.target_options(args).target_file:
        raise MirtoolError("give --target with a file from 'mirtool target import --tablegen'")
    status: int = args.action(args)
    return status


def _list(args: argparse.Namespace) -> int:
    library = PatternLibrary.of(subtarget_of(options.target_options(args)).target)
    write_output(list_patterns(library, library.find(args.only), each=not args.summary))
    return 0


def _select(args: argparse.Namespace) -> int:
    module = load(args.file)
    found = select_module(module, options.target_options(args))
    print_diagnostics(args.file, found, module.source.text.split("\n") if module.source else ())
    if any(each.severity is Severity.ERROR for each in found):
        return 1
    write_output(dumps(module), args.output)
    return 0


def _fixtures(args: argparse.Namespace) -> int:
    if args.output_test and not args.llc:
        raise MirtoolError("--test needs --llc, to know what is selected")
    llc = options.find_llc(args) if args.llc else None
    fixtures = make_fixtures(options.target_options(args), args.only)
    sys.stderr.write(summarize_fixtures(fixtures))
    if args.output or not llc:
        write_output(format_fixtures(fixtures), args.output)
    if not llc:
        return 0
    trials = list(try_fixtures(fixtures, llc, args.jobs))
    write_output(report_trials(trials))
    selected = [trial for trial in trials if trial.outcome is not Outcome.FAILS]
    if args.output_test:
        expected = {trial.fixture.name: trial.opcodes for trial in selected}
        write_file(
            args.output_test, format_fixtures([trial.fixture for trial in selected], expected)
        )
    return int(any(t.outcome is Outcome.FAILS and t.fixture.pattern.is_imported for t in trials))
