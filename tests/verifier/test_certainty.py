"""An error is a certainty. What rests on borrowed tables or an assumed feature is a warning."""

import textwrap

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.dialect import MAIN, NEWEST
from mirtool.verifier import instruction_rule


def found(body, llvm=None, triple="aarch64", header="", **choices):
    text = f"---\nname: f\n{header}body: |\n  bb.0:\n{textwrap.indent(body, '    ')}\n"
    diagnostics = mirtool.verify(
        mirtool.loads(text), TargetOptions(mtriple=triple, llvm=llvm), **choices
    )
    return [each for each in diagnostics if each.severity != "note"]


def verdicts(*arguments, **choices):
    return [(str(each.severity), each.code) for each in found(*arguments, **choices)]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("$x0 = NEWOP $x1", "unknown-opcode"),
        ("$x0 = COPY $x99", "unknown-register"),
        ("$x0 = ADDXri $x1, 4", "wrong-operand-count"),
        ("%0:_(s32) = COPY $w0\n%1:_(s64) = G_ADD %0, %0", "type-mismatch"),
        ("G_INTRINSIC intrinsic(@llvm.brand.new)", "unknown-intrinsic"),
        ("RET_ReallyLR\n$x0 = COPY $x1", "instruction-after-terminator"),
    ],
)
@pytest.mark.parametrize("llvm", [17, NEWEST + 1, MAIN])
def test_what_rests_on_borrowed_tables_is_a_warning_that_points_to_init(body, code, llvm):
    assert verdicts(body) == [("error", code)]
    (warning,) = found(body, llvm)
    assert (warning.severity, warning.code) == ("warning", code)
    assert "mirtool init" in warning.message


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("B %bb.7", "undefined-block"),
        ("NEWOP %bb.7", "undefined-block"),
        ("$x0 = ADDXri %stack.0, 0, 0", "undefined-stack-object"),
        ("%0 = COPY $x0", "missing-class"),
        ("%0:gpr64 = COPY $x0\n$x1 = COPY %0:gpr32", "conflicting-register"),
    ],
)
def test_what_needs_no_tables_stays_an_error(body, code):
    assert ("error", code) in verdicts(body, MAIN)


def test_an_unknown_opcode_hides_no_certain_error():
    body = "%0:gpr64 = COPY $x0\nNEWOP killed %0\nNEWOP %0"
    assert ("error", "use-after-kill") in verdicts(body, MAIN, header="tracksRegLiveness: true\n")


def test_no_repair_rests_on_borrowed_tables():
    body = "$w0 = ADDSWrr $w1, $w2"
    assert [each.fix.safe for each in found(body)] == [True]
    assert [each.fix for each in found(body, MAIN)] == [None]


def test_a_feature_that_is_only_assumed_gives_no_error():
    body = "%0:gpr64 = MOVKXi undef %1:gpr64, 1, 0, implicit undef %1"
    assert verdicts(body, NEWEST) == []
    assert verdicts(body, MAIN) == [("warning", "shared-undef-tie")]


def test_an_old_version_is_held_to_no_later_rule():
    body = "undef %0:gpr64 = MOVi64imm 1\nkilled $x0 = COPY $x1"
    assert verdicts(body, 14) == []
    assert len(verdicts(body, 19)) == 2


def test_a_users_rule_keeps_its_severity():
    @instruction_rule("ADDXri", target="AArch64", since=17)
    def no_additions(context):
        yield context.finding("no")

    assert verdicts("$x0 = ADDXri $x1, 4, 0", MAIN, rules=[no_additions]) == [
        ("error", "no-additions")
    ]


class TestAnUnknownTarget:
    def codes(self, instruction):
        values = "%p:_(p0) = G_IMPLICIT_DEF\n%s:_(s20) = G_IMPLICIT_DEF\n"
        text = "# RUN: llc -mtriple=aie2 %s\nname: f\nbody: |\n  bb.0:\n"
        module = mirtool.loads(text + textwrap.indent(values + instruction, "    ") + "\n")
        return [each.code for each in mirtool.verify(module) if each.severity != "note"]

    @pytest.mark.parametrize(
        "instruction",
        [
            "%0:_(p0) = G_PTR_ADD %p, %s",
            "G_STORE %p, %p :: (store (s128))",
            "%0:_(s20), %1:_(s20) = G_UNMERGE_VALUES %p",
        ],
    )
    def test_has_no_pointer_size(self, instruction):
        assert self.codes(instruction) == []

    def test_is_held_to_the_sizes_of_other_types(self):
        assert self.codes("%0:_(s8) = G_ZEXT %s") == ["wrong-size"]
        assert self.codes("%0:_(p0) = G_PTR_ADD %p, %p") == ["wrong-type-kind"]
