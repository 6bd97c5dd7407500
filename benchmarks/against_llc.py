"""Measure `mirtool check` beside `llc -run-pass=none`, on inputs that this script makes.

The figures are processor time, the least of several runs, and peak memory. It needs llc and, for
the large module, llvm-stress and llvm-link of the same version.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mirtool
from mirtool.llvm import Llc, find_tool, run_process
from mirtool.selection import select_target

RUN_LINE = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o -\n"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def large_function(instructions: int) -> str:
    """Blocks of ten instructions in overlapping loops, with values that live across many."""
    blocks = instructions // 10
    lines = ["---", "name: f", "tracksRegLiveness: true", "body: |"]
    lines += ["  bb.0:", "    liveins: $w0", "    %0:gpr32 = COPY $w0"]
    for block in range(1, blocks + 1):
        lines.append(f"  bb.{block}:")
        for value in range(9 * block - 8, 9 * block + 1):
            lines.append(f"    %{value}:gpr32 = ADDWrr %{value - 1}, %{value // 2}")
        lines.append(f"    CBZW %{9 * block}, %bb.{max(1, block - 3)}")
    lines += [
        f"  bb.{blocks + 1}:",
        f"    $w0 = COPY %{9 * blocks}",
        "    RET_ReallyLR implicit $w0",
    ]
    return RUN_LINE + "\n".join([*lines, "...\n"])


def large_module(llc: Llc, folder: Path) -> str:
    """Twenty random functions just after instruction selection, with their IR."""
    stress, link = (find_tool(name, llc.version) for name in ("llvm-stress", "llvm-link"))
    parts = [str(folder / f"{seed}.ll") for seed in range(1, 21)]
    for seed, part in enumerate(parts, 1):
        run_process([str(stress), "-size=1500", f"-seed={seed}", "-o", part])
    ir = run_process([str(link), "-S", *parts]).stdout
    flags = "-mtriple=aarch64", "-O0", "-global-isel=0", "-stop-after=finalize-isel"
    return RUN_LINE + llc.run(ir, *flags, language="ir").output


def workloads(llc: Llc, folder: Path, sizes: list[int]) -> Iterator[tuple[str, list[Path]]]:
    texts = {"one small file": large_function(10), "one large module": large_module(llc, folder)}
    texts |= {f"one function of {size:,}": large_function(size) for size in sizes}
    for number, (name, text) in enumerate(texts.items()):
        (folder / f"{number}.mir").write_text(text)
        yield name, [folder / f"{number}.mir"]
    yield "corpus/valid", sorted((Path(__file__).parents[1] / "corpus" / "valid").glob("*.mir"))


def cost(commands: list[list[str]], runs: int) -> Cost:
    """Of running all the commands in turn. A slow workload is run only once."""
    best = Cost(float("inf"), 0)
    for _ in range(runs):
        seconds = megabytes = 0.0
        for command in commands:
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"failed: {' '.join(command)}")
            seconds += usage.ru_utime + usage.ru_stime
            megabytes = max(megabytes, usage.ru_maxrss / 1024)
        best = min(best, Cost(seconds, megabytes))
        if seconds > 20:
            break
    return best


def llc_command(llc: Llc, path: Path) -> list[str]:
    with path.open() as file:
        flags = select_target(mirtool.loads(file.readline())).llc_flags
    return [str(llc.path), *flags, "-emit-call-site-info", "-run-pass=none", str(path), "-o", "-"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llc", metavar="PATH", help="(default: the newest on PATH)")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--sizes",
        type=int,
        nargs="*",
        default=[10_000, 100_000],
        help="of the large function; llc needs a minute and 6 GB for 100000",
    )
    args = parser.parse_args()
    llc = Llc.find(args.llc)
    compileall.compile_dir(mirtool.__path__[0], quiet=1)  # As pip does when it installs.
    check = [sys.executable, "-m", "mirtool", "check", "-j", "1", "--llvm", str(llc.version)]
    print("| Work | llc | mirtool | mirtool / llc |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, paths in workloads(llc, Path(folder), args.sizes):
            theirs = cost([llc_command(llc, path) for path in paths], args.runs)
            ours = cost([[*check, *map(str, paths)]], args.runs)
            cells = [f"{each.seconds:.3f} s, {each.megabytes:.0f} MB" for each in (theirs, ours)]
            print(
                f"| {name} | {' | '.join(cells)} | {ours.seconds / theirs.seconds:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
