"""Generate valid MIR, and find where llc crashes, miscompiles, or disagrees with mirtool.

examples:
  mirtool fuzz generate --mtriple aarch64 --count 100 --seed 1 -o generated
  mirtool fuzz run --mtriple riscv64 --time 60 -o findings
  mirtool fuzz run --corpus test/CodeGen --count 10000 --shard 2/8
  mirtool fuzz run --mtriple x86_64 --stage selected --passes machine-cse --time 60
  mirtool fuzz run --mtriple aarch64 --passes aarch64-prelegalizer-combiner,legalizer --time 600
  mirtool fuzz replay findings
"""

import argparse
import re
import shlex
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from tqdm import tqdm

from mirtool.cli import options
from mirtool.cli.inputs import find_files
from mirtool.cli.output import print_error
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text, write_file
from mirtool.fuzz.campaign import Campaign
from mirtool.fuzz.cases import CorpusCases, GeneratedCases, without_target
from mirtool.fuzz.coverage import Coverage
from mirtool.fuzz.faults import OF_PASSES, Oracle
from mirtool.fuzz.findings import FindingRecord, findings_in, load_finding, make_folder
from mirtool.fuzz.oracles import Harness
from mirtool.fuzz.planning import plan_campaign
from mirtool.fuzz.replay import harness_for, reduce_finding, same_fault
from mirtool.fuzz.stages import Stage
from mirtool.selection import TargetOptions
from mirtool.semantics import Verdict
from mirtool.settings import find_settings
from mirtool.workers import parallel_map

_TIMEOUT = 10
_MEMORY_LIMIT = 1024
"""Both are lower than for other commands, since a campaign's functions are small."""


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{generate,run,replay,reduce}")

    maker = actions.add_parser("generate", help="write valid files, each with a RUN line")
    maker.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder")
    maker.add_argument(
        "--count", type=options.positive, default=100, metavar="N", help="files (default: 100)"
    )
    _add_generation(maker)
    maker.set_defaults(action=_generate)

    runner = actions.add_parser("run", help="run a campaign, and keep what it finds")
    runner.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("findings"),
        metavar="DIR",
        help="the folder of findings (default: findings)",
    )
    runner.add_argument("--time", type=options.positive, metavar="SECONDS", help="stop after this")
    runner.add_argument(
        "--count", type=options.positive, metavar="N", help="stop after N cases in all shards"
    )
    runner.add_argument(
        "--shard", type=_shard, default=(1, 1), metavar="K/N", help="take the Kth of every N cases"
    )
    runner.add_argument(
        "--corpus", action="append", metavar="PATH", help="mutate these files, and generate none"
    )
    runner.add_argument(
        "--mutants",
        type=_percentage,
        default=10,
        metavar="PERCENT",
        help="how many generated functions get an edit (default: 10)",
    )
    runner.add_argument(
        "--oracles",
        type=_oracles,
        metavar="NAME,...",
        help=f"any of {', '.join(Oracle)}, or their numbers from 1 "
        "(default: 1,2,3, or with --passes 2,4,5)",
    )
    runner.add_argument(
        "--passes",
        type=lambda text: tuple(text.split(",")),
        default=(),
        metavar="PASS,...",
        help="llc's passes, for the oracles 'passes' and 'meaning'",
    )
    runner.add_argument(
        "--solver-time",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="the solver's time for each function that tests find alike (default: 0, only test)",
    )
    options.add_jobs(runner)
    _add_llc(runner)
    _add_generation(runner)
    runner.set_defaults(action=_run)

    for name, action, summary in (
        ("replay", _replay, "say which findings still show their fault"),
        ("reduce", _reduce, "shrink the findings that a campaign had no time for"),
    ):
        again = actions.add_parser(name, help=summary)
        again.add_argument(
            "paths", nargs="+", metavar="PATH", help="a finding, or a folder of them"
        )
        again.add_argument("--target", metavar="FILE", help="tables from 'mirtool init'")
        _add_llc(again)
        again.set_defaults(action=action)
    options.add_jobs(again)


def _add_llc(parser: argparse.ArgumentParser) -> None:
    options.add_llc(parser)
    options.add_llc_limits(parser)
    parser.set_defaults(timeout=_TIMEOUT, memory_limit=_MEMORY_LIMIT)


def _add_generation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
    parser.add_argument(
        "--stage",
        action="append",
        default=[],
        metavar="STAGE",
        help=f"one of {', '.join(Stage)}; can be repeated (default: all)",
    )
    options.add_target_options(parser)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise argparse.ArgumentTypeError(f"'{text}' is not K/N, with K from 1 to N")
    return int(match[1]), int(match[2])


def _percentage(text: str) -> int:
    if text not in map(str, range(101)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to 100")
    return int(text)


def _oracles(text: str) -> frozenset[Oracle]:
    known = {name: each for number, each in enumerate(Oracle, 1) for name in (each, str(number))}
    for name in text.split(","):
        if name not in known:
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(Oracle)}")
    return frozenset(known[name] for name in text.split(","))


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status


