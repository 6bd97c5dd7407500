"""Computations, the oracle `meaning`, and reducing with a verdict held fixed."""

import json
from itertools import count

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.fuzz import Dice
from mirtool.fuzz.cases import Case, GeneratedCases, file_of
from mirtool.fuzz.faults import Oracle
from mirtool.fuzz.generating.computations import prefixes
from mirtool.fuzz.mutating.mutator import mutate_computation
from mirtool.fuzz.mutating.recomputing import RECOMPUTING
from mirtool.fuzz.oracles import Harness
from mirtool.fuzz.text import GeneratedFunction, join, run_line
from mirtool.semantics import OPCODES

RISCV = ("--mtriple", "riscv64", "--mattr", "+m")
PASSES = "riscv-prelegalizer-combiner,legalizer,riscv-postlegalizer-combiner"


def computations(triple, llvm, count):
    cases = GeneratedCases(TargetOptions(mtriple=triple, llvm=llvm), computations=100)
    return cases.generator, [cases.case(number) for number in range(count)]


def reversal(number, bits, user, operation="G_BITREVERSE %2"):
    """llc 19 to 23 reverse 24 bits wrongly."""
    document = f"""---
name: f{number}
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:_(s64) = COPY $x10
    %1:_(s64) = COPY $x11
    %2:_(s{bits}) = G_TRUNC %0
    %3:_(s{bits}) = {operation}
    %4:_(s64) = G_ZEXT %3
    %5:_(s64) = {user} %4, %1
    $x10 = COPY %5
    PseudoRET implicit $x10
...
"""
    function = GeneratedFunction(number, f"  define void @f{number}() {{ ret void }}\n", document)
    return Case(
        run_line(["-mtriple=riscv64", "-mattr=+m"]) + join([function]), number, function=function
    )


@pytest.mark.parametrize("triple", ["aarch64", "riscv64", "x86_64"])
def test_computations_and_their_prefixes_are_valid_and_have_a_meaning(triple, llc):
    made, cases = computations(triple, llc.version, 100)
    numbers = count(100)
    cuts = [
        cut for c in cases[:15] for _, cut in prefixes(made.instruction_set, c.function, numbers)
    ]
    text = join([*(case.function for case in cases), *cuts])
    assert llc.reprint(text, *made.llc_flags).complaints == ()
    used = {i.opcode for f in mirtool.loads(text).functions for i in f.instructions()}
    assert {name for name in used if name.startswith("G_")} - {"G_BR", "G_BRCOND", "G_PHI"} <= {
        *OPCODES
    }
    assert [mark for mark in ("nuw ", "24)", "128)", "G_PHI", "G_STORE") if mark not in text] == []


def test_edits_of_a_computation_leave_it_valid(llc):
    made, cases = computations("aarch64", llc.version, 60)
    module, dice = mirtool.loads(file_of(cases)), Dice.seeded(1)
    edits = {mutate_computation(each, made.subtarget, dice) for each in module.functions}
    assert len(edits - {None}) == len(set(RECOMPUTING))
    assert llc.reprint(mirtool.dumps(module), *made.llc_flags).complaints == ()


def test_a_fault_has_one_signature_whatever_uses_its_value(llc_of):
    cases = [reversal(0, 24, "G_ADD"), reversal(1, 32, "G_ADD"), reversal(2, 24, "G_XOR")]
    passes = tuple(PASSES.split(","))
    harness = Harness(frozenset([Oracle.MEANING]), TargetOptions(llvm=22), llc_of(22), passes)
    faults = list(harness.judge([harness.check(case) for case in cases]))
    signature = "wrong-value | legalizer | G_BITREVERSE"
    assert [(case.number, fault.signature) for case, fault in faults] == [
        (0, signature),
        (2, signature),
    ]
    assert "G_XOR" not in faults[1][0].text
    assert "input:  $x10 = " in faults[0][1].detail


