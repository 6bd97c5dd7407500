"""Each oracle objects to what it is for, alone and in a batch."""

import pytest

from mirtool import TargetOptions
from mirtool.fuzz import oracles
from mirtool.fuzz.batch import run_together
from mirtool.fuzz.cases import Case
from mirtool.fuzz.faults import Oracle
from mirtool.fuzz.oracles import Harness
from mirtool.fuzz.text import GeneratedFunction, join, run_line
from mirtool.llvm import Llc

FINE = "$x0 = ADDXri undef $x1, 1, 0"
UNREADABLE = "%0:_(s32) = G_IMPLICIT_DEF\n    %1:_(s32), %2:_(s32) = G_SDIVREM %0, %0"
INVALID = "$x0 = ADDXri $x1, 1"
NO_TYPE = "llc cannot read its print | parse | generic virtual registers must have a type"


def case(body, number=0):
    document = f"---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n...\n"
    function = GeneratedFunction(number, f"  define void @f{number}() {{ ret void }}\n", document)
    return Case(run_line(["-mtriple=aarch64"]) + join([function]), number, function=function)


def signatures(oracle, llc, body, llvm=22, passes=()):
    harness = Harness(frozenset([oracle]), TargetOptions(llvm=llvm), llc, passes)
    return [fault.signature for fault in harness.faults(case(body))]


def fake_llc(tmp_path, script):
    program = tmp_path / "llc"
    program.write_text(f'#!/bin/sh\necho >> "{tmp_path}/calls"\n{script}\n')
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("body", [FINE, INVALID])
def test_agreement_is_no_fault(llc, body):
    assert Harness(frozenset(Oracle), TargetOptions(), llc, ("none",)).faults(case(body)) == []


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
    ir = '  define void @f0() { %"é" = alloca i8 ret void }\n'
    header = "---\nname: f0\nstack: [{ id: 0, name: é, size: 1 }]\n"
    function = GeneratedFunction(0, ir, f"{header}body: |\n  bb.0:\n    LIFETIME_START %stack.0\n")
    harness = Harness(frozenset([Oracle.REPRINT]), TargetOptions(llvm=22), llc_of(22))
    [fault] = harness.faults(case(FINE).with_function(function))
    assert fault.signature == "llc cannot read its print | parse | unexpected character '_'"
    assert "\\xc3" in fault.detail


@pytest.mark.parametrize(
    ("change", "expected"),
    [("s/%1/%11/", []), ("s/MOVi32imm 1/MOVi32imm 11/", ["llc's print changes | body"])],
)
def test_renumbering_is_no_change_of_meaning_but_another_operand_is(tmp_path, change, expected):
    llc = Llc(fake_llc(tmp_path, f"exec sed '1d; {change}'"))
    assert signatures(Oracle.REPRINT, llc, "%1:gpr32 = MOVi32imm 1") == expected


def test_a_pass_that_leaves_invalid_code(llc_of):
    body = "$z15 = SRSHR_ZPZI_B_ZERO undef $p1, undef $z10, 1"
    [signature] = signatures(Oracle.PASSES, llc_of(22), body, passes=("aarch64-expand-pseudo",))
    assert signature.startswith("verifier | Using an undefined physical register | AArch64 pseudo")


@pytest.mark.parametrize("body", [INVALID, "$x0 = NO_SUCH_OPCODE", "$noreg = COPY %0:_(s32)"])
def test_a_function_that_llc_cannot_read_is_no_fault_of_a_pass(llc_of, body):
    harness = Harness(frozenset([Oracle.PASSES]), TargetOptions(llvm=22), llc_of(22), ("kcfi",))
    assert harness.faults(case(body)) == []
    assert harness.skipped == {"llc refuses the file": 1}


def test_a_pass_is_not_given_what_it_cannot_take(llc):
    assert signatures(Oracle.PASSES, llc, UNREADABLE, passes=("instruction-select",)) == []


def test_an_exception_in_mirtool_is_a_finding(monkeypatch):
    monkeypatch.setattr(oracles, "check_module", lambda *_: 1 / 0)
    [signature] = signatures(Oracle.ROUNDTRIP, None, FINE)
    assert signature.startswith("mirtool raises ZeroDivisionError")


def test_a_crash_in_a_named_function_costs_one_call(tmp_path):
    script = """text=$(cat)
    for n in 2 5; do
      case "$text" in *"name: f$n"*)
        printf "1.\\tRunning pass 'Legalizer' on function '@f$n'\\n" >&2; kill -SEGV $$
      esac
    done
    echo "$text"
    """
    answers = run_together(Llc(fake_llc(tmp_path, script)), [case(FINE, n) for n in range(8)])
    assert [each.number for each, answer in answers if not isinstance(answer, Case)] == [2, 5]
    assert (tmp_path / "calls").read_text() == "\n" * 4


def test_a_batch_tells_its_cases_apart(llc_of):
    crashes = "$noreg = COPY %0:_(s32)"  # llc does not say in which function.
    bodies = [FINE, UNREADABLE, FINE, INVALID, FINE, crashes, UNREADABLE, FINE]
    llc = llc_of(22).with_flags(["-mtriple=aarch64"])
    cases = [case(body, number) for number, body in enumerate(bodies)]
    answers = dict(run_together(llc, cases, "-run-pass=none"))
    assert [each.number for each in cases if not isinstance(answers[each], Case)] == [3, 5]

    harness = Harness(frozenset([Oracle.REPRINT]), TargetOptions(llvm=22), llc_of(22))
    faults = harness.judge([harness.check(each) for each in cases])
    assert [(each.number, fault.signature) for each, fault in faults] == [
        (1, NO_TYPE),
        (6, NO_TYPE),
    ]
