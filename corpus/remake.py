"""Remake corpus/valid/ from corpus/sources/. Needs clang 22 and llc 22 on PATH."""

import re
from collections.abc import Iterator
from pathlib import Path

from mirtool.llvm import Llc, find_tool, run_process

CORPUS = Path(__file__).parent
VERSION = 22

TARGETS = {
    "aarch64": ["-mtriple=aarch64-unknown-linux-gnu"],
    "amdgpu": ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"],
    "arm": ["-mtriple=thumbv7-unknown-linux-gnueabihf"],
    "hexagon": ["-mtriple=hexagon-unknown-elf"],
    "mips": ["-mtriple=mipsel-unknown-linux-gnu"],
    "powerpc": ["-mtriple=powerpc64le-unknown-linux-gnu"],
    "riscv64": ["-mtriple=riscv64-unknown-linux-gnu"],
    "systemz": ["-mtriple=s390x-unknown-linux-gnu"],
    "x86_64": ["-mtriple=x86_64-unknown-linux-gnu"],
}

STAGES = {
    "irtranslator": ["-global-isel", "-stop-after=irtranslator"],
    "legalizer": ["-global-isel", "-stop-after=legalizer"],
    "regbankselect": ["-global-isel", "-stop-after=regbankselect"],
    "instruction-select": ["-global-isel", "-stop-after=instruction-select"],
    "failed-isel": ["-global-isel", "-global-isel-abort=0", "-stop-after=instruction-select"],
    "finalize-isel": ["-stop-after=finalize-isel"],
    "two-address": ["-stop-after=twoaddressinstruction"],
    "regalloc": ["-stop-after=virtregrewriter"],
    "prologepilog": ["-stop-after=prologepilog"],
    "emission": ["-stop-after=machine-sanmd"],
}
EVERY_STAGE = [stage for stage in STAGES if stage != "failed-isel"]

# A source, the targets and the stages. "-g" after a C file's name adds debug information.
RECIPES = [
    ("loop.c", ["aarch64", "riscv64", "x86_64"], EVERY_STAGE),
    ("loop.c", ["arm", "hexagon", "mips", "systemz"], ["finalize-isel", "emission"]),
    ("vectors.c", ["powerpc"], ["emission"]),
    ("loop.c -g", ["aarch64"], ["irtranslator", "emission"]),
    ("loop.c -g", ["x86_64"], ["finalize-isel", "emission"]),
    ("frames.c", ["aarch64"], ["irtranslator"]),
    ("frames.c", ["aarch64", "arm", "x86_64"], ["finalize-isel", "emission"]),
    ("frames.c", ["riscv64"], ["emission"]),  # LLVM 23 wants another class for its indirect jump.
    ("vectors.c", ["aarch64"], ["irtranslator", "regbankselect", "finalize-isel"]),
    ("vectors.c", ["x86_64"], ["two-address"]),
    ("unwind.ll", ["aarch64", "x86_64"], ["irtranslator", "prologepilog"]),
    ("kernel.ll", ["amdgpu"], EVERY_STAGE),
    ("gives-up.ll", ["x86_64"], ["failed-isel"]),
]


def ir_of(source: str, target: str) -> str:
    """The LLVM IR of a source, free of this machine's paths and of the compiler's build."""
    name, *flags = source.split()
    text = (CORPUS / "sources" / name).read_text()
    if name.endswith(".ll"):
        return text
    triple = TARGETS[target][0].removeprefix("-mtriple=")
    flags += ["-O2", "-fno-ident", "-fdebug-compilation-dir=.", "-fno-discard-value-names"]
    command = [find_tool("clang", VERSION), f"--target={triple}", *flags, "-S", "-emit-llvm"]
    finished = run_process([*command, name, "-o", "-"], cwd=CORPUS / "sources")
    if not finished.ok:
        raise SystemExit(finished.stderr)
    return re.sub(r'producer: "[^"]*"', 'producer: "clang"', finished.stdout)


def files() -> Iterator[tuple[str, str]]:
    """The name and text of every file of corpus/valid/."""
    llc = Llc(find_tool("llc", VERSION))
    for source, targets, stages in RECIPES:
        subject = Path(source.split()[0]).stem + "-debug" * source.endswith("-g")
        for target in targets:
            ir, flags = ir_of(source, target), TARGETS[target]
            for stage in stages:
                name = f"{target}-{subject}-{stage}.mir"
                made = llc.run(ir, *flags, *STAGES[stage], language="ir")
                read = llc.reprint(made.output, *flags) if made.ok else made
                if not read.ok:
                    raise SystemExit(f"{name}: {read.complaints[0]}")
                run = " ".join(["llc", *(word for word in read.command[1:] if word != "-x=mir")])
                origin = f"From sources/{source}, by llc {' '.join(STAGES[stage])}"
                yield name, f"# RUN: {run} %s\n# {origin}\n{made.output}"


if __name__ == "__main__":
    remade = dict(files())
    for old in (CORPUS / "valid").glob("*.mir"):
        old.unlink()
    for file_name, mir in remade.items():
        (CORPUS / "valid" / file_name).write_text(mir)
