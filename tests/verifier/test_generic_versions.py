"""Rules about generic instructions and copies that differ between LLVM versions."""

import textwrap

import pytest

import mirtool
from mirtool.dialect.checks import CHECKS

VALUES = """\
%s:_(s32) = G_IMPLICIT_DEF
%p:_(p0) = G_IMPLICIT_DEF
%v:_(<4 x s32>) = G_IMPLICIT_DEF
%nx:_(<vscale x 4 x s32>) = G_IMPLICIT_DEF
"""
ACCEPTED_BY = {
    "%0:_(<4 x s64>) = G_LROUND %v": {21, 22, 23},
    "%0:_(s1) = G_SCMP %s, %s": {19},
    "%0:_(p0) = G_UMAX %p, %p": {19, 21},
    "%0:_(<vscale x 2 x p0>) = G_SPLAT_VECTOR %p": {21, 22, 23},
    "%0:_(<2 x s32>) = G_SHUFFLE_VECTOR %s, %s, shufflemask(0, 1)": {19, 21},
    "%0:_(<4 x s32>) = G_EXTRACT_SUBVECTOR %v, 2": {19},
    "%0:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %v, 2": {21, 22, 23},
    "%0:_(<vscale x 4 x s32>) = G_INSERT_SUBVECTOR %nx, %v, 0": {19, 23},
    "%0:_(s32) = COPY $q0_q1": {22, 23},
    'INLINEASM &"", 64': {22, 23},
}


def file_of(instructions):
    return f"---\nname: f\nbody: |\n  bb.0:\n{textwrap.indent(VALUES + instructions, '    ')}\n"


def codes(instructions, llvm, triple="aarch64"):
    options = mirtool.TargetOptions(mtriple=triple, llvm=llvm)
    found = mirtool.verify(mirtool.loads(file_of(instructions)), options)
    return [each.code for each in found if each.severity == "error"]


@pytest.mark.parametrize("instruction", ACCEPTED_BY)
def test_the_verdict_follows_the_version(instruction):
    accepting = {llvm for llvm in (19, 21, 22, 23) if not codes(instruction, llvm)}
    assert accepting == ACCEPTED_BY[instruction]


def test_llc_has_those_verdicts(each_llc):
    llc = each_llc.with_flags(["-mtriple=aarch64"])
    verdicts = {each: llc.reprint(file_of(each)).ok for each in ACCEPTED_BY}
    assert verdicts == {each: llc.version in versions for each, versions in ACCEPTED_BY.items()}


TYPED = [
    ("%0:_(i32) = G_ADD %s, %s", [], []),
    ("%0:_(f32) = COPY %s\n%1:_(i32) = G_BITCAST %0", [], ["invalid-cast"]),
    ("%0:_(i32) = G_BITCAST %s", [], ["invalid-cast"]),
    ("%0:_(f32) = COPY %s\n%1:_(i32) = COPY %0", ["copy-mismatch"], []),
    ("%0:_(f32) = COPY %s\n%1:_(i32) = COPY %0(s32)", [], []),
    ("%0:_(f32) = COPY %s\n%1:_(s32) = COPY %0(i32)", ["conflicting-register"], []),
    ("%0:_(f16) = G_IMPLICIT_DEF\n%1:_(bf16) = G_FNEG %0", ["type-mismatch"], []),
]


@pytest.mark.parametrize(("instructions", "on_aarch64", "on_x86"), TYPED)
def test_integers_and_floats_differ_on_some_targets(instructions, on_aarch64, on_x86, llc_of):
    for triple, expected in (("aarch64", on_aarch64), ("x86_64", on_x86)):
        assert codes(instructions, 23, triple) == expected
        result = llc_of(23).with_flags([f"-mtriple={triple}"]).reprint(file_of(instructions))
        assert result.ok == (not expected)


def test_a_virtual_register_does_not_stand_for_an_implicit_one_of_its_name():
    assert codes("%nzcv:gpr32 = ADDSWrr $w1, $w2", 23) == ["missing-implicit-operand"]


@pytest.mark.parametrize(
    ("feature", "refusing"),
    [
        ("a load's range is checked", {20, 21, 22, 23}),
        ("a load's range is as wide as its result", {20}),
        ("a register is read with any that covers its units", {18, 19}),
    ],
)
def test_the_versions_that_refuse_a_features_sample(feature, refusing):
    sample = CHECKS[feature]
    triple = "riscv64" if sample.flags else "aarch64"
    module = mirtool.loads(sample.file)
    options = (mirtool.TargetOptions(mtriple=triple, llvm=llvm) for llvm in range(18, 24))
    assert {each.llvm for each in options if mirtool.verify(module, each)} == refusing


@pytest.mark.parametrize(("llvm", "expected"), [(22, []), (23, ["wrong-register-class"])])
def test_llvm_23_does_not_widen_a_class_to_judge_its_subregister(llvm, expected):
    instructions = "%0:qpr_vfp2 = IMPLICIT_DEF\n$d0 = VMOVD %0.dsub_0, 14, $noreg"
    assert codes(instructions, llvm, "armv7") == expected
