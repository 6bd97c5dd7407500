"""How quickly the bundled tables load, and how often they agree with LLVM on a random subtarget.

example:
  python benchmarks/target_tables.py llvm-config-21
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.llvm.probe.program import Probe, Question
from mirtool.llvm.tools import resolve_tool
from mirtool.target import Tables, Target, load_tables

TARGETS = ("AArch64", "AMDGPU", "ARM", "Mips", "PowerPC", "RISCV", "SystemZ", "X86")
ENDINGS = ("--", "-linux-gnu", "-apple-macosx", "-pc-windows-msvc", "-none-eabi", "-amd-amdhsa")


def load_time(path: Path, name: str) -> float:
    """Seconds of processor time from a closed file to a first opcode, register and class."""
    start = time.process_time()
    subtarget = Tables(path).target(name).subtarget()
    for table in (subtarget.opcodes, subtarget.registers, subtarget.classes):
        table[next(iter(table))]
    return time.process_time() - start


def questions(target: Target, count: int) -> Iterator[Question]:
    """Any triple and CPU, with up to three features turned on or off."""
    rng = random.Random(1)
    for _ in range(count):
        features = rng.sample(list(target.features), rng.randrange(4))
        yield Question(
            rng.choice(list(target.architectures)) + rng.choice(ENDINGS),
            rng.choice(["", rng.choice(list(target.cpus))]),
            ",".join(rng.choice("++-") + name.lower() for name in features),
        )


def agreement(probe: Probe, target: Target, count: int) -> Counter[str]:
    """Of the subtargets that LLVM accepts, how many agree in each respect."""
    registers, classes = ["noreg", *target.registers], [*target.classes, None]
    operand_classes: dict[int, list[str | None]] = {}
    agreed: Counter[str] = Counter()
    for question, answer in probe.subtargets(questions(target, count)).items():
        ours = target.subtarget(question.triple, question.cpu, question.features)
        if id(ours.opcodes) not in operand_classes:
            operands = (operand for opcode in ours.opcodes.values() for operand in opcode.operands)
            operand_classes[id(ours.opcodes)] = [operand.register_class for operand in operands]
        theirs = [classes[number] for number in probe.lists[answer["lists"]["opcodes"]]]
        agreed["asked"] += 1
        agreed["features"] += ours.features == set(answer["features"])
        agreed["settings"] += all(getattr(ours, k) == v for k, v in answer["values"].items())
        agreed["operands"] += operand_classes[id(ours.opcodes)] == theirs
        agreed["reserved"] += all(
            ours.reserved_in(kind) == {registers[number] for number in probe.lists[key] if number}
            for kind, key in answer["reserved"].items()
        )
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llvm_config")
    parser.add_argument("--count", type=int, default=200, help="subtargets for each target")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        probe = Probe(resolve_tool("llvm-config", args.llvm_config), Path(folder))
        tables = load_tables(probe.version)
        for name in TARGETS:
            seconds = min(load_time(tables.path, name) for _ in range(5))
            agreed = agreement(probe, tables.target(name), args.count)
            counts = "  ".join(f"{respect} {number}" for respect, number in agreed.items())
            print(f"{name:<9} load {seconds * 1000:4.1f} ms  {counts}")


if __name__ == "__main__":
    main()
