"""The processor time of `mirtool check` on one small file, beside that of starting Pydantic.

usage: python benchmarks/start_up.py [RUNS]
"""

import compileall
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

import mirtool

SMALL = """\
# RUN: llc -mtriple=aarch64 -run-pass=none %s -o -
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0
    %0:_(s32) = COPY $w0
    %1:_(s32) = G_ADD %0, %0
    $w0 = COPY %1(s32)
    RET_ReallyLR implicit $w0
...
"""
COMMANDS = {
    "Pydantic and one model": ["-c", "import pydantic\nclass M(pydantic.BaseModel): a: int"],
    "mirtool check": ["-m", "mirtool", "check", "-"],
}


def seconds(arguments: list[str]) -> float:
    """The processor time of one run of Python."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, *arguments], input=SMALL.encode(), capture_output=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    compileall.compile_dir(Path(mirtool.__file__).parent, quiet=1)  # As an installation does.
    runs = int(sys.argv[1]) if sys.argv[1:] else 31
    rounds = [[seconds(arguments) for arguments in COMMANDS.values()] for _ in range(runs)]
    for name, times in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
        print(f"{name:<24}{median(times) * 1000:5.0f} ms")
    print(f"{'ratio':<24}{median(ours / peer for peer, ours in rounds):5.2f}")


if __name__ == "__main__":
    main()
