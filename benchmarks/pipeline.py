"""Time `mirtool run` on a file of LLVM IR against `llc -verify-machineinstrs`.

Processor time includes that of child processes. `run` is timed on one core, as llc runs, and on
all. The floor is what llc alone takes: one verifying call, one that logs the changes, and one to
print the module after each pass that changes it.

example:
  clang-23 -O2 -S -emit-llvm lgc.c && python benchmarks/pipeline.py lgc.ll
"""

import argparse
import json
import os
import sys
import time
from statistics import mean

from mirtool.files import read_text
from mirtool.llvm import Llc, run_process


def timed(work):
    """Processor seconds, wall seconds, and the result."""
    processor, wall = sum(os.times()[2:4]), time.monotonic()
    result = work()
    return sum(os.times()[2:4]) - processor, time.monotonic() - wall, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--llc")
    args = parser.parse_args()
    llc, text = Llc.find(args.llc), read_text(args.file)

    def compile_with(*flags):
        return timed(lambda: llc.run(text, *flags, language="ir"))[0]

    def run(jobs):
        command = [sys.executable, "-m", "mirtool", "run", args.file, "--llc", llc.path]
        return timed(lambda: run_process([*command, f"-j{jobs}", "--format=json"], timeout=3600))

    def beside_peer(work):
        """The peer's processor seconds, from before and after the work, and the work's result."""
        before = [compile_with("-verify-machineinstrs") for _ in range(3)]
        result = work()
        return mean(before + [compile_with("-verify-machineinstrs") for _ in range(3)]), result

    for jobs in dict.fromkeys((1, os.cpu_count())):
        peer, (ours, wall, done) = beside_peer(lambda jobs=jobs: run(jobs))
        print(
            f"mirtool run -j {jobs}: {ours:.1f} s, {ours / peer:.0f} times llc's {peer:.2f} s; "
            f"{wall:.1f} s of wall time"
        )
    changing = [
        stage["name"]
        for stage in json.loads(done.stdout)["stages"][1:-1]
        if any(each["outcome"] == "changed" for each in stage["functions"].values())
    ]
    logging = "-print-changed", f"-filter-passes={','.join(passes_of(done))}"
    calls = [("-verify-machineinstrs",), logging, *((f"-stop-after={name}",) for name in changing)]
    peer, floor = beside_peer(lambda: sum(compile_with(*flags) for flags in calls))
    print(f"floor, with {len(changing)} passes: {floor:.1f} s, {floor / peer:.0f} times")


def passes_of(done):
    return [stage["name"].partition(",")[0] for stage in json.loads(done.stdout)["stages"]]


if __name__ == "__main__":
    main()
