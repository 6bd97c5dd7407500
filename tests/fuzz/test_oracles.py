"""Each oracle objects to what it is for, alone and in a batch."""

import pytest

from mirtool import TargetOptions
from mirtool.fuzz import oracles
from mirtool.fuzz.batch import Batch
from mirtool.fuzz.generator import Piece, join, run_line
from mirtool.fuzz.oracles import Judge, Oracle
from mirtool.llvm import Llc

FINE = "$x0 = ADDXri undef $x1, 1, 0"
UNREADABLE = "%0:_(s32) = G_IMPLICIT_DEF\n    %1:_(s32), %2:_(s32) = G_SDIVREM %0, %0"
INVALID = "$x0 = ADDXri $x1, 1"
NO_TYPE = "llc cannot read its print | parse | generic virtual registers must have a type"


def piece(body, number=0):
    document = f"---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n...\n"
    return Piece(f"  define void @f{number}() {{ ret void }}\n", document)


def text(body):
    return run_line(["-mtriple=aarch64"]) + join([piece(body)])


def signatures(oracle, llc, body, llvm=22, passes=()):
    judge = Judge(frozenset([oracle]), TargetOptions(llvm=llvm), llc, passes)
    return [fault.signature for fault in judge.faults(text(body))]


@pytest.mark.parametrize("body", [FINE, INVALID])
def test_agreement_is_no_fault(llc, body):
    assert Judge(frozenset(Oracle), TargetOptions(), llc, ("none",)).faults(text(body)) == []


def test_a_disagreement_says_who_refuses(llc_of):
    body = "%0:_(p0) = G_IMPLICIT_DEF\n    %1:_(p0) = G_SMIN %0, %0"  # Refused from LLVM 22.
    assert signatures(Oracle.VERDICT, llc_of(21), body, llvm=22) == [
        "only mirtool refuses | wrong-type-kind"
    ]
    [signature] = signatures(Oracle.VERDICT, llc_of(22), body, llvm=21)
    assert signature.startswith("only llc refuses | verifier | Generic smin")


def test_a_print_that_llc_cannot_read(llc_of):
    assert signatures(Oracle.REPRINT, llc_of(22), UNREADABLE) == [NO_TYPE]


def test_half_a_character_in_a_complaint_is_text(llc_of):
    ir = '  define void @f() { %"é" = alloca i8 ret void }\n'
    header = "---\nname: f\nstack: [{ id: 0, name: é, size: 1 }]\n"
    document = f"{header}body: |\n  bb.0:\n    LIFETIME_START %stack.0\n"
    file = run_line(["-mtriple=aarch64"]) + join([Piece(ir, document)])
    [fault] = Judge(frozenset([Oracle.REPRINT]), TargetOptions(), llc_of(22)).faults(file)
    assert fault.signature == "llc cannot read its print | parse | unexpected character '_'"
    assert "\\xc3" in fault.detail


def test_renumbering_is_no_change_of_meaning_but_another_operand_is():
    def printed(register, number):
        return piece(f"%{register}:gpr32 = MOVi32imm {number}").document

    judge = Judge(frozenset(Oracle), TargetOptions())
    assert judge.change_of_meaning(printed(0, 1), printed(5, 1), text(FINE)) is None
    fault = judge.change_of_meaning(printed(0, 1), printed(0, 2), text(FINE))
    assert fault.signature == "llc's print changes | body"


def test_a_pass_that_leaves_invalid_code(llc_of):
    body = "$z15 = SRSHR_ZPZI_B_ZERO undef $p1, undef $z10, 1"
    [signature] = signatures(Oracle.PASSES, llc_of(22), body, passes=("aarch64-expand-pseudo",))
    assert signature.startswith("verifier | Using an undefined physical register | AArch64 pseudo")


def test_a_pass_is_not_given_what_it_cannot_take(llc):
    assert signatures(Oracle.PASSES, llc, UNREADABLE, passes=("instruction-select",)) == []


def test_an_exception_in_mirtool_is_a_finding(monkeypatch):
    monkeypatch.setattr(oracles, "check_module", lambda *_: 1 / 0)
    [signature] = signatures(Oracle.ROUNDTRIP, None, FINE)
    assert signature.startswith("mirtool raises ZeroDivisionError")


def test_a_batch_that_hangs_leaves_its_cases_to_be_judged_alone(tmp_path):
    program = tmp_path / "llc"
    program.write_text(f'#!/bin/sh\necho >> "{tmp_path}/calls"\nexec sleep 60\n')
    program.chmod(0o755)
    judge = Judge(frozenset([Oracle.VERDICT]), TargetOptions())
    cases = {number: (piece(FINE, number), judge.read(text(FINE))) for number in range(4)}
    assert Batch(judge, Llc(program, timeout=1), cases).faults() == {}
    assert (tmp_path / "calls").read_text() == "\n"


def test_a_batch_tells_its_cases_apart(llc_of):
    crashes = "$noreg = COPY %0:_(s32)"  # llc does not say in which function.
    bodies = [FINE, UNREADABLE, FINE, INVALID, FINE, crashes, UNREADABLE, FINE]
    judge = Judge(frozenset([Oracle.VERDICT, Oracle.REPRINT]), TargetOptions())
    cases = {n: (piece(body, n), judge.read(text(body))) for n, body in enumerate(bodies)}
    faults = Batch(judge, llc_of(22).with_flags(["-mtriple=aarch64"]), cases).faults()
    found = {number: [each.signature for each in its] for number, its in faults.items()}
    assert found == {0: [], 1: [NO_TYPE], 2: [], 4: [], 6: [NO_TYPE], 7: []}
