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
def imported(tblgen, tmp_path_factory):
    def run(source, **options):
        path = tmp_path_factory.mktemp("target") / "imported.target"
        path.write_bytes(import_tablegen(source, tblgen=tblgen, **options))
        return path

    return run


@pytest.fixture(scope="session")
def toy(imported, corpus):
    return imported(corpus / "tablegen/Toy.td")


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
