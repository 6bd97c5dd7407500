"""`Checker` under several RUN lines, on lit tests, and with an llc."""

import pytest

from mirtool.checking import Checker, checker
from mirtool.selection import TargetOptions

WIDE_COPY = """\
---
name: f
body: |
  bb.0:
    %0:_(s64) = COPY $x10
    PseudoRET
...
"""
RV64 = "# RUN: llc -mtriple=riscv64 -run-pass=legalizer %s -o -\n"
RV32 = RV64.replace("64", "32")
CHECKED = RV64.replace("\n", " | FileCheck %s\n")


def check(text, llvm=22, **options):
    return Checker(options=TargetOptions(llvm=llvm), **options).check_text(text)[1]


def found(text, **options):
    return [(each.line, str(each.severity), each.code) for each in check(text, **options)]


def test_a_fault_names_the_run_lines_that_it_comes_from():
    (fault,) = check(RV64 + RV32 + RV32.replace("%s", "-mattr=+m %s") + WIDE_COPY)
    assert (fault.line, fault.severity) == (8, "error")
    assert fault.message.endswith("(under the RUN lines at lines 2, 3)")


def test_a_fault_under_every_run_line_is_reported_once():
    (fault,) = check(RV64 + RV64.replace("%s", "-mattr=+m %s") + WIDE_COPY.replace("RET", "RETT"))
    assert "RUN line" not in fault.message


def test_a_target_in_the_options_replaces_those_of_the_run_lines():
    options = TargetOptions(mtriple="riscv64")
    assert Checker(options=options).check_text(RV32 + RV32 + WIDE_COPY)[1] == []


def test_the_text_is_parsed_once_and_equal_configurations_are_verified_once(monkeypatch):
    calls = []

    def recorded(name):
        function = getattr(checker, name)
        monkeypatch.setattr(checker, name, lambda *a: calls.append(a) or function(*a))

    recorded("parse")
    recorded("verify_under_each")
    check(RV64 + RV64.replace("legalizer", "none -O0") + RV32 + WIDE_COPY)
    _, (_, selections, _) = calls
    assert sorted(each.triple[:7] for each in selections) == ["riscv32", "riscv64"]


@pytest.mark.parametrize(
    ("head", "plain", "lit"),
    [
        (RV32, True, True),
        (RV32.replace("llc", "not --crash llc"), True, False),
        (RV32 + "# XFAIL: *\n", True, False),
        (RV32.replace("llc", "not llc") + RV64, True, False),
        (RV64 + RV32.replace("llc", "not llc"), False, False),
        (RV64 + "# END.\n" + RV32, False, False),
        ("# DEFINE: %{t} = riscv32\n" + RV64.replace("riscv64", "%{t}"), True, True),
        (
            RV64.replace(
                "-mtriple=riscv64", "%if a %{ -march=riscv64 %} %else %{ -march=riscv32 %}"
            ),
            True,
            True,
        ),
        ("# RUN: not llvm-reduce -mtriple=riscv32 %s\n", True, False),
    ],
)
def test_which_run_lines_count(head, plain, lit):
    for as_lit, fails in ((False, plain), (True, lit)):
        severities = [each.severity for each in check(head + WIDE_COPY, lit=as_lit)]
        assert severities == ["error"] * fails


def test_the_parts_of_split_file_are_checked_on_their_own_lines():
    runs = RV64.replace("%s", "%t/a.mir") + RV32.replace("%s", "%t/b.mir")
    runs += RV32.replace("%s", "%t/c.mir").replace("llc", "not llc")
    parts = "".join(f"#--- {name}.mir\n{WIDE_COPY}" for name in "abc")
    text = f"# RUN: split-file %s %t\n{runs}{parts}"
    assert [each[:2] for each in found(text, lit=True)] == [(18, "error")]


def test_a_run_line_that_cannot_be_followed_is_a_note():
    (note,) = check("# RUN: sed s/s64/s32/ %s | llc -mtriple=riscv32\n" + WIDE_COPY, lit=True)
    assert (note.line, note.severity, note.code) == (1, "note", "run-line-skipped")
    assert note.message.endswith("llc reads what sed prints, and not this file")


@pytest.mark.parametrize(
    ("comment", "code", "words"),
    [
        ("CHECK-NXT: RET", "misspelt-directive", "did you mean 'CHECK-NEXT'"),
        ("CHECK_NEXT: RET", "misspelt-directive", "did you mean 'CHECK-NEXT'"),
        ("CHEKC-NOT: RET", "misspelt-directive", "did you mean 'CHECK-NOT'"),
        ("CHECK LDPXi", "misspelt-directive", "lacks its colon"),
        ("CHECK-NEXT; ret", "misspelt-directive", "lacks its colon"),
        ("CHECK B %bb.1", "misspelt-directive", "lacks its colon"),
        ("RV32: $x10 = COPY", "unchecked-prefix", "the prefix RV32"),
        ("CHECK : ret", "misspelt-directive", "lacks its colon"),
        ("RV32-NEXT: RET", "unchecked-prefix", "the prefix RV32"),
        ("CHECK-RV32: RET", "unchecked-prefix", "the prefix CHECK-RV32"),
        ("CHECK-LABEL: name: g", "unknown-label", "no function 'g'"),
    ],
)
def test_check_lines_that_test_nothing(comment, code, words):
    text = f"{CHECKED}# CHECK: COPY\n# {comment}\n{WIDE_COPY}"
    (warning,) = check(text, lit=True)
    assert (warning.line, warning.severity, warning.code) == (3, "warning", code)
    assert words in warning.message
    assert check(text) == []
    assert check(text.replace("\n", "\r\n"), lit=True) == [warning]


