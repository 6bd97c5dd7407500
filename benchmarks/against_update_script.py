"""Update a sample of lit tests, and count those in which LLVM's own script then changes nothing.

The tests are copied first, without their notes. LLVM's script gives RUN lines to a shell, so use
only tests that you trust.
usage: python benchmarks/against_update_script.py SCRIPT LLC FOLDER [EVERY]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from mirtool import MirtoolError
from mirtool.llvm import Llc, run_process
from mirtool.update_checks import is_generated, update_checks

LARGEST = 40_000
"""In bytes. The script is slow on larger tests."""


def outcome(test: Path, script: Path, llc: Llc) -> str:
    text = test.read_text()
    if is_generated(text):
        text = text.partition("\n")[2]
    try:
        ours = update_checks(text, llc, path=test, force=True).text
    except MirtoolError:
        return "not updated"
    if ours == text:
        return "not updated"
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, test.name)).write_text(ours)
        done = run_process(
            [sys.executable, "-B", script, "--llc-binary", llc.path, copy], cwd=folder
        )
        if not done.ok:
            return "the script fails"
        return "the same" if copy.read_text() == ours else "changed by the script"


def main(script: str, llc: str, folder: str, every: str = "14") -> None:
    tests = [each for each in sorted(Path(folder).rglob("*.mir")) if each.stat().st_size < LARGEST]
    counts: Counter[str] = Counter()
    for test in tests[:: int(every)]:
        counts[result := outcome(test, Path(script).absolute(), Llc.find(llc))] += 1
        if "script" in result:
            print(f"{test}: {result}")
    print(", ".join(f"{count} {result}" for result, count in counts.most_common()))


if __name__ == "__main__":
    main(*sys.argv[1:])
