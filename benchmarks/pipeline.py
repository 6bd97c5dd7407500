"""Time `mirtool run` on a file of LLVM IR against `llc -verify-machineinstrs`.

The figures are processor time, with that of child processes. The floor is what llc alone takes to
print the module after each pass that changes it.

example:
  clang-23 -O2 -S -emit-llvm lgc.c && python benchmarks/pipeline.py lgc.ll
"""

import argparse
import json
import os
import sys
import time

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

    peer = sorted(compile_with("-verify-machineinstrs") for _ in range(5))[2]
    command = [sys.executable, "-m", "mirtool", "run", args.file, "--llc", llc.path]
    ours, wall, done = timed(lambda: run_process([*command, "--format=json"], timeout=3600))
    changing = [
        stage["name"]
        for stage in json.loads(done.stdout)["stages"][1:-1]
        if any(each["outcome"] == "changed" for each in stage["functions"].values())
    ]
    floor = compile_with("-print-changed")
    floor += sum(compile_with(f"-stop-after={name}") for name in changing)
    print(f"llc -verify-machineinstrs: {peer:.2f} s")
    print(f"mirtool run: {ours:.1f} s, {ours / peer:.0f} times; {wall:.1f} s of wall time")
    print(f"floor, with {len(changing)} passes: {floor:.1f} s, {floor / peer:.0f} times")


if __name__ == "__main__":
    main()
