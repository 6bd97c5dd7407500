"""Measure the generator and campaigns against llc.

acceptance: how many generated functions llc accepts, and their opcodes.
speed: what a case costs under the oracles `verdict` and `reprint`.
passes: what it costs with a combiner and the legalizer as `--passes`, under the default oracles.
meaning: what a computation costs under the oracle `meaning`.

A campaign runs on all cores, as it does by default. Each runs twice: the first run also reduces its
findings, and the second knows them already. Processor times include llc's, and start-up.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator

import mirtool
from mirtool.fuzz.batch import run_together
from mirtool.fuzz.cases import Case, GeneratedCases
from mirtool.llvm import Llc, run_process
from mirtool.target import OpcodeFlag, load_tables

TARGETS = ("aarch64", "x86_64", "riscv64", "amdgcn")
PASSES = {
    "riscv64": "--mattr=+m --passes riscv-prelegalizer-combiner,legalizer",
    "aarch64": "--passes aarch64-prelegalizer-combiner,legalizer",
}
CAMPAIGNS = {
    "speed": dict.fromkeys(TARGETS, "--oracles verdict,reprint"),
    "passes": {target: f"--stage generic {options}" for target, options in PASSES.items()},
    "meaning": {target: f"--oracles meaning {options}" for target, options in PASSES.items()},
}


def acceptance(llc: Llc, args: argparse.Namespace) -> Iterator[str]:
    common = load_tables(llc.version).generic_opcodes
    generic = {name for name, opcode in common.items() if opcode.flags & OpcodeFlag.PRE_ISEL}
    yield "| Target | llc accepts | The target's opcodes | Generic opcodes |\n|---|---|---|---|"
    for target in TARGETS:
        made = GeneratedCases(mirtool.TargetOptions(mtriple=target, llvm=llc.version), args.seed)
        cases = [made.case(number) for number in range(args.count)]
        answers = (
            answer
            for start in range(0, args.count, made.batch_size)
            for answer in run_together(
                llc, cases[start : start + made.batch_size], f"-mtriple={target}", "-run-pass=none"
            )
        )
        accepted = [case.text for case, answer in answers if isinstance(answer, Case)]
        functions = (mirtool.loads(text).functions[0] for text in accepted)
        used = {each.opcode for function in functions for each in function.instructions()}
        yield (
            f"| {target} | {len(accepted):,} of {args.count:,} | {len(used - set(common)):,} "
            f"| {len(used & generic)} of {len(generic)} |"
        )


def campaign(*arguments: object) -> tuple[str, float, float]:
    """The report of a campaign, its processor time and its wall time."""
    command = [sys.executable, "-m", "mirtool", "fuzz", "run", *map(str, arguments)]
    before, start = sum(os.times()[:4]), time.monotonic()
    ended = run_process(command, timeout=36000)
    if ended.status not in (0, 1):
        sys.exit(ended.stderr)
    return ended.stdout, sum(os.times()[:4]) - before, time.monotonic() - start


def speed(llc: Llc, args: argparse.Namespace) -> Iterator[str]:
    yield f"Cases a second of wall time on {os.cpu_count()} cores (and of processor time):\n"
    yield "| Target | With reduction | Without | Faults | Signatures |\n|---|---|---|---|---|"
    for target, options in CAMPAIGNS[args.figure].items():
        with tempfile.TemporaryDirectory() as folder:
            words = "--mtriple", target, "--llc", llc.path, "--seed", args.seed, *options.split()
            runs = [campaign(*words, "--count", args.count, "-o", folder) for _ in range(2)]
        rates = (f"{args.count / wall:.0f} ({args.count / used:.0f})" for _, used, wall in runs)
        faults = list(map(int, re.findall(r"(?m)^ +(\d+)  ", runs[1][0])))
        yield f"| {target} | {' | '.join(rates)} | {sum(faults)} | {len(faults)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figure", choices=("acceptance", *CAMPAIGNS))
    parser.add_argument("--llc", metavar="PATH", help="(default: the newest on PATH)")
    parser.add_argument("--count", type=int, default=1000, help="for each target (default: 1000)")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    measure = acceptance if args.figure == "acceptance" else speed
    for row in measure(Llc.find(args.llc), args):
        print(row, flush=True)


if __name__ == "__main__":
    main()
