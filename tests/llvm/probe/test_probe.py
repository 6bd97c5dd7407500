"""Building and running the probe."""

import io
import zipfile

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.probe import pack_probed
from mirtool.llvm.probe.program import Probe, Question
from mirtool.target import load_tables


@pytest.fixture(scope="module", params=[23], ids="llvm-{}".format)
def probe(request, llvm_tool, program, once):
    program("c++")
    llvm_config = llvm_tool("llvm-config", request.param)
    return once(f"probe-{request.param}", lambda folder: Probe(llvm_config, folder))


def test_import_gives_the_bundled_tables(probe, monkeypatch):
    # The passes need a second program, which the test of `init` builds.
    monkeypatch.setattr(probe, "passes", lambda triples: [])
    fresh = zipfile.ZipFile(io.BytesIO(pack_probed(probe, ["msp430"], print)))
    bundled = load_tables(probe.version).archive
    members = [name for name in bundled.members() if name.startswith(("MSP430/", "common/"))]
    assert "MSP430/opcodes/0.jsonl" in members
    assert [
        name for name in members if "passes" not in name and fresh.read(name) != bundled.read(name)
    ] == []


def test_amdgpu_operands_are_named_without_static_libraries(probe):
    opcodes = load_tables(probe.version).target("AMDGPU").opcodes
    numbers = probe.amdgpu_operand_numbers(len(opcodes))
    add, move = (numbers[opcodes[name].number] for name in ("V_ADD_U32_e32", "V_MOV_B32_e32"))
    assert (len(set(add.values())), move) == (3, {"0": add["0"], "1": add["1"]})


@pytest.mark.parametrize(
    "question",
    [
        Question("arm64-apple-macosx14.0.0", "apple-m2", "+reserve-x9,+sme,-crc"),
        Question("thumbv8m.main-unknown-none-eabihf", "cortex-m33", "+reserve-r9,-dsp"),
        Question("amdgcn-mesa-mesa3d", "gfx1100", "+wavefrontsize64,+real-true16"),
        Question("amdgcn-amd-amdhsa", "gfx90a", "+xnack,-sramecc"),
        Question("amdgpu11.00-amd-amdhsa"),
        Question("amdgpu9-amd-amdpal", "gfx906"),
        Question("x86_64-pc-windows-msvc19.0", "znver3", "+egpr,+avx512vl"),
        Question("riscv64-unknown-fuchsia", "sifive-u74", "+v,+reserve-x5,+reserve-x31"),
        Question("mipsel-img-linux-gnu", "mips32r6", "+msa,+fp64"),
    ],
    ids=lambda question: question.triple,
)
def test_tables_agree_on_subtargets_that_were_not_surveyed(probe, question):
    answer = probe.subtargets([question])[question]
    target = load_tables(probe.version).find_target(question.triple)
    subtarget = target.subtarget(question.triple, question.cpu, question.features)
    assert subtarget.features == set(answer["features"])
    assert {name: getattr(subtarget, name) for name in answer["values"]} == answer["values"]
    names = ["noreg", *target.registers]
    for kind, key in answer["reserved"].items():
        assert subtarget.reserved_in(kind) == {names[n] for n in probe.lists[key] if n}


def test_a_subtarget_that_llvm_refuses_does_not_lose_the_rest(probe):
    questions = [Question("riscv32"), Question("riscv32", "", "+64bit"), Question("riscv64")]
    assert list(probe.subtargets(questions)) == [questions[0], questions[2]]


def test_unknown_target(probe):
    with pytest.raises(MirtoolError, match="no target 'RISC-V'; did you mean 'RISCV'"):
        pack_probed(probe, ["RISC-V"], print)


def fake_llvm_config(folder, version):
    path = folder / "llvm-config"
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || echo /nowhere\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("version", "compiler", "message"),
    [
        ("14.0.6", "sh", "is of LLVM 14; the probe needs 18 or later"),
        ("banana", "sh", "is not llvm-config"),
        ("21.1.0", "no-such-c++", "the C++ compiler 'no-such-c++' is not a program"),
        (
            "21.1.0",
            "sh",
            "are not in /nowhere; install them with 'apt install llvm-21-dev'",
        ),
    ],
)
def test_what_is_missing_is_named(cli, tmp_path, version, compiler, message):
    config, output = fake_llvm_config(tmp_path, version), tmp_path / "out.target"
    result = cli("target", "import", "--llvm-config", config, "--cxx", compiler, "-o", output)
    assert (result.status, output.exists()) == (2, False)
    assert message in result.err


def test_no_compiler_at_all(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    config = fake_llvm_config(tmp_path, "22.1.0")
    result = cli("target", "import", "--llvm-config", config, "-o", tmp_path / "out.target")
    assert result.status == 2
    assert "needs a C++ compiler; install one, as with 'apt install g++'" in result.err
