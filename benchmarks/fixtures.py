"""Make a fixture of each function of packets.c, for three targets and four passes, and run lit.

Each must pass, and must fail with `-run-pass=none` unless it was warned of.
Needs clang, llc, FileCheck and lit of LLVM 22. usage: python benchmarks/fixtures.py
"""

import os
import re
import statistics
import tempfile
from itertools import product
from pathlib import Path

from mirtool.fixture import make_fixture
from mirtool.fixture.judging import NoTestError
from mirtool.llvm import Llc, find_tool, run_process

SOURCE = Path(__file__).parent.parent / "corpus/workloads/packets.c"
TARGETS = ("aarch64", "x86_64", "riscv64")
PASSES = ("machine-sink", "legalizer", "greedy", "prologepilog")
LIT_CONFIG = """import lit.formats
config.name = "fixtures"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mir"]
config.environment["PATH"] = {path!r}
"""


def passing(tests: dict[str, str], tools: Path) -> set[str]:
    """The names of the tests that pass under lit."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{tools}{os.pathsep}{os.defpath}"
        Path(folder, "lit.cfg").write_text(LIT_CONFIG.format(path=path))
        for name, text in tests.items():
            Path(folder, f"{name}.mir").write_text(text)
        report = run_process([tools / "lit", "-j1", "-a", folder], timeout=600).stdout
    return set(re.findall(r"^PASS: fixtures :: (\S+)\.mir", report, re.MULTILINE))


def main() -> int:
    llc = Llc(find_tool("llc", 22))
    tests: dict[str, str] = {}
    warned: set[str] = set()
    seconds = []
    for target in TARGETS:
        flags = [f"--target={target}-linux-gnu", "-g", "-O2", "-S", "-emit-llvm", "-o", "-"]
        ir = run_process([find_tool("clang", llc.version), *flags, SOURCE]).stdout
        for function, name in product(re.findall(r"(?m)^define .*?@(\w+)", ir), PASSES):
            start = sum(os.times()[:4])
            try:
                fixture = make_fixture(ir, [function], name, llc=llc)
            except NoTestError as error:
                print(f"{target}, {name}, {function}: {error}")
                continue
            seconds.append(sum(os.times()[:4]) - start)
            tests[key := f"{target}-{name}-{function}"] = fixture.text
            if any(each.code == "no-change" for each in fixture.diagnostics):
                warned.add(key)

    tools = llc.path.resolve().parent
    passed = passing(tests, tools)
    without = {key: re.sub(r"-run-pass=\S+", "-run-pass=none", text) for key, text in tests.items()}
    vacuous = passing(without, tools)
    lines = tests["aarch64-machine-sink-checksum"].splitlines()
    print(f"{len(passed)} of {len(tests)} pass under lit")
    print(f"{len(vacuous)} pass with -run-pass=none; {len(vacuous - warned)} of those unwarned")
    print(f"{len(warned - vacuous)} warned of needlessly")
    print(f"checksum, aarch64, machine-sink: {sum('; CHECK' not in each for each in lines)} lines")
    print(
        f"processor time each: median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s"
    )
    return 0 if passed == set(tests) and vacuous <= warned else 1


if __name__ == "__main__":
    raise SystemExit(main())
