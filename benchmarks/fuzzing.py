"""Measure the generator and a campaign against llc, for four targets.

acceptance: how many generated files llc accepts, each in a call of its own, and their opcodes.
speed: how many functions a second a campaign puts to the oracles 2 and 3.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import mirtool
from mirtool.llvm import Llc, run_process
from mirtool.target import OpcodeFlag, load_tables

TARGETS = ("aarch64", "x86_64", "riscv64", "amdgcn")


def fuzz(*arguments: object) -> str:
    command = [sys.executable, "-m", "mirtool", "fuzz", *map(str, arguments)]
    ended = run_process(command, timeout=3600)
    if ended.status not in (0, 1):
        sys.exit(ended.stderr)
    return ended.stdout


def acceptance(llc: Llc, args: argparse.Namespace) -> Iterator[str]:
    common = load_tables(llc.version).generic_opcodes
    generic = {name for name, opcode in common.items() if opcode.flags & OpcodeFlag.PRE_ISEL}
    yield "| Target | llc accepts | The target's opcodes | Generic opcodes |\n|---|---|---|---|"
    for target in TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            options = "--mtriple", target, "--llvm", llc.version, "--seed", args.seed
            fuzz("generate", *options, "--count", args.count or 1000, "-o", folder)
            texts = [path.read_text() for path in Path(folder).iterdir()]
        accepted = [text for text in texts if llc.reprint(text, f"-mtriple={target}").ok]
        functions = (mirtool.loads(text).functions[0] for text in accepted)
        used = {each.opcode for function in functions for each in function.instructions()}
        yield (
            f"| {target} | {len(accepted):,} of {len(texts):,} | {len(used - set(common)):,} "
            f"| {len(used & generic)} of {len(generic)} |"
        )


def speed(llc: Llc, args: argparse.Namespace) -> Iterator[str]:
    """Start-up counts, and so does reducing the findings, since their folder starts empty."""
    yield "| Target | Functions a second | Processor time each | Signatures |\n|---|---|---|---|"
    count = args.count or 10_000
    for target in TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            options = "--mtriple", target, "--llc", llc.path, "--seed", args.seed, "-j", args.j
            start, used = time.monotonic(), sum(os.times()[:4])
            report = fuzz("run", *options, "--oracles", "2,3", "--count", count, "-o", folder)
            seconds, used = time.monotonic() - start, sum(os.times()[:4]) - used
        figures = dict(re.findall(r"(?m)^(cases|findings): (\d+)", report))
        cases = int(figures["cases"])
        yield (
            f"| {target} | {cases / seconds:.0f} | {1000 * used / cases:.1f} ms "
            f"| {figures['findings']} |"
        )


def main() -> None:
    figures = {"acceptance": acceptance, "speed": speed}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figure", choices=figures)
    parser.add_argument("--llc", metavar="PATH", help="(default: the newest on PATH)")
    parser.add_argument("--count", type=int, help="for each target (default: 1000, or 10000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-j", type=int, default=2, help="the campaign's jobs (default: 2)")
    args = parser.parse_args()
    for row in figures[args.figure](Llc.find(args.llc), args):
        print(row, flush=True)


if __name__ == "__main__":
    main()
