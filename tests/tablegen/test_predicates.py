"""The verifier holds instructions to their predicates."""

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.verifier.explanation import explain

MUL = "$r0 = MUL $r0, $r1"
MAC = "$r0 = MAC $r0, $r1, $r2"
SWAP = "early-clobber $r0 = SWAP $r1"


@pytest.fixture
def check(toy, function):
    def run(body, before="", **options):
        module = mirtool.loads(before + function(body))
        found = mirtool.verify(module, TargetOptions(target_file=toy, mtriple="toy", **options))
        return [f"{each.severity}: {each.message}" for each in found]

    return run


def test_an_instruction_is_refused_on_one_cpu_and_accepted_on_another(check):
    assert check(MUL, mcpu="t0") == [
        "error: MUL requires HasMul, which is false on the CPU 't0'; +mul or +mac would allow it"
    ]
    assert check(MUL, mcpu="t1") == []


def test_a_negated_predicate(check):
    assert check("$r0 = SHLri $r0, 1", mcpu="t0") == [
        "error: SHLri requires NotTiny, which is false on the CPU 't0'; -tiny would allow it"
    ]
    assert check("$r0 = SHLri $r0, 1", mcpu="t0", mattr="-tiny") == []


def test_an_implied_feature_counts(check):
    assert check(MUL, mattr="+mac") == []
    assert (
        "HasMac, which is false on the CPU 't2' with these features"
        in check(MAC, mcpu="t2", mattr="-mul")[0]
    )


def test_and_or_and_not_together(check):
    divide = "$r0 = DIV $r0, $r1"
    assert check(divide, mattr="+fpu") == check(divide, mattr="+div") == []
    assert check(divide, mcpu="t0")[0].endswith("; +div,-tiny or +fpu,-tiny would allow it")


def test_a_feature_can_turn_a_getter_off(check):
    assert check(MAC, mcpu="t2") == []
    assert "UseMac" in check(MAC, mcpu="t2", mattr="+slow-mac")[0]


def test_features_come_from_the_run_line_and_the_attributes(check):
    assert check(MUL, "# RUN: llc -mtriple=toy -mcpu=t1 %s\n") == []
    ir = '--- |\n  define void @f() "target-{}"="{}" {{ ret void }}\n...\n'
    assert check(MUL, ir.format("features", "+mul"), mcpu="t0") == []
    assert "on the CPU 't0'" in check(MUL, ir.format("cpu", "t0"), mcpu="t1")[0]


def test_the_predicates_of_a_pattern_do_not_bind_its_instructions(check):
    assert check("$r0 = ADDrr $r0, $r0", mcpu="t0") == []


def test_other_cpp_gives_one_note_until_its_value_is_given(check):
    (note,) = check(f"{SWAP}\n{SWAP}")
    assert note.startswith("note: SWAP requires ForSize, which is not checked")
    assert check(SWAP, predicates=(("ForSize", True),)) == []
    assert check(SWAP, predicates=(("ForSize", False),)) == [
        "error: SWAP requires ForSize, which is given as false"
    ]


def test_a_predicate_can_be_ignored_by_name(cli, toy, function):
    command = ("check", "-", "--target", toy, "--mattr=+mac,+slow-mac")
    assert cli(*command, stdin=function(MAC))[0] == 1
    assert cli(*command, "--ignore-predicate", "UseMac", stdin=function(MAC))[0] == 0
    assert cli(*command, "--predicate", "UseMac=true", stdin=function(MAC))[0] == 0
    status, out, err = cli(*command, "--ignore-predicate", "UseMax", stdin=function(MAC))
    assert status == 2
    assert "no predicate 'UseMax'; did you mean 'UseMac'?" in out + err


def test_a_known_target_brings_its_own_implied_features(cli, riscv_slice, function):
    command = ("check", "-", "--target", riscv_slice, "--mtriple=riscv64")
    text = function("$x10 = MUL $x10, $x11")
    status, out, err = cli(*command, stdin=text)
    assert status == 1
    assert "+zmmul or +m would allow it" in out + err
    assert cli(*command, "--mattr=+m", stdin=text)[0] == 0


def test_micromips_is_not_held_to_the_release_of_an_instruction(imported, function, tmp_path):
    source = tmp_path / "Mips.td"
    source.write_text(
        """
        include "llvm/Target/Target.td"
        def R6 : SubtargetFeature<"mips32r6", "IsR6", "true", "">;
        def NotMips32r6 : Predicate<"!Subtarget->isR6()">;
        def NOP : Instruction, Requires<[NotMips32r6]> {
          let Namespace = "Mips";
          let OutOperandList = (outs);
          let InOperandList = (ins);
        }
        def Info : InstrInfo;
        def Mips : Target { let InstructionSet = Info; }
        """
    )
    path, module = imported(source), mirtool.loads(function("NOP"))

    def codes(features):
        options = TargetOptions(target_file=path, mtriple="mips", mattr=features)
        return [each.code for each in mirtool.verify(module, options)]

    assert codes("+mips32r6") == ["unmet-predicate"]
    assert codes("+mips32r6,+micromips") == ["unchecked-predicate"]
    assert codes("+micromips") == []


@pytest.mark.parametrize("code", ["unmet-predicate", "unchecked-predicate"])
def test_the_examples_of_the_rules(toy, code):
    def codes(example):
        cpu = example.options.partition("-mcpu=")[2]
        options = TargetOptions(target_file=toy, mtriple="toy", mcpu=cpu)
        return [each.code for each in mirtool.verify(mirtool.loads(example.file()), options)]

    assert (codes(explain(code).bad), codes(explain(code).good)) == ([code], [])
