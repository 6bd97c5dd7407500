"""Targets of our own, each imported once with the real llvm-tblgen."""

import textwrap
from pathlib import Path

import pytest

from mirtool.tablegen import import_tablegen

DATA = Path(__file__).with_name("data")


@pytest.fixture(scope="session")
def tblgen(llvm_tool):
    return llvm_tool("llvm-tblgen", 22)


@pytest.fixture(scope="session")
def without_target_intrinsics(tblgen, tmp_path_factory):
    """An include folder that hides the intrinsics of LLVM's targets, which take seconds to read."""
    root = tmp_path_factory.mktemp("include")
    (folder := root / "llvm/IR").mkdir(parents=True)
    for path in tblgen.resolve().parent.parent.glob("include/llvm/IR/Intrinsics?*.td"):
        (folder / path.name).touch()
    return root


@pytest.fixture(scope="session")
def imported(tblgen, without_target_intrinsics, tmp_path_factory):
    def run(source, **options):
        path = tmp_path_factory.mktemp("target") / "imported.target"
        content = import_tablegen(source, [without_target_intrinsics], tblgen=tblgen, **options)
        path.write_bytes(content)
        return path

    return run


@pytest.fixture(scope="session")
def toy(tblgen, corpus, once):
    """This one is imported as a user would, with all of LLVM's intrinsics."""

    def run(folder):
        path = folder / "toy.target"
        path.write_bytes(import_tablegen(corpus / "tablegen/Toy.td", tblgen=tblgen))
        return path

    return once("toy", run)


@pytest.fixture(scope="session")
def modes(imported):
    return imported(DATA / "Modes.td", triple="modes32-none-elf", reserved=["a3"])


@pytest.fixture(scope="session")
def of_bytes(imported):
    return imported(DATA / "Bytes.td")


@pytest.fixture(scope="session")
def riscv_slice(imported):
    return imported(DATA / "Slice.td")


@pytest.fixture(scope="session")
def function():
    """The text of a function with these instructions."""

    def text(body, header=""):
        lines = textwrap.dedent(body).strip("\n")
        blocks = lines if lines.startswith("bb.") else "bb.0:\n" + textwrap.indent(lines, "  ")
        return f"---\nname: f\n{header}body: |\n{textwrap.indent(blocks, '  ')}\n...\n"

    return text
