"""`mirtool reduce`, with scripts and with llc."""

import signal
import subprocess
import sys

import pytest

import mirtool

TWO_FAULTS = """\
# RUN: not --crash llc -mtriple=x86_64-- -run-pass=none -o /dev/null %s 2>&1 | FileCheck %s
---
name: f
body: |
  bb.0:
    $eax = MOV32ri 1
    $ecx = MOV32ri 2, 3
    $edx = MOV32rr
    RET64
...
"""
GREP = ("--test", "grep", "--test-arg", "-q", "--test-arg", "MOV32rr")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "two faults.mir"
    path.write_text(TWO_FAULTS)
    return path


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def code(text):
    return [line.strip() for line in text.partition("bb.0:\n")[2].split("\n")[:-2]]


@pytest.mark.parametrize(
    "command",
    [
        (),
        ("--", "-run-pass=none"),
        ("--", "LLC", "-mtriple", "x86_64--", "FILE", "-run-pass=none", "-o", "out.s"),
    ],
)
def test_the_first_failure_of_llc_is_kept_and_not_the_other(command, path, cli, llc):
    words = ({"LLC": llc.path, "FILE": path}.get(word, word) for word in command)
    status, out, err = cli("reduce", path, "-j", 2, *words)
    assert (status, code(out)) == (0, ["$ecx = MOV32ri 2, 3"])
    assert "keeping: verifier | Extra explicit operand on non-variadic instruction | MOV32ri" in err
    assert path.read_text() == TWO_FAULTS


def test_the_flags_of_the_run_line_reach_llc(cli, llc, path):
    path.write_text(TWO_FAULTS.replace("-run-pass", "-frame-pointer=all -run-pass"))
    status, _, err = cli("reduce", path, "--max-calls", 2, "--", "-run-pass=none")
    assert (status, " -frame-pointer=all " in err) == (0, True)


def test_a_missing_last_line_end_is_not_taken_for_the_failure(cli, llc):
    status, out, _ = cli("reduce", "-", "-q", stdin=TWO_FAULTS.rstrip())
    assert (status, code(out)) == (0, ["$ecx = MOV32ri 2, 3"])


def test_a_failure_inside_a_pass_is_kept(cli, llc, tmp_path):
    ir = """define i1024 @f(i1024 %a, i1024 %b) {
      %c = add i1024 %a, %b
      %d = mul i1024 %c, %c
      %e = call i1024 @llvm.sshl.sat(i1024 %d, i1024 1)
      %v = insertelement <3 x i1024> poison, i1024 %e, i32 1
      store <3 x i1024> %v, ptr null
      ret i1024 %e
    }"""
    text = llc.run(
        ir, "-mtriple=x86_64--", "-global-isel", "-stop-after=irtranslator", language="ir"
    ).output
    status, out, _ = cli("reduce", "-", "-q", "--", "-run-pass=legalizer", stdin=text)
    failure = llc.run(text, "-run-pass=legalizer").signature
    assert (status, "unable to legalize" in failure) == (0, True)
    assert llc.run(out, "-run-pass=legalizer").signature == failure
    assert out.count("\n") <= 16


def test_the_division_workload_takes_few_calls(cli, corpus, llc_of, tmp_path):
    llc = llc_of(22)
    test = script(
        tmp_path / "test",
        f'echo >> "$0.calls"; "{llc.path}" -mtriple=aarch64-linux-gnu -run-pass=machine-sink '
        '-verify-machineinstrs "$1" -o - | grep -q SDIVXr',
    )
    status, out, _ = cli("reduce", corpus / "workloads/interp-aarch64.mir", "--test", test, "-j", 2)
    assert (status, [each.opcode for each in mirtool.loads(out).functions[0].instructions()]) == (
        0,
        ["SDIVXr"],
    )
    assert out.count("\n") <= 20
    assert len((tmp_path / "test.calls").read_text()) <= 150


def test_a_script_in_the_current_folder_and_an_output_file(path, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script(tmp_path / "keep", 'grep -q MOV32rr "$1"')
    assert cli("reduce", path, "--test", "keep", "-o", "small.mir", "-q") == (0, "", "")
    assert code((tmp_path / "small.mir").read_text()) == ["$edx = MOV32rr"]


def test_ctrl_c_leaves_the_best_result_on_disk(path, tmp_path):
    test = script(tmp_path / "test", 'grep -q MOV32rr "$1" && { grep -q RET64 "$1" || sleep 60; }')
    command = [sys.executable, "-m", "mirtool", "reduce", path, "--test", test, "-j", "1"]
    with subprocess.Popen(
        [*command, "-o", tmp_path / "best.mir"], stderr=subprocess.PIPE
    ) as process:
        assert any(b"instructions" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    best = code((tmp_path / "best.mir").read_text())
    assert "$edx = MOV32rr" in best
    assert len(best) < 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--test", "true"), "finds an empty file interesting"),
        (("--test", "false"), "does not pass the test"),
        (("--test", "./missing"), "cannot run ./missing"),
        ((*GREP, "--", "llc"), "not both"),
        ((*GREP, "-o", "FILE"), "is also an input"),
    ],
)
def test_a_wrong_call_is_explained(arguments, message, path, cli):
    status, out, err = cli(
        "reduce", path, *(path if word == "FILE" else word for word in arguments)
    )
    assert (status, out, message in err) == (2, "", True)
    assert path.read_text() == TWO_FAULTS


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ((), "has no RUN line that calls llc"),
        (("--", "-mtriple=x86_64--", "-run-pass=none"), "there is no failure to keep"),
        (("--", "-no-such-option"), "llc refuses its options"),
    ],
)
def test_without_a_failure_there_is_nothing_to_reduce(command, message, cli, llc):
    status, _, err = cli("reduce", "-", *command, stdin="name: f\n")
    assert (status, message in err) == (2, True)
