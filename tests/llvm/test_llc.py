from dataclasses import replace

import pytest

from mirtool.llvm import Complaint, ComplaintKind, Finished, trusted
from mirtool.llvm.complaints import read_complaints

RISCV = "-mtriple=riscv64"


def function(*lines, name="f"):
    body = "".join(f"    {line}\n" for line in lines)
    return f"---\nname: {name}\nbody: |\n  bb.0:\n{body}...\n"


def test_good_input_is_printed(each_llc):
    result = each_llc.reprint(function("$x10 = ADDI   $x0, 4"), RISCV)
    assert (result.ok, result.signature) == (True, None)
    assert "    $x10 = ADDI $x0, 4\n" in result.output


@pytest.mark.parametrize(
    ("text", "language", "place"),
    [
        (function("$x10 = NOPE"), "mir", (5, 12, "unknown machine instruction name 'NOPE'")),
        ("name: f\nnope: 1\n", "mir", (2, 1, "unknown key 'nope'")),
        ("\ndefine x", "ir", (2, 8, "expected type")),
    ],
)
def test_parser_errors_have_a_place(each_llc, text, language, place):
    (complaint,) = each_llc.run(text, RISCV, language=language).complaints
    assert complaint.kind is ComplaintKind.PARSE
    assert (complaint.line, complaint.column, complaint.message) == place


def test_verifier_errors_are_taken_apart(each_llc):
    result = each_llc.reprint(function("$x10 = ADDI $x0, 4, 8", "$x11 = ADD $x0"), RISCV)
    extra, few = result.complaints
    assert (extra.kind, extra.function, extra.block) == (ComplaintKind.VERIFIER, "f", 0)
    assert (extra.instruction, extra.operand) == ("$x10 = ADDI $x0, 4, 8", 3)
    assert "$x11 = ADD $x0" in extra.listing
    assert few.signature == "verifier | Too few operands | ADD"
    assert result.shows(few.signature)


def test_a_signature_ignores_names_and_numbers_but_not_the_fault(each_llc):
    def signature(line, name):
        text = function("%1:_(s64) = G_IMPLICIT_DEF", line, name=name)
        return each_llc.run(text, RISCV, "-run-pass=legalizer", "-global-isel-abort=1").signature

    first = signature("G_STORE %1, %1 :: (store (s64))", "f")
    assert first == signature("G_STORE %1, %1 :: (store (s64), align 4)", "other")
    assert first != signature("%2:_(s64) = G_LOAD %1 :: (load (s64))", "f")


def test_a_fatal_error_names_pass_and_function(each_llc):
    text = 'define void @"a b"() {\n call void @llvm.x86.sse.sfence()\n ret void\n}\n'
    text += "declare void @llvm.x86.sse.sfence()"
    (complaint,) = each_llc.run(text, RISCV, language="ir").complaints
    assert (complaint.kind, complaint.function) == (ComplaintKind.FATAL, "a b")
    assert "Instruction Selection" in complaint.pass_name


@pytest.mark.parametrize(
    "flag", ["-no-such-flag", "-mtriple=nope", "-run-pass=nope", "-stop-after=nope", "stray"]
)
def test_a_wrong_call_is_told_from_a_wrong_file(each_llc, flag):
    assert each_llc.run("", flag, "-").complaints[0].kind is ComplaintKind.USAGE


def test_a_timeout_is_a_complaint(llc):
    assert replace(llc, timeout=0).reprint("").complaints[0].kind is ComplaintKind.TIMEOUT


def test_a_crash_names_pass_function_and_frame():
    stderr = (
        "1.\tRunning pass 'Function Pass Manager' on module '<stdin>'.\n"
        "2.\tRunning pass 'Greedy Register Allocator' on function '@f'\n"
        "0  libLLVM.so 0x00007efc2beb8786 llvm::sys::PrintStackTrace(llvm::raw_ostream&) + 54\n"
        "1  libc.so.6  0x00007efc26a5b050\n"
        "2  libLLVM.so 0x00007efc2c96cf0e llvm::RAGreedy::run(llvm::MachineFunction&) + 2926\n"
    )
    (complaint,) = read_complaints(Finished(("llc",), -11, "", stderr))
    assert complaint.function == "f"
    assert complaint.signature == (
        "crash | llc died of SIGSEGV | Greedy Register Allocator | llvm::RAGreedy::run"
    )


