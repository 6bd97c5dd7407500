"""A fork's llc is asked for its dialect, whatever number it has."""

from types import SimpleNamespace

import pytest

import mirtool
from mirtool.backends import all_features
from mirtool.dialect import Dialect
from mirtool.llvm import Llc, ask_dialect
from mirtool.target import load_tables

RENAMED = {"forkFlag": "hasWinCFI", "forkSaveSize": "varArgsSaveSize", "forkOffset": "local-offset"}
"""The fork's keys, with those of LLVM's that they replace. llc does not print the last."""


@pytest.fixture(scope="module")
def dialect(llvm_tool, tmp_path_factory):
    """That of a fork of LLVM 22 for RISC-V alone, which has three keys and a flag of its own."""
    folder = tmp_path_factory.mktemp("fork")
    reading = "".join(f"s/{old}/gone/;s/{new}/{old}/;" for new, old in RENAMED.items())
    printing = "".join(f"s/{old}/{new}/;" for new, old in RENAMED.items())
    program = folder / "llc"
    program.write_text(
        f"#!/bin/bash\nset -o pipefail\nsed '{reading}s/lr-split//' |"
        f" '{llvm_tool('llc', 22)}' \"$@\" | sed '{printing}'\n"
    )
    program.chmod(0o755)
    header = folder / "include/llvm/CodeGen/MIRYamlMapping.h"
    header.parent.mkdir(parents=True)
    header.write_text('YamlIO.mapOptional("forkOffset", Object.LocalOffset);\n')

    tables = load_tables(22)
    only_riscv = SimpleNamespace(
        target_names=("RISCV",),
        target=tables.target,
        find_target=lambda triple: tables.target("RISCV") if "riscv" in triple else None,
    )
    names = ("lr-split", "mmra", "AArch64 checks offsets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ask_dialect, "all_features", lambda: {name: all_features()[name] for name in names}
        )
        return Dialect(22, ask_dialect.ask_dialect(Llc(program), only_riscv, folder / "include"))


def test_its_own_keys_are_taken_and_those_that_it_dropped_are_refused(dialect):
    (function,) = mirtool.loads(
        "name: f\nforkFlag: true\nhasWinCFI: true\nstack: [{id: 0, size: 4, forkOffset: 0}]\n"
        "machineFunctionInfo: {forkSaveSize: 0, varArgsFrameIndex: 0, typo: 0}\n"
    ).functions
    refused = [path for _, path in dialect.refused_keys(function, "RISCV")]
    assert refused == ["hasWinCFI", "machineFunctionInfo.typo"]


def test_its_answers_count_before_its_number(dialect):
    assert dialect.has("lr-split")
    assert not dialect.has("mmra")


def test_a_sample_for_a_target_that_it_lacks_goes_by_its_number(dialect):
    assert "AArch64 checks offsets" not in dialect.answers["features"]
    assert dialect.has("AArch64 checks offsets")
