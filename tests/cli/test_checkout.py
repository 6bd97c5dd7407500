"""Commands other than `check` also take the version of the LLVM checkout that holds a file."""

import pytest


@pytest.fixture
def checkout(tmp_path):
    """The folder of tests in a checkout of LLVM 21."""
    (tmp_path / "llvm/test").mkdir(parents=True)
    (tmp_path / "llvm/CMakeLists.txt").write_text(
        "set(LLVM_VERSION_MAJOR 21)\nset(LLVM_VERSION_MINOR 1)\nset(LLVM_VERSION_SUFFIX )\n"
    )
    return tmp_path / "llvm/test"


def test_cfg_shows_the_faults_that_check_finds(cli, checkout):
    text = "name: f\nhasEHCatchret: false\nbody: |\n  bb.0:\n"  # LLVM 21 has renamed this key.
    (path := checkout / "a.mir").write_text(text)
    assert (cli("cfg", "-", stdin=text).status, cli("cfg", path).status) == (0, 1)


@pytest.mark.parametrize(("name", "sign"), [("a.mir", "#"), ("a.ll", ";")])
def test_rewrite_knows_how_many_operands_an_opcode_has(cli, checkout, name, sign):
    """SUBREG_TO_REG has four operands in LLVM 21, and three in the newest release."""
    text = (
        f"{sign} RUN: llc -mtriple=aarch64 -stop-after=finalize-isel %s -o - | FileCheck %s\n"
        f"{sign} CHECK: %1:gpr64 = SUBREG_TO_REG 0, %0\n"
    )
    change = "rewrite", "--insert-operand", "SUBREG_TO_REG:3=7"
    (path := checkout / name).write_text(text)
    assert cli(*change, path).out == text
    assert cli(*change, path, "--llvm", 23).out == text.replace("%0\n", "%0, 7\n")
