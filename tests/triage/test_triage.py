import platform
import shlex
import sys
from dataclasses import replace

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.lit import Role, read_script
from mirtool.llvm import run_process
from mirtool.triage import triage

SOUND = "define i32 @f(i32 %a) {\n  %r = add i32 %a, 1\n  ret i32 %r\n}\n"
WIDE_PHI = """\
define i32 @harmless() {
  ret i32 0
}
define i32 @loop(ptr %p, i32 %n) {
entry:
  %start = load i64, ptr %p
  br label %again
again:
  %left = phi i64 [ %start, %entry ], [ %next, %again ]
  %next = add i64 %left, -1
  %more = icmp sgt i64 %left, 1
  br i1 %more, label %again, label %done
done:
  ret i32 %n
}
"""
STALE_INTERVAL = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx1010 -run-pass=liveintervals,twoaddressinstruction
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %x:vgpr_32 = COPY $vgpr0
    %acc:vgpr_32 = COPY $vgpr1
    %k:vgpr_32 = V_MOV_B32_e32 1092616192, implicit $exec
    %r:vgpr_32 = V_FMAC_F32_e32 %x, %k, %acc, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %r, implicit %acc
"""


def run_test(llc, test):
    return llc.run(test, *read_script(test).first_run.arguments(*set(Role) - {Role.FILES}))


def executable(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_a_crash_becomes_a_small_test_and_a_report(llc_of, cli, tmp_path):
    llc, test = llc_of(23), tmp_path / "test.mir"
    flags = ("-mtriple=mipsel", "-global-isel", "-global-isel-abort=2", "-enable-misched")
    result = cli("triage", "-", "-o", test, "-j", 1, "--", llc.path, *flags, stdin=WIDE_PHI)
    assert result.status == 1
    title, version, command, *_ = result.out.splitlines()
    assert (title, version[:18]) == ("loop: crash at regbankselect", "version:  LLVM 23.")
    assert "-run-pass=regbankselect" in command and "misched" not in command
    assert run_process([llc.path, *shlex.split(command)[2:]]).status < 0
    assert run_test(llc, test.read_text()).complaints[0].pass_name == "RegBankSelect"
    assert len(test.read_text().splitlines()) <= 15


def test_state_that_mir_cannot_hold_gives_the_shortest_run(llc_of):
    found = triage(STALE_INTERVAL, llc=llc_of(19), good_llc=llc_of(22), time_limit=1, jobs=1)
    assert str(found.fault) == "f: bad machine code at twoaddressinstruction"
    assert "MIR cannot hold, so the test runs liveintervals to twoaddress" in found.report()
    assert not run_test(llc_of(19), found.test).ok
    assert run_test(llc_of(22), found.test).ok
    assert "| FileCheck %s" in found.test and "; CHECK-LABEL: name: f" in found.test


def test_a_fallback_in_bitcode_is_a_fault_only_if_it_is_not_allowed(llc_of, llvm_tool, corpus):
    file = corpus / "workloads/fallback.ll"
    bitcode = run_process([llvm_tool("llvm-as", 22), file, "-o", "-"]).stdout
    flags = ["-global-isel", "-stop-after=irtranslator"]
    found = triage(
        bitcode.encode(errors="surrogateescape"), flags, llc=llc_of(22), as_ir=True, time_limit=1
    )
    assert str(found.fault) == "bad: fallback at irtranslator"
    assert found.test.startswith("; RUN: llc ") and "callbr" in found.test
    allowed = triage(file.read_text(), [*flags, "-global-isel-abort=0"], llc=llc_of(22), jobs=1)
    assert (allowed.fault, allowed.test) == (None, None)
    assert "llc ran 1 machine passes on 3 functions" in allowed.report()


def test_a_hang_is_placed(llc, tmp_path):
    script = f"""#!/bin/sh
        text=$(cat)
        case "$* $text" in *-run-pass=*machine-cse*"= G_ADD"*) exec sleep 600;; esac
        printf '%s\\n' "$text" | {llc.path} "$@"
    """
    slow = replace(llc, path=executable(tmp_path / "llc", script), timeout=1)
    text = "name: f\nbody: |\n  bb.0:\n    %0:_(s64) = COPY $x1\n    %1:_(s64) = G_ADD %0, %0\n"
    flags = ["-mtriple=riscv64", "-run-pass=localizer,machine-cse"]
    found = triage(text, flags, llc=slow, time_limit=0, jobs=1)
    assert str(found.fault) == "f: hang at machine-cse"


def test_wrong_code_gives_a_test_that_only_a_right_llc_passes(llc_of, corpus, cli, tmp_path):
    file, test = corpus / "miscompiles/x86-carry-inverted.ll", tmp_path / "test.mir"
    stop = "-stop-after=instruction-select"
    result = cli("triage", file, "-o", test, "--time", 1, "--", llc_of(22).path, stop)
    assert result.out.startswith("f: wrong-value at instruction-select")
    assert "RUN: mirtool run --prove" in test.read_text()
    statuses = [cli("run", test, "--prove", "--llc", llc_of(n).path).status for n in (22, 23)]
    assert statuses == [1, 0]


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="it runs X86-64 code"
)
def test_a_program_that_misbehaves_is_bisected(llc_of, llvm_tool, program, corpus):
    program("cc")
    folder = corpus / "miscompiles"
    clang = [llvm_tool("clang", 22), "-O1", "-S", "-emit-llvm", "-o", "-", folder / "accounts.c"]
    ir, script = run_process(clang).stdout, str(folder / "behaves")
    found = triage(ir, ["-global-isel"], llc=llc_of(22), behaves=script, time_limit=0)
    assert (found.fault.function, found.fault.stage) == ("overdrawn", "instruction-select")
    assert "the program behaves without GlobalISel" in found.notes


@pytest.mark.parametrize(
    ("script", "message"),
    [("exit 1", "always fails"), ('rmdir "$0.mark" || ! mkdir "$0.mark"', "is flaky")],
)
def test_a_script_that_is_of_no_use_is_reported(llc, tmp_path, script, message):
    path = executable(tmp_path / "behaves", f"#!/bin/sh\n{script}\n")
    with pytest.raises(MirtoolError, match=message):
        triage(SOUND, ["-mtriple=x86_64"], llc=llc, behaves=str(path))


def test_c_gets_the_command_that_makes_ir(llc, corpus, cli):
    result = cli("triage", corpus / "miscompiles/accounts.c", "--", "llc", "-mtriple=mips", "-O1")
    assert result.status == 2
    assert "--target=mips -O1 -S -emit-llvm" in result.err


TANGLED = """\
@count = internal global i32 0
@text = private unnamed_addr constant [2 x i8] c"a\\00"
@places = internal constant [1 x ptr] [ptr blockaddress(@jump, %there)]
@other = alias i8 (ptr), ptr @first
@llvm.used = appending global [1 x ptr] [ptr @count], section "llvm.metadata"
define internal ptr @jump(i64 %n) {
  %at = getelementptr ptr, ptr @places, i64 %n
  %to = load ptr, ptr %at
  indirectbr ptr %to, [label %there]
there:
  store i32 1, ptr @count
  ret ptr @text
}
define internal i8 @first(ptr %p) {
  %byte = load i8, ptr %p
  ret i8 %byte
}
define ptr @last() {
  %r = call ptr @jump(i64 0)
  ret ptr %r
}
"""


def test_an_optional_pass_is_found_among_functions_that_share_local_symbols(
    llc, llvm_tool, tmp_path
):
    # The program must link, and must not have the `movzbl (%rdi), %eax` that the pass makes.
    script = f"""#!/bin/sh
        {llvm_tool("ld.lld")} -e last "$1" -o "$1.exe" || exit
        ! od -An -v -tx1 -w99999 "$1" | grep -q '0f b6 07'
    """
    behaves = str(executable(tmp_path / "behaves", script))
    found = triage(TANGLED, ["-mtriple=x86_64-linux"], llc=llc, behaves=behaves)
    assert str(found.fault) == "first: misbehaviour at x86-fixup-bw-insts"
    assert "-run-pass=x86-fixup-bw-insts" in found.test and "@jump" not in found.test