@pytest.mark.parametrize(
    ("instruction", "opcode"),
    [
        ("%0:_(s32), %1:_(s1) = nuw nsw G_UADDO %2:_, %3:_", "G_UADDO"),
        ("frame-setup CFI_INSTRUCTION offset $w30, -8", "CFI_INSTRUCTION"),
        ("tBX_RET 14, $noreg", "tBX_RET"),
        ("renamable $r0 = t2ADDri $r1, 1", "t2ADDri"),
        ("DBG_VALUE $x0, $noreg, !DIExpression(), debug-location !7; a = b", "DBG_VALUE"),
    ],
)
def test_opcode(instruction, opcode):
    assert Complaint(ComplaintKind.VERIFIER, "", instruction=instruction).opcode == opcode


CRASHES = function("%0:_(s64) = G_IMPLICIT_DEF", "$x10 = COPY %0"), RISCV, "-run-pass=greedy"
ENDLESS = "define void @f() {\n" + "call void @f()\n" * 400_000 + "ret void\n}\n"


def script(folder, text):
    path = folder / "wrapper"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("ending", ["exit $?", "exit 1"])
def test_a_crash_keeps_its_signature_behind_a_script(llc, tmp_path, ending):
    direct = llc.run(*CRASHES)
    assert direct.complaints[0].kind is ComplaintKind.CRASH
    wrapped = replace(llc, path=script(tmp_path, f'{llc.path} "$@"\n{ending}'))
    assert wrapped.run(*CRASHES).signature == direct.signature


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ("SEGV on unknown address 0x000000000008", "llc died of SIGSEGV"),
        ("heap-use-after-free on address 0x6020", "AddressSanitizer: heap-use-after-free"),
    ],
)
def test_a_sanitizers_report_is_a_crash(report, message):
    stderr = (
        f"==4711==ERROR: AddressSanitizer: {report}\n"
        "    #0 0x55d1 in __asan_memcpy(void*) asan.cpp:3\n"
        "    #1 0x55d2 in llvm::RAGreedy::run(llvm::MachineFunction&) RegAllocGreedy.cpp:2:3\n"
        "==4711==ABORTING\n"
    )
    (complaint,) = read_complaints(Finished(("llc",), 1, "", stderr))
    assert complaint.signature == f"crash | {message} | llvm::RAGreedy::run"


def test_passing_the_memory_limit_is_a_complaint_of_its_own(llc, tmp_path):
    wrapped = replace(llc, path=script(tmp_path, f'{llc.path} "$@"; exit $?'), memory_limit=120)
    (complaint,) = wrapped.run(ENDLESS, RISCV, language="ir").complaints
    assert complaint.kind is ComplaintKind.MEMORY


@pytest.mark.parametrize("name", ["victim", "{}/victim", "../{.name}/victim"])
@pytest.mark.parametrize("joint", ["=", " "])
def test_a_flag_writes_only_in_the_scratch_folder(llc, tmp_path, monkeypatch, name, joint):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path.parent))
    (tmp_path / "victim").write_text("mine")
    flags = f"-pass-remarks-output{joint}{name.format(tmp_path)}".split()
    assert llc.reprint(function("PseudoRET"), RISCV, *flags).ok
    assert (tmp_path / "victim").read_text() == "mine"


def test_a_graph_is_not_written_to_the_path_in_a_functions_name(llc, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    llc.run("---\nname: ./victim\nbody: |\n  bb.0:\n", RISCV, "-run-pass=dot-machine-cfg")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "flag", ["-load=/x/y", "-load=libm.so.6", "-exec-on-ir-change=sh", "@flags", "-I/x", "-a=~"]
)
def test_a_flag_names_no_library_or_program(llc, flag):
    assert not any(flag[-2:] in word for word in llc.reprint("", flag).command[1:-4])


def test_ordinary_values_pass_even_if_programs_have_their_names(llc, tmp_path, monkeypatch):
    for name in ("x86_64", "fast"):
        script(tmp_path, "").rename(tmp_path / name)
    monkeypatch.setenv("PATH", str(tmp_path))
    flags = ("-mtriple", "x86_64", "-pre-RA-sched=fast", "-mattr=+sse4.2", "-fast-isel=true")
    assert llc.reprint("", *flags).command[2:7] == flags


def test_the_users_own_flags_reach_their_files(llc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert llc.reprint("", RISCV, *trusted(["-pass-remarks-output=./remarks"])).ok
    assert (tmp_path / "remarks").exists()


def test_a_test_must_ask_for_call_site_tables_itself(llc):
    text = function("CALL64pcrel32 &g, implicit $rsp, implicit $ssp")
    text = text.replace("body:", "callSites: [{bb: 0, offset: 0}]\nbody:")
    assert llc.reprint(text, "-mtriple=x86_64").ok
    assert not llc.reprint(f"# RUN: llc %s\n{text}", "-mtriple=x86_64").ok
