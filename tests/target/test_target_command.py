"""`mirtool target list` and `mirtool target show`."""

import pytest

from mirtool.target import load_tables
from mirtool.target.show import LISTS, show_name


def test_list_targets(cli):
    lines = cli("target", "list", "--llvm", "21").out.splitlines()
    assert lines[0].startswith("LLVM 21.1")
    assert next(line for line in lines if line.startswith("RISCV")).endswith("riscv32 riscv64")


EXAMPLES = "ADDI x10 gpr gprb sub_vrm1_0 csr_ilp32_lp64 zba sifive-u74 riscv-hi BEQ x2 x8"
EXAMPLES += " llvm.abs greedy"


@pytest.mark.parametrize(("kind", "name"), list(zip(LISTS, EXAMPLES.split(), strict=True)))
def test_list_names(cli, kind, name):
    assert name in cli("target", "list", kind, "--march", "riscv64").out.splitlines()


def test_show_opcode(cli):
    assert cli("target", "show", "SLLI", "-mtriple=riscv32", "--llvm", "21").out.startswith(
        "opcode SLLI (RISCV)\n"
        "  operand 0       def, gpr\n"
        "  operand 1       use, gpr\n"
        "  operand 2       use, immediate 0..31\n"
    )


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("$x18", "reserved always"),
        ("X19", "reserved in some functions: base-pointer"),
        ("GPR32", "bits 32"),
        ("gpr", "bank gpr (AArch64)"),
        ("sub_32", "offset 0"),
        ("csr_aarch64_aapcs", "register mask csr_aarch64_aapcs (AArch64)"),
        ("neon", "implies fp-armv8"),
        ("apple-m1", "CPU apple-m1 (AArch64)"),
        ("@llvm.memset.p0.i64", "writes memory yes"),
    ],
)
def test_show_name(cli, name, line):
    out = cli("target", "show", name, "--mtriple", "arm64-apple-ios").out
    assert line.split() in map(str.split, out.splitlines())


def test_show_looks_in_every_target_when_none_is_named(cli):
    out = cli("target", "show", "ADDI", "G_ADD", "--llvm", "21").out
    titles = [line for line in out.splitlines() if line.startswith("opcode")]
    assert titles == ["opcode ADDI (PowerPC)", "opcode ADDI (RISCV)", "opcode G_ADD"]


def test_show_subtarget(cli):
    result = cli("target", "show", "--march", "amdgcn", "--mcpu", "gfx1030", "--mattr", "+xnak")
    assert "  wave size       32\n" in result.out
    assert "AMDGPU has no feature 'xnak'; did you mean 'xnack'?" in result.err


def test_every_record_of_a_target_can_be_shown():
    tables = load_tables()
    subtarget = tables.target("Sparc").subtarget()
    for name in (*subtarget.opcodes, *subtarget.registers, *subtarget.classes):
        assert f" {name} (Sparc)\n" in show_name(tables, subtarget, name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "ADDXrj", "--march", "aarch64"], "nothing is named 'ADDXrj' in AArch64"),
        (["show", "MOV64mrr", "--march", "x86"], "did you mean 'MOV64"),
        (["show"], "give --mtriple or --march"),
        (["list", "classes"], "listing classes needs a target"),
        (["import", "-o", "no/such/folder/x.target"], "its folder does not exist"),
    ],
)
def test_wrong_calls(cli, arguments, message):
    result = cli("target", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
