"""Generate valid MIR, and hold mirtool and llc against each other on it.

examples:
  mirtool fuzz generate --mtriple aarch64 --count 100 --seed 1 -o generated
  mirtool fuzz run --mtriple riscv64 --time 60 -o findings
  mirtool fuzz run --corpus test/CodeGen --count 10000 --shard 2/8
  mirtool fuzz run --mtriple x86_64 --stage selected --passes machine-cse --time 60
  mirtool fuzz replay findings
"""

import argparse
import re
import signal
import sys
import textwrap
import time
from pathlib import Path

from tqdm import tqdm

from mirtool.cli import options
from mirtool.cli.inputs import find_files
from mirtool.cli.output import print_error
from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.fuzz.campaign import Campaign, replay
from mirtool.fuzz.cases import CorpusCases, GeneratedCases, without_target
from mirtool.fuzz.coverage import Coverage
from mirtool.fuzz.findings import load_finding, make_folder
from mirtool.fuzz.oracles import Judge, Oracle
from mirtool.fuzz.stages import Stage
from mirtool.llvm import Llc
from mirtool.selection import TargetOptions


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{generate,run,replay}")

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
        help=f"any of {', '.join(Oracle)}, or their numbers from 1 (default: all)",
    )
    runner.add_argument(
        "--passes",
        type=lambda text: tuple(text.split(",")),
        default=(),
        metavar="PASS,...",
        help="llc's passes, for the last oracle",
    )
    options.add_jobs(runner)
    _add_llc(runner)
    _add_generation(runner)
    runner.set_defaults(action=_run)

    player = actions.add_parser("replay", help="say which findings still show their fault")
    player.add_argument("paths", nargs="+", metavar="PATH", help="a finding, or a folder of them")
    player.add_argument("--target", metavar="FILE", help="tables from 'mirtool target import'")
    _add_llc(player)
    player.set_defaults(action=_replay)


def _add_llc(parser: argparse.ArgumentParser) -> None:
    options.add_llc(parser)
    parser.add_argument(
        "--timeout",
        type=options.positive,
        default=10,
        metavar="SECONDS",
        help="after which llc counts as hanging (default: 10)",
    )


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
    oracles = args.oracles or frozenset(Oracle) - {Oracle.PASSES}
    if Oracle.PASSES in oracles and not args.passes:
        raise MirtoolError("the oracle 'passes' needs --passes")
    oracles |= {Oracle.PASSES} if args.passes else set()
    llc = None if oracles == {Oracle.ROUNDTRIP} else Llc.find(args.llc, timeout=args.timeout)
    target = options.target_options(args, llc)
    cases: CorpusCases | GeneratedCases
    if args.corpus:
        cases = CorpusCases(target, args.seed, find_files(args.corpus))
    else:
        cases = GeneratedCases(target, args.seed, tuple(args.stage), args.mutants)
    judge = Judge(oracles, without_target(target), llc, args.passes)
    return Campaign(cases, judge, args.output, args.count, args.time, args.shard)


def _run(args: argparse.Namespace) -> int:
    campaign, total, start = _campaign(args), Coverage(), time.monotonic()
    # A cluster ends a job with SIGTERM, which is to leave no llc behind either.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tqdm(total=campaign.size, unit=" cases", leave=False, disable=None) as bar:
            for coverage in campaign.run(args.jobs):
                for signature in coverage.signatures.keys() - total.signatures.keys():
                    bar.write(f"found {signature}", sys.stderr)
                total.update(coverage)
                bar.update(coverage.cases)
    except KeyboardInterrupt:
        _report(total, time.monotonic() - start, args.output)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)
    _report(total, time.monotonic() - start, args.output)
    if total.skipped and not total.cases:
        raise MirtoolError("no file of the corpus could be used")
    return 1 if total.signatures else 0


def _report(total: Coverage, seconds: float, folder: Path) -> None:
    print("\n".join(total.lines()))
    print(f"time: {seconds:.1f} s ({total.cases / seconds:.0f} cases a second)")
    print(f"findings: {len(total.signatures)}" + (f", in {folder}" if total.signatures else ""))
    for signature, count in total.signatures.most_common():
        print(f"{count:>7}  {signature}")


def _replay(args: argparse.Namespace) -> int:
    status = 0
    for path in map(Path, find_files(args.paths)):
        try:
            finding = load_finding(path)
            needs_llc = finding.oracle is not Oracle.ROUNDTRIP
            llc = Llc.find(args.llc, timeout=args.timeout) if needs_llc else None
            llvm = llc.version if llc else finding.llc_version
            fault = replay(path, TargetOptions(llvm=llvm, target_file=args.target), llc)
        except MirtoolError as error:
            print_error(error)
            status = 2
            continue
        print(f"{path}: {'still there' if fault else 'gone'}: {finding.signature}")
        if fault:
            print(textwrap.indent(fault.detail.rstrip(), "  "))
            status = max(status, 1)
    return status
