"""What the verifier does around its rules: severities, places, suggestions and targets."""

import textwrap
from pathlib import Path

import pytest

import mirtool
from mirtool import MirtoolError, Severity, TargetOptions
from mirtool.selection import select_target
from mirtool.verifier.explanation import reference

AARCH64 = TargetOptions(mtriple="aarch64")


def function(body, header=""):
    return f"---\nname: f\n{header}body: |\n  bb.0:\n{textwrap.indent(body, '    ')}\n"


def verify(text, options=AARCH64, **choices):
    return mirtool.verify(mirtool.loads(text), options, **choices)


def summary(diagnostics):
    return [(str(each.severity), each.code) for each in diagnostics]


def marked(text, diagnostic):
    line = text.split("\n")[diagnostic.line - 1]
    return line[diagnostic.column - 1 :][: diagnostic.length]


@pytest.mark.parametrize(
    ("body", "header", "at", "suggestion"),
    [
        ("$x0 = ADDXrrr $x1, $x2", "", "ADDXrrr", "ADDXrr"),
        ("$x0 = ADDXrr $x1, killed $X2", "", "$X2", "$x2"),
        ("%0:gpr65 = COPY $x1", "", "gpr65", "gpr64"),
        ("RET_ReallyLR", "failedIsel: false\n", "failedIsel", "failedISel"),
        ("RET_ReallyLR", "frameInfo: { stackSize: 0, hasCall: true }\n", "hasCall", "hasCalls"),
        ("$x0 = ADDXrr $x1, killed $w2", "", "killed $w2", None),
        ("$x0 = ADDXrr implicit $sp, $x1, 7", "", "7", None),
    ],
)
def test_a_diagnostic_marks_the_very_characters(body, header, at, suggestion):
    text = function(body, header)
    (diagnostic,) = verify(text)
    assert (marked(text, diagnostic), diagnostic.function) == (at, "f")
    assert (diagnostic.fix and diagnostic.fix.text) == suggestion
    assert suggestion is None or f"did you mean '{suggestion}'?" in diagnostic.message


def test_a_fault_is_reported_wherever_its_shape_recurs():
    body = "%0:gpr64 = COPY $x0\n%1:gpr32 = COPY $w0\n" + "\n".join(
        f"%{n + 2}:gpr64 = ADDXrr %0, %{n % 2}" for n in range(4)
    )
    assert [each.line for each in verify(function(body))] == [8, 10]


class TestFailedISel:
    HEADER = "failedISel: true\nregBankSelected: true\nselected: true\n"

    def test_it_counts_as_neither_bank_selected_nor_selected(self):
        found = verify(function("%0:_(s32) = G_IMPLICIT_DEF", self.HEADER))
        assert summary(found) == [("note", "awaits-fallback")]

    def test_a_verifier_finding_is_a_warning(self):
        found = verify(function("$x0 = ADDXrr $x1", self.HEADER))
        assert summary(found) == [("note", "awaits-fallback"), ("warning", "wrong-operand-count")]

    def test_what_llc_cannot_read_is_still_an_error(self):
        found = verify(function("B %bb.3", self.HEADER))
        assert summary(found) == [("note", "awaits-fallback"), ("error", "undefined-block")]


def test_a_comment_silences_a_warning_on_its_line_but_no_error():
    body = (
        "$x0 = COPY %0:gpr64 ; mirtool: ignore[read-without-value]\n"
        "$x0 = COPY %1:gpr64\n"
        "$x0 = NOPE ; mirtool: ignore[unknown-opcode]"
    )
    found = verify(function(body))
    assert [(each.line, each.code) for each in found] == [
        (6, "read-without-value"),
        (7, "unknown-opcode"),
    ]


def test_select_and_ignore():
    text = function("$x0 = COPY %0:gpr64\nNOPE")
    assert summary(verify(text, select=["unknown-opcode"])) == [("error", "unknown-opcode")]
    assert summary(verify(text, ignore=["unknown-opcode"])) == [("warning", "read-without-value")]


def test_a_module_without_source_text_gets_the_same_findings():
    module = mirtool.loads(function("$w0 = ADDSWrr $w1, $w2\nB %bb.1", "alignment: 3\n"))
    stored = mirtool.Module.model_validate_json(module.model_dump_json())
    found = [sorted(summary(mirtool.verify(each, AARCH64))) for each in (module, stored)]
    assert found[0] == found[1]
    assert len(found[0]) == 3


class TestChoiceOfTarget:
    IR = '--- |\n  target triple = "riscv32"\n  define void @f() #0 { ret void }\n'
    IR += '  attributes #0 = { "target-cpu"="sifive-e31" "target-features"="+f,+zba" }\n'
    RUN = "# RUN: llc -mtriple=riscv64 -mcpu=rocket-rv64 -mattr=-zba %s\n"

    def selection(self, text, **options):
        return select_target(mirtool.loads(text), TargetOptions(**options))

    def test_options_come_before_the_run_line_and_that_before_the_ir(self):
        assert self.selection(self.IR).triple == "riscv32"
        assert self.selection(self.RUN + self.IR).triple == "riscv64"
        assert self.selection(self.IR, default_mtriple="x86_64").triple == "riscv32"
        chosen = self.selection(self.RUN + self.IR, mtriple="x86_64")
        assert chosen.llc_flags == ("-mtriple=x86_64",)

    def test_a_function_s_cpu_wins_and_features_add_up(self):
        module = mirtool.loads(self.RUN + self.IR + "---\nname: f\n")
        subtarget = select_target(module).subtarget(module.functions[0])
        assert (subtarget.cpu, subtarget.has("f"), subtarget.has("zba")) == (
            "sifive-e31",
            True,
            False,
        )

    def test_the_one_target_that_fits_is_assumed(self):
        (note,) = verify(function("$eax = MOV32ri 1"), None)
        assert (note.code, note.severity) == ("assumed-target", Severity.NOTE)
        assert "X86" in note.message

    def test_without_tables_the_common_rules_run_and_a_note_says_so(self):
        text = "# RUN: llc -mtriple=toy %s\n" + function("$r0 = MOVE $r1\nJUMP %bb.4")
        assert summary(verify(text, None)) == [("note", "no-target"), ("error", "undefined-block")]

    def test_a_target_in_the_options_must_exist(self):
        with pytest.raises(MirtoolError, match="did you mean 'aarch64'"):
            verify(function("RET"), TargetOptions(mtriple="arch64"))


def test_the_rule_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    assert page.read_text() == reference(), "run: mirtool explain --all > docs/rules.md"


def test_renamable_counts_for_nothing_where_an_opcode_has_its_own_demands():
    thumb = TargetOptions(mtriple="thumbv7")
    assert verify(function("$sp = t2STMDB_UPD renamable $sp, 14, $noreg, $r4"), thumb) == []
    found = verify(function("$r0 = tMOVr renamable $sp, 14, $noreg"), thumb)
    assert summary(found) == [("error", "renamable-reserved-register")]


def test_an_unknown_cpu_gets_a_note():
    (note,) = verify(function("RET_ReallyLR"), TargetOptions(mtriple="aarch64", mcpu="cortex-a533"))
    assert (note.code, "did you mean 'cortex-a53'" in note.message) == ("unknown-cpu", True)


def test_without_ir_a_function_can_name_itself_and_those_above_it():
    first, second = function("BL @f\nBL @g"), function("BL @f\nBL @g").replace(": f", ": g")
    assert [(each.line, each.code) for each in verify(first + second)] == [(6, "undefined-global")]
