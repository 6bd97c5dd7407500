"""The pytest plugin, in pytest runs of its own."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from mirtool.llvm import run_process

RUN = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o -\n"
GOOD = "---\nname: good\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n"
BAD = "---\nname: bad\nbody: |\n  bb.0:\n    B %bb.9\n...\n"


@pytest.fixture
def run_pytest(tmp_path):
    """Writes files, runs pytest on their folder, and gives each test's outcome and the output."""

    def run(files, *arguments, env=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "pytest", "-p", "mirtool.pytest_plugin", "-v", *arguments]
        env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", **(env or {})}
        output = run_process(command, cwd=tmp_path, env=env).stdout
        return dict(re.findall(r"^(\S+::\S+) ([A-Z]+)", output, re.MULTILINE)), output

    return run


def test_it_is_an_entry_point():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
    assert project["project"]["entry-points"]["pytest11"] == {"mirtool": "mirtool.pytest_plugin"}


def test_unasked_it_collects_and_imports_nothing(run_pytest):
    test = """
import sys
def test_imports():
    loaded = {name for name in sys.modules if name.startswith(("mirtool", "pydantic", "ruamel"))}
    assert loaded == {"mirtool", "mirtool.lazy", "mirtool.pytest_plugin"}
"""
    outcomes, _ = run_pytest({"a.mir": RUN + BAD, "test_a.py": test})
    assert outcomes == {"test_a.py::test_imports": "PASSED"}


def test_each_function_is_a_test(run_pytest):
    files = {"a.mir": RUN + BAD + GOOD, "ir.mir": "define void @f() {\n  ret void\n}\n"}
    outcomes, output = run_pytest(files, "--mir", "--continue-on-collection-errors")
    assert outcomes == {"a.mir::bad": "FAILED", "a.mir::good": "PASSED"}
    assert re.search(r"a\.mir:6:7: error: .*bb\.9", output)
    assert "this is LLVM IR, not MIR" in output
    assert "Traceback" not in output


def test_folders_in_the_configuration_and_warnings(run_pytest):
    call = "ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp\n    BL &g\n    "
    call += "ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp"
    files = {
        "pytest.ini": "[pytest]\nmir_paths = here\n",
        "here/a.mir": RUN + GOOD.replace("RET_ReallyLR", call),
        "there/a.mir": RUN + BAD,
    }
    assert run_pytest(files)[0] == {"here/a.mir::good": "PASSED"}
    assert run_pytest(files, "--mir-strict")[0] == {"here/a.mir::good": "FAILED"}


def test_llc_can_judge_too(run_pytest, llc):
    ir = "--- |\n  define void @good() {\n    ret i32 no\n  }\n...\n"  # mirtool does not check IR.
    files = {"a.mir": RUN + ir + GOOD, "b.mir": RUN + BAD + GOOD}
    outcomes, output = run_pytest(files, "--mir", f"--mir-llc={llc.path}")
    assert outcomes == {"a.mir::good": "FAILED", "b.mir::bad": "FAILED", "b.mir::good": "PASSED"}
    assert "[llc]" in output


FIXTURE_TESTS = f"""
def mir(*lines):
    return {RUN!r} + "name: f\\nbody: |\\n  bb.0:\\n" + "".join(f"    {{x}}\\n" for x in lines)

END = "RET_ReallyLR implicit $w0"
BEFORE = mir("%0:gpr32 = MOVi32imm 7", "%1:gpr32 = MOVi32imm 8", "$w0 = COPY %1", END)

def test_same(mir_run_pass, assert_same_mir):
    after = mir_run_pass(BEFORE, "dead-mi-elimination")
    expected = mir("%kept:gpr32 = MOVi32imm 8", "$w0 = COPY %kept", END)
    assert_same_mir(after, mir_run_pass(expected, "none"))

def test_different(mir_run_pass, assert_same_mir):
    assert_same_mir(mir_run_pass(BEFORE, "dead-mi-elimination"), BEFORE)

def test_no_such_pass(mir_run_pass):
    mir_run_pass(BEFORE, "no-such-pass")
"""


def test_the_fixtures(run_pytest, llc):
    outcomes, output = run_pytest({"test_a.py": FIXTURE_TESTS}, f"--mir-llc={llc.path}")
    assert list(outcomes.values()) == ["PASSED", "FAILED", "FAILED"]
    assert re.search(r"^E +-.*MOVi32imm 7", output, re.MULTILINE)
    assert "no-such-pass is not registered" in output


def test_without_llc_the_fixtures_skip(run_pytest, tmp_path):
    outcomes, _ = run_pytest({"test_a.py": FIXTURE_TESTS}, env={"PATH": str(tmp_path)})
    assert list(outcomes.values()) == ["SKIPPED"] * 3