def _generate(args: argparse.Namespace) -> int:
    cases = GeneratedCases(options.target_options(args), args.seed, tuple(args.stage))
    for number in tqdm(range(args.count), unit=" files", leave=False, disable=None):
        text = cases.case(number).text
        make_folder(args.output)
        write_file(args.output / f"seed{args.seed}-{number:05}.mir", text)
    return 0


def _campaign(args: argparse.Namespace) -> Campaign:
    if not (args.time or args.count):
        raise MirtoolError("say when to stop, with --time or --count")
    if args.corpus and args.stage:
        raise MirtoolError("--stage is for generated functions, and so not for --corpus")
    for oracle in sorted(OF_PASSES.intersection(args.oracles or ())) if not args.passes else ():
        raise MirtoolError(f"the oracle '{oracle}' needs --passes")
    needs_llc = args.passes or args.oracles != {Oracle.ROUNDTRIP}
    llc = options.find_llc(args) if needs_llc else None
    target = options.target_options(args, llc)
    cases: CorpusCases | GeneratedCases
    if args.corpus:
        cases = CorpusCases(target, args.seed, find_files(args.corpus))
    else:
        cases = GeneratedCases(target, args.seed, tuple(args.stage), args.mutants)
    oracles, cases, note = plan_campaign(args.oracles, args.passes, cases)
    if note:
        print(f"note: {note}", file=sys.stderr)
    harness = Harness(oracles, without_target(target), llc, args.passes, args.solver_time)
    return Campaign(cases, harness, args.output, args.count, args.time, args.shard)


def _run(args: argparse.Namespace) -> int:
    campaign, total, start = _campaign(args), Coverage(), time.monotonic()
    earlier = set(findings_in(args.output))
    try:
        with (
            tqdm(total=campaign.size, unit=" cases", leave=False, disable=None) as bar,
            closing(campaign.run(args.jobs)) as batches,
        ):
            for coverage in batches:
                for signature in coverage.signatures.keys() - total.signatures.keys():
                    bar.write(f"found {signature}", sys.stderr)
                total.update(coverage)
                bar.update(coverage.cases)
    except KeyboardInterrupt:
        _report(total, time.monotonic() - start, args.output, earlier)
        raise
    _report(total, time.monotonic() - start, args.output, earlier)
    if not (total.cases or total.signatures):
        reason = "no file of the corpus could be used" if total.skipped else "time ran out first"
        raise MirtoolError(f"no case was judged: {reason}")
    return 1 if total.signatures else 0


def _report(total: Coverage, seconds: float, folder: Path, earlier: set[Path]) -> None:
    """A batch that was interrupted has stored its findings, though it has not counted them."""
    new = [load_finding(path) for path in findings_in(folder) if path not in earlier]
    total.signatures |= Counter({f"{each.oracle}: {each.signature}": 1 for each in new})
    print("\n".join(total.lines()))
    print(f"time: {seconds:.1f} s ({total.cases / seconds:.0f} cases a second)")
    print(f"findings: {len(total.signatures)}" + (f", in {folder}" if total.signatures else ""))
    # A stale poison flag is common and seldom does harm, so it comes after the other faults.
    listed = sorted(total.signatures.most_common(), key=lambda each: Verdict.MORE_POISON in each[0])
    for signature, count in listed:
        print(f"{count:>7}  {signature}")
    if left := sum(not each.is_reduced for each in new):
        print(f"{left} not yet reduced: run 'mirtool fuzz reduce {shlex.quote(str(folder))}'")


def _findings(args: argparse.Namespace) -> Iterator[tuple[Path, FindingRecord, Harness] | None]:
    """Each finding that the paths name, with its harness; None after an error about one."""
    find_llc = cache(lambda: options.find_llc(args))
    for path in map(Path, find_files(args.paths)):
        try:
            finding = load_finding(path)
        except MirtoolError as error:
            print_error(error)
            yield None
            continue
        llc = None if finding.oracle is Oracle.ROUNDTRIP else find_llc()
        llvm = llc.version if llc else finding.llc_version
        target = TargetOptions(llvm=llvm, target_file=args.target or find_settings().target)
        harness = Harness(frozenset(), target, llc, solver_seconds=finding.solver_seconds)
        yield path.with_suffix(".mir"), finding, harness_for(finding, harness)


def _replay(args: argparse.Namespace) -> int:
    status = 0
    for each in _findings(args):
        if each is None:
            status = 2
            continue
        path, finding, harness = each
        try:
            fault = same_fault(finding, read_text(path), harness)
        except MirtoolError as error:  # This llc may lack one of the finding's passes.
            print_error(error)
            status = 2
            continue
        reason = next(iter(harness.skipped), "")
        state = "still there" if fault else f"not judged, since {reason}" if reason else "gone"
        print(f"{path}: {state}: {finding.signature}")
        if fault:
            print(textwrap.indent(fault.detail.rstrip(), "  "))
            status = max(status, 1)
    return status


def _reduce(args: argparse.Namespace) -> int:
    found = list(_findings(args))
    harnesses = {each[0]: each[2] for each in found if each and not each[1].is_reduced}
    results = parallel_map(lambda path: reduce_finding(path, harnesses[path]), harnesses, args.jobs)
    for path, _ in zip(harnesses, results, strict=True):
        print(f"{path}: {len(read_text(path).splitlines())} lines")
    return 2 if None in found else 0
