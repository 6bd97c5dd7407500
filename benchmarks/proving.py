"""Measure `mirtool prove` on what combiners and the legalizer do to a folder of lit tests.

    python -m benchmarks.proving llvm/test/CodeGen --llc llc-21 --edits 1000

It counts the verdicts on the functions that the first pass of a test changes, and times them. With
--edits, it makes that many wrong edits to proved functions and asks the solver alone about each.
"""

import argparse
import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.wrong_edits import wrong_edits
from mirtool import MirtoolError, Module, loads
from mirtool.llvm import Llc
from mirtool.model import Function
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.semantics import Effort, Verdict, prove_function

Change = tuple[Function, Module, Function, Selection]
GENERIC_PASS = re.compile(r"RUN:.*-run-pass[= ]+([\w-]*combiner|legalizer)\s")


def changes(path: Path, llc: Llc) -> Iterator[Change]:
    text = path.read_text(errors="replace")
    if not (found := GENERIC_PASS.search(text)):
        return
    try:
        selection = select_target(loads(text), TargetOptions(llvm=llc.version))
        llc = llc.with_flags((*selection.target_flags, "-global-isel-abort=0"))
        before, after = (loads(llc.run(text, f"-run-pass={p}").output) for p in ("none", found[1]))
    except MirtoolError:
        return
    for old, new in zip(before.functions, after.functions, strict=False):
        if old.body != new.body:
            yield old, after, new, selection


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--llc")
    parser.add_argument("--edits", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=Effort().seconds)
    args = parser.parse_args()
    llc, verdicts, seconds, proved = Llc.find(args.llc), Counter[str](), [], []
    for path in sorted(args.folder.rglob("*.mir")):
        for change in changes(path, llc):
            old, _, new, selection = change
            start = time.process_time()
            proof = prove_function(old, new, selection, effort=Effort(seconds=args.timeout))
            seconds.append(time.process_time() - start)
            verdicts[proof.verdict.value] += 1
            if proof.is_fault:
                print(f"{path}: {proof.name}: {proof.verdict}: {proof.reason}")
            elif proof.verdict is Verdict.PROVED:
                proved.append(change)
    print(dict(verdicts), f"median {1000 * statistics.median(seconds):.0f} ms", flush=True)

    random.Random(0).shuffle(proved)
    edits, solver_alone = Counter[str](), Effort(seconds=args.timeout, samples=0)
    for seed, (old, module, new, selection) in enumerate(proved):
        if edits.total() == args.edits:
            break
        for edited in wrong_edits(old, module, new, selection, seed, 1):
            proof = prove_function(old, edited, selection, effort=solver_alone)
            edits[proof.verdict.value] += 1
            if proof.verdict is Verdict.PROVED:
                print(f"a wrong edit of {proof.name} with seed {seed} was proved")
    print(f"{edits.total()} wrong edits:", dict(edits))
    return int(Verdict.PROVED in edits)


if __name__ == "__main__":
    raise SystemExit(main())
