"""The version is chosen from the options, the settings, the checkout, or what the file uses."""

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.dialect import MAIN, NEWEST
from mirtool.selection import select_target

VERSION_FILE = """if(NOT DEFINED LLVM_VERSION_MAJOR)
  set(LLVM_VERSION_MAJOR {})
endif()
set(LLVM_VERSION_MINOR {})
set(LLVM_VERSION_SUFFIX {})
"""


def function(body="", header="", run="llc -mtriple=aarch64 -run-pass=none %s"):
    return f"# RUN: {run}\n---\nname: f\n{header}\nbody: |\n  bb.0:\n    {body}\n"


def found(text, **options):
    diagnostics = mirtool.verify(mirtool.loads(text), TargetOptions(**options))
    return [(each.severity, each.code) for each in diagnostics]


def in_checkout(root, text, major, minor=1, suffix="", name="cmake/Modules/LLVMVersion.cmake"):
    for path, content in (
        (root / name, VERSION_FILE.format(major, minor, suffix)),
        (test := root / "llvm/test/CodeGen/a.mir", text),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return mirtool.load(test)


@pytest.mark.parametrize(
    ("text", "version", "reason"),
    [
        (function(header="hasEHCatchret: false"), 20, "the key 'hasEHCatchret'"),
        (function(header="frameInfo: {savePoint: ''}"), 21, "a save or restore point as text"),
        (function("%1:_(s32) = G_CTLZ_ZERO_UNDEF undef %0:_(s32)"), 22, "'G_CTLZ_ZERO_UNDEF'"),
        (function(run="llc -mtriple=aarch64 -run-pass=prologepilog %s"), 22, "'prologepilog'"),
        (function().replace("bb.0:", "bb.0 (address-taken):"), 15, "'address-taken'"),
        (function(header="registers: [{id: 0, class: gpr32, anti-hints: []}]"), MAIN, "anti-hints"),
    ],
)
def test_the_newest_release_that_fits_is_taken_and_named(text, version, reason):
    selection = select_target(mirtool.loads(text))
    assert selection.llvm == version
    assert selection.notes[0].code == "assumed-version"
    assert selection.dialect.name in selection.notes[0].message
    assert reason in selection.notes[0].message


def test_a_file_that_fits_the_newest_release_gets_no_note():
    assert select_target(mirtool.loads(function())).llvm == NEWEST
    assert found(function()) == []


def test_a_misspelt_name_changes_no_version():
    text = function("$x0 = ADDXrrr $x1, $x2", "hasEHCatchret: false")
    assert select_target(mirtool.loads(text)).llvm == 20
    assert found(text) == [("note", "assumed-version"), ("error", "unknown-opcode")]
    assert found(function("$x0 = ADDXrrr $x1, $x2")) == [("error", "unknown-opcode")]


def test_a_rule_that_only_older_versions_lack_is_no_evidence():
    text = function("$x0 = LDRXui $x1, -1")
    assert ("error", "aarch64-offset-range") in found(text)
    assert ("error", "aarch64-offset-range") not in found(text, llvm=19)


@pytest.mark.parametrize("name", ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"])
def test_the_checkout_counts_before_the_file_and_after_the_options(tmp_path, name):
    module = in_checkout(tmp_path, function(header="hasEHCatchret: false"), 21, name=name)
    assert [each.code for each in mirtool.verify(module)] == ["unknown-key"]
    assert mirtool.verify(module, TargetOptions(llvm=20)) == []


def test_in_a_newer_checkout_only_what_is_certain_is_an_error(tmp_path):
    text = function("NEW_OPCODE\n    B %bb.7", "newKey: true")
    diagnostics = mirtool.verify(in_checkout(tmp_path, text, NEWEST + 1, 0, "git"))
    by_code = {each.code: each for each in diagnostics}
    assert by_code["undefined-block"].severity == "error"
    for code in ("unknown-key", "unknown-opcode"):
        assert by_code[code].severity == "warning"
        assert "mirtool init" in by_code[code].message


def test_a_branch_on_the_way_to_a_release_may_have_the_keys_of_either_side(tmp_path):
    text = function(header="hasEHCatchret: false\nhasEHContTarget: false")
    diagnostics = mirtool.verify(in_checkout(tmp_path, text, 21, 0, "git"))
    assert [each.code for each in diagnostics] == ["other-tables"]


def test_the_main_branch_is_not_the_newest_release(cli):
    text = function(header="registers: [{id: 0, class: gpr32, anti-hints: []}]")
    result = cli("check", "--llvm", NEWEST, "-", stdin=text)
    assert result.status == 1
    assert "needs LLVM's main branch (--llvm main)" in result.out
    assert cli("check", "--llvm", "main", "-", stdin=text).status == 0


def test_a_fork_may_have_its_own_syntax_and_state_but_a_known_target_may_not():
    header = "stack: [{id: 0, size: 4}]\nmachineFunctionInfo: {isStackified: true}"
    text = function("KILL %stack.0 + 3", header, "llc %s")
    assert found(text.replace("llc", "llc -mtriple=mos")) == [("note", "no-target")]
    errors = [code for severity, code in found(text, mtriple="aarch64") if severity == "error"]
    assert errors == ["unknown-key", "unsupported-syntax"]


def test_llvm_23_cannot_read_the_memory_group_that_it_prints():
    line = 'INLINEASM &"", sideeffect mayload attdialect, mem:m, $rdi, 1, $noreg, 0, $noreg'
    assert found(function(line, run="llc -mtriple=x86_64 %s")) == [("error", "unsupported-syntax")]


def test_llvm_23_takes_a_typed_number_in_inline_assembly_for_a_group():
    text = function('INLINEASM &"", 1, 13, i32 1')
    assert found(text, llvm=23) == [("error", "unsupported-syntax")]
    assert found(text, llvm=22) == []


def test_a_run_line_that_was_edited_in_the_model_counts():
    module = mirtool.loads(function())
    module.comments[0] = module.comments[0].replace("aarch64", "riscv64")
    assert select_target(module).triple == "riscv64"
