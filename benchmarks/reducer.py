"""Reduce three files with `mirtool reduce` and with llvm-reduce, under the same test script.

Needs llc-22 and llvm-reduce-22 on PATH. The status is 1 if llc refuses a result of mirtool's.
llvm-reduce crashes on MIR with more than one job, so the two are compared with one each.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from mirtool.llvm import Llc, find_tool, run_process

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
KEEPS_DIVISION = CORPUS / "workloads/keeps-division"
KEEPS_LOAD = '#!/bin/sh\necho >> "$CALLS"\ngrep -q MOV32rm "$1"\n'


def measure(command: list[str | Path], triple: str, limit: int) -> tuple[list[str], bool]:
    """A reducer's cells of the table, and whether llc accepts its result."""
    with tempfile.TemporaryDirectory() as folder:
        result, calls = Path(folder, "result.mir"), Path(folder, "calls")
        calls.touch()
        env = {"CALLS": str(calls), "TRIPLE": triple, "TMPDIR": folder}
        start = time.monotonic()
        ended = run_process([*command, "-mtriple", triple, "-o", result], timeout=limit, env=env)
        seconds = time.monotonic() - start
        text = result.read_text() if result.exists() else ""
        count = len(calls.read_text())
    accepted = bool(text) and Llc.find("llc-22").reprint(text, f"-mtriple={triple}").ok
    lines = f"{len(text.splitlines())}{'' if accepted else ', invalid'}" if text else "no result"
    end = "" if ended.ok else ", stopped" if ended.timed_out else f", status {ended.status}"
    return [lines, str(count), f"{seconds:.1f} s{end}"], accepted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", default=str(os.cpu_count()), help="for mirtool's second run")
    parser.add_argument("--limit", type=int, default=100, help="seconds for each (default: 100)")
    args = parser.parse_args()
    mirtool = [sys.executable, "-m", "mirtool", "reduce"]
    reducers: dict[str, list[str | Path]] = {
        "llvm-reduce": [find_tool("llvm-reduce", 22)],
        "mirtool -j 1": [*mirtool, "-j", "1"],
        f"mirtool -j {args.j}": [*mirtool, "-j", args.j],
    }
    status = 0
    print("| Input | Reducer | Lines left | Calls | Wall time |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        keeps_load = Path(folder, "keeps-load")
        keeps_load.write_text(KEEPS_LOAD)
        keeps_load.chmod(0o755)
        for file, architecture, test in (
            ("workloads/interp-aarch64.mir", "aarch64", KEEPS_DIVISION),
            ("workloads/interp-x86_64.mir", "x86_64", KEEPS_DIVISION),
            ("field-reports/reduce-keeps-function-state.mir", "x86_64", keeps_load),
        ):
            path = CORPUS / file
            title = f"`{path.name}`, {len(path.read_text().splitlines()):,} lines"
            for name, program in reducers.items():
                command = [*program, path, f"--test={test}"]
                cells, accepted = measure(command, f"{architecture}-linux-gnu", args.limit)
                print(f"| {title} | {name} | {' | '.join(cells)} |", flush=True)
                status |= name != "llvm-reduce" and not accepted
    return status


if __name__ == "__main__":
    raise SystemExit(main())