def test_one_stale_flag_is_one_finding(llc_of):
    operations = "nuw G_ADD %2, %2", "nuw nsw G_MUL %2, %2", "G_ROTL %2, %2"
    cases = [reversal(at, 16, "G_ADD", each) for at, each in enumerate(operations)]
    harness = Harness(
        frozenset([Oracle.MEANING]), TargetOptions(llvm=23), llc_of(23), ("legalizer",)
    )
    faults = harness.judge([harness.check(case) for case in cases])
    causes = [fault.signature.removeprefix("more-poison | legalizer | ") for _, fault in faults]
    assert causes == ["kept nuw or nsw", "kept nuw or nsw", "added disjoint"]


def test_selected_code_runs_in_the_emulator(llc_of):
    """llc 22 inverts the borrow that a subtraction takes in, and llc 23 does not."""
    text = """# RUN: llc -mtriple=x86_64
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $rdi, $rsi
    %0:_(s64) = COPY $rdi
    %1:_(s64) = COPY $rsi
    %2:_(s64), %3:_(s1) = G_USUBO %0, %1
    %4:_(s64), %5:_(s1) = G_USUBE %1, %1, %3
    $rax = COPY %4
    RET64 implicit $rax
"""
    oracles, passes = (
        frozenset([Oracle.MEANING]),
        ("legalizer", "regbankselect", "instruction-select"),
    )
    old, new = (Harness(oracles, TargetOptions(llvm=n), llc_of(n), passes) for n in (22, 23))
    assert [each.signature for each in old.faults(Case(text))] == [
        "wrong-value | instruction-select"
    ]
    assert (new.faults(Case(text)), new.comparisons) == ([], {"alike in tests": 1})


def test_a_campaign_stores_a_reduced_miscompile_with_its_verdict(cli, llc_of, tmp_path):
    (tmp_path / "a.mir").write_text(reversal(0, 24, "G_ADD").text)
    llc, found = ("--llc", llc_of(22).path), tmp_path / "found"
    words = "--corpus", tmp_path / "a.mir", "--passes", PASSES, "--oracles", "meaning", "--count", 1
    status, out, _ = cli("fuzz", "run", *words, *llc, "-j", 1, "-o", found)
    assert (status, "meaning: 1 compared (1 wrong-value)" in out) == (1, True)
    [path] = found.glob("*/*.mir")
    record = json.loads(path.with_suffix(".json").read_text())
    assert (record["verdict"], record["passes"]) == ("wrong-value", ["legalizer"])
    assert "G_BITREVERSE" in path.read_text()
    assert ": still there: " in cli("fuzz", "replay", found, *llc).out


def test_the_stored_faults_of_passes_still_show(cli, corpus, llc_of):
    folders = [corpus / "llc-faults" / name for name in ("miscompiles", "invalid-code")]
    status, out, err = cli("fuzz", "replay", *folders, "--llc", llc_of(23).path)
    assert (status, err) == (1, "")
    assert out.count(": still there: ") == sum(len(list(each.glob("*.mir"))) for each in folders)


def test_passes_turn_the_oracle_on_where_it_can_answer(cli, llc, tmp_path):
    common = "fuzz", "run", *RISCV, "--count", 2, "--llc", llc.path, "-j", 1, "-o", tmp_path
    assert "meaning: 2 compared" in cli(*common, "--passes", "riscv-prelegalizer-combiner").out
    selected = *common, "--stage", "selected", "--passes", "machine-cse"
    assert "note: results are not compared" in cli(*selected).err
    status, _, err = cli(*selected, "--oracles", "meaning")
    assert (status, "'meaning' cannot be used" in err) == (2, True)


def test_reduce_holds_a_verdict_and_makes_nothing_undefined(cli, llc_of):
    words = "reduce", "-", "-j", 1, "--", llc_of(22).path, "-run-pass=legalizer"
    status, out, err = cli(*words, stdin=reversal(0, 24, "G_XOR").text)
    assert (status, "keeping: wrong-value" in err) == (0, True)
    assert "G_BITREVERSE" in out
    assert [word for word in ("G_XOR", "IMPLICIT_DEF", "undef") if word in out] == []

    status, _, err = cli(*words, stdin=reversal(0, 32, "G_XOR").text)
    assert (status, "there is no failure to keep" in err) == (2, True)