@pytest.mark.parametrize(
    "comment",
    [
        "CHECK that nothing moves.",
        "CHECK/B both pass",
        "TODO: more",
        "FIXME-NEXT: RET",
        "COM: CHECK-NXT: RET",
        "CHECK-LABEL: name: OUTLINED_FUNCTION_0",
        "CHECK-NXT: RET ; mirtool: ignore[misspelt-directive]",
        "XUN: llc %s | FileCheck %s --check-prefix=B\n# B-NEXT: RET",
    ],
)
def test_comments_that_are_no_slip(comment):
    assert check(f"{CHECKED}# CHECK: COPY\n# {comment}\n{WIDE_COPY}", lit=True) == []


@pytest.mark.parametrize(
    ("flags", "unknown"),
    [
        ("-run-pass=legalizer,machine-csee", ["machine-csee"]),
        ("-start-before=greedy,1 -stop-after=greedyy", ["greedyy"]),
        ("-p 'machine-function(machine-cse,dead-mi),require<live-vars>'", ["dead-mi"]),
        ("-load=ours.so -run-pass=ours", []),
    ],
)
def test_a_pass_that_this_llvm_lacks(flags, unknown):
    text = RV64.replace("-run-pass=legalizer", flags) + WIDE_COPY
    warnings = check(text, llvm=23, lit=True)
    assert [text[each.column - 1 :][: each.length] for each in warnings] == unknown
    assert all(each.code == "unknown-pass" for each in warnings)


def test_a_prefix_that_no_line_has():
    text = CHECKED.replace("k %s", "k %s --check-prefixes=A,CHEK") + "# A: x\n# CHECK: y\n"
    unused, unchecked = check(text + WIDE_COPY, lit=True)
    assert unused.message == "no line has the prefix CHEK; did you mean 'CHECK'?"
    assert (unused.column, unchecked.code) == (text.index("CHEK") + 1, "unchecked-prefix")
    allowed = text.replace("k %s", "k %s --allow-unused-prefixes") + WIDE_COPY
    assert check(allowed, lit=True) == [unchecked]


def test_a_test_of_llvm_ir_is_skipped():
    text = "; RUN: llc -mtriple=riscv32 < %s\ndefine void @f() {\n  ret void\n}\n"
    assert found(text, lit=True) == [(1, "note", "run-line-skipped")]


class TestWithLlc:
    def test_llc_overrules_an_error_only_in_the_functions_that_it_accepts(self, llc_of):
        # LLVM 19 has neither this key nor, like any version, this opcode.
        newer = WIDE_COPY.replace("body:", "noVRegs: false\nbody:")
        wrong = WIDE_COPY.replace("name: f", "name: g").replace("RET", "RETT")
        check = Checker(options=TargetOptions(llvm=19), llc=llc_of(22))
        diagnostics = check.check_text(RV64 + newer + wrong)[1]
        assert [(each.line, each.severity, each.code) for each in diagnostics] == [
            (4, "warning", "unknown-key"),
            (15, "error", "unknown-opcode"),
            (15, "error", "llc"),
        ]
        assert diagnostics[0].message.endswith("(but llc 22 accepts it)")

    def test_an_llc_that_cannot_judge_overrules_nothing(self, llc):
        text = "# RUN: llc -mtriple=toy %s\n" + WIDE_COPY.replace("PseudoRET", "B %bb.7")
        assert (7, "error", "undefined-block") in found(text, llc=llc)

    def test_each_run_line_is_asked(self, llc_of):
        faults = [
            each for each in check(RV64 + RV32 + WIDE_COPY, llc=llc_of(22)) if each.code == "llc"
        ]
        assert [each.message.endswith("(under the RUN line at line 2)") for each in faults] == [
            True
        ]

    def test_the_flags_of_the_run_line_reach_llc(self, llc):
        text = "# RUN: llc -mtriple=x86_64 -frame-pointer=all %s\n"
        text += "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    $rax = COPY $rbp\n"

        def codes(text):
            return [each.code for each in check(text, llvm=llc.version, llc=llc)]

        assert "llc" not in codes(text)
        assert "llc" in codes(text.replace("=all", "=none"))

    def test_an_unknown_flag_is_named_and_llc_still_judges(self, llc_of):
        text = RV32.replace("%s", "-verify-machineinstr %s") + WIDE_COPY
        flag, *faults = check(text, llc=llc_of(22), lit=True)
        assert flag.message == (
            "llc 22 has no flag '-verify-machineinstr'; did you mean '-verify-machineinstrs'?"
        )
        assert "llc" in [each.code for each in faults]
        needs_assertions = "# REQUIRES: asserts\n" + RV64.replace("%s", "-debug-only=isel %s")
        assert check(needs_assertions + WIDE_COPY, llc=llc_of(22)) == []
