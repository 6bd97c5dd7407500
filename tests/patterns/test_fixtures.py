"""Listing patterns, and the generic function that is written for each."""

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.diff import compare
from mirtool.llvm import run_process
from mirtool.patterns import format_fixtures, make_fixtures, select_module, try_fixtures
from mirtool.patterns.fixtures import PLUMBING


def test_list_gives_places_predicates_and_tablegens_verdict(cli, toy, corpus):
    source = (corpus / "tablegen/Toy.td").read_text().split("\n")

    def place(start):
        return f"Toy.td:{next(n for n, line in enumerate(source, 1) if line.startswith(start))}"

    status, out, _ = cli("patterns", "list", "--target", toy)
    assert status == 0
    assert (
        f"{place('  def ri')} in {place('defm SHL')}: SHLri\n"
        "  (shl GPR:$a, uimm5:$b) => (SHLri GPR:$a, uimm5:$b)\n"
        "  predicates: NotTiny\n"
        "  GlobalISel: imported\n"
    ) in out
    assert (
        "  GlobalISel: skipped: SDNodeXForm Negated does not have GISel equivalent\n"
        "  unsupported: needs C++: the transform Negated\n"
    ) in out
    assert "34 patterns. GlobalISel: 31 imported, 3 skipped\n" in out
    assert "      1  SelectionDAG ComplexPattern not mapped to GlobalISel\n" in out
    assert "mirtool selects with 30; 4 are unsupported, 3 of them for their C++\n" in out


def test_tables_without_patterns_are_refused(cli):
    status, _, err = cli("patterns", "list")
    assert status == 2
    assert "target import --tablegen" in err


def test_each_fixture_selects_as_its_pattern_says_unless_that_needs_cpp(toy):
    options = TargetOptions(target_file=toy, mcpu="t0")
    fixtures = {fixture.name: fixture for fixture in make_fixtures(options)}
    assert fixtures.pop("RET").reason == "no generic opcode stands for toy_return"
    assert (fixtures["MAC"].features, fixtures["DIV"].features) == ("+mac", "+div,-tiny")

    module = mirtool.loads(format_fixtures(list(fixtures.values())))
    select_module(module, TargetOptions(target_file=toy))
    others = {
        function.name
        for function in module.functions
        if fixtures[function.name].opcodes
        != tuple(each.opcode for each in function.instructions() if each.opcode not in PLUMBING)
    }
    assert others == {"LH", "ByteSwap", "OrRotated", "SubtractImmediate"}
    assert {name for name in fixtures if fixtures[name].is_guessed} == others - {
        "SubtractImmediate"
    }


def test_a_fixture_has_the_types_of_the_mode_and_the_immediates_of_an_intrinsic(modes):
    (fixture,) = make_fixtures(TargetOptions(target_file=modes, mattr="+wide"), only="TURN")
    assert fixture.body.split("\n")[2:] == [
        "  %0:ints(s64) = COPY $a0",
        "  %1:ints(s64) = G_INTRINSIC intrinsic(@llvm.modes.turn), 3, %0",
        "  $a0 = COPY %1",
    ]


@pytest.mark.parametrize(
    ("name", "line", "made"),
    [
        ("LDB", "%0:word(p0) = COPY $b0_b1", "LDB"),
        ("FADD", "%2:word(s16) = G_FADD %0, %1", "FADD"),
        ("BOTH", "FAKE_USE %2", "BOTH"),
        ("SYNC", "G_FENCE 3, 0", "SYNC"),
        ("ROLC", "liveins: $carry", "ROLC"),
        ("Narrow", "%1:byte(s8) = G_TRUNC %0", "%1:byte = COPY %0.lo"),
        ("REAL", "%0:word(s16) = G_FCONSTANT half 0xH3C00", "failedISel"),
    ],
)
def test_fixtures_of_patterns_that_name_only_types(of_bytes, name, line, made):
    options = TargetOptions(target_file=of_bytes)
    (fixture,) = make_fixtures(options, only=name)
    assert line in map(str.strip, fixture.body.split("\n"))
    module = mirtool.loads(format_fixtures([fixture]))
    select_module(module, options)
    text = mirtool.dumps(module)
    assert made in text.partition("\nname:")[2]
    assert [d for d in mirtool.verify(mirtool.loads(text), options) if d.severity == "error"] == []


def test_list_spells_a_bare_operand_as_it_was_written(cli, of_bytes):
    _, out, _ = cli("patterns", "list", "--target", of_bytes, "--only", "EXTRACT_SUBREG $a")
    assert "  (i8 (trunc i16:$a)) => (EXTRACT_SUBREG $a, lo)\n" in out


def test_llc_sorts_fixtures_into_three_kinds_and_passes_the_test_made_of_them(
    cli, riscv_slice, llc_of, llvm_tool, tmp_path
):
    llc, test = llc_of(22), tmp_path / "test.mir"
    status, out, _ = cli(
        *("patterns", "fixtures", "--target", riscv_slice, "--mtriple=riscv64"),
        *("--llc", llc.path, "--test", test),
    )
    assert status == 1
    assert sorted(line.split(": ")[1:4] for line in out.split("\n")[:5]) == [
        ["ADD", "as written", "ADD"],
        ["MUL", "as written", "MUL"],
        ["Missing", "fails", "fatal"],
        ["SUB", "as written", "SUB"],
        ["Wrong", "something else", "XOR"],
    ]
    output = llc.run(test.read_text(), "-mtriple=riscv64", "-run-pass=instruction-select").output
    file_check = [llvm_tool("FileCheck"), test]
    assert run_process(file_check, output).ok
    assert not run_process(file_check, output.replace("= SUB ", "= SUBW ")).ok


def test_selection_agrees_with_llc(riscv_slice, llc_of):
    options = TargetOptions(target_file=riscv_slice, mtriple="riscv64")
    (trial,) = try_fixtures(make_fixtures(options, only="MUL"), llc_of(22))
    module = mirtool.loads(format_fixtures([trial.fixture]))
    assert select_module(module, options) == []
    assert compare(mirtool.loads(trial.output), module, options) == []
