"""`mirtool fmt`."""

import pytest

import mirtool.syntax.print_body

LOOSE = "# note\nname: f\nlegalized: no\nbody: |\n bb.0: ; entry\n  $x0   =  COPY $x1\n"
TIDY = (
    "# note\n---\nname:            f\nlegalized:       false\nbody:             |\n"
    "  bb.0: ; entry\n    $x0 = COPY $x1\n...\n"
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.mir").write_text(LOOSE)
    return tmp_path / "a.mir"


def test_it_prints_to_standard_output_and_leaves_the_file(cli, path):
    assert cli("fmt", path)[:2] == (0, TIDY)
    assert path.read_text() == LOOSE


def test_check_and_diff_report_until_the_file_is_formatted(cli, path):
    assert cli("fmt", "--check", path.parent)[:2] == (1, f"{path}\n")
    assert "-legalized: no\n" in cli("fmt", "--diff", path).out
    path.chmod(0o640)
    assert cli("fmt", "-i", path).status == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == (TIDY, 0o640)
    assert cli("fmt", "--check", path)[:2] == (0, "")


def test_line_ends_stay(cli, path):
    path.write_bytes(LOOSE.replace("\n", "\r\n").encode())
    cli("fmt", "-i", path)
    assert path.read_bytes().decode() == TIDY.replace("\n", "\r\n")


def test_simplify_drops_defaults(cli):
    out = cli("fmt", "--simplify", "-mtriple=aarch64", "-", stdin=LOOSE).out
    assert out == TIDY.replace("legalized:       false\n", "")


def test_a_result_that_reads_back_otherwise_is_not_written(cli, path, monkeypatch):
    monkeypatch.setattr(mirtool.syntax.print_body, "format_instruction", lambda *_: "NOP")
    status, _, err = cli("fmt", "-i", path)
    assert (status, path.read_text()) == (2, LOOSE)
    assert "would not read back" in err


def test_a_file_with_a_mistake_stops_no_other(cli, path):
    (path.parent / "0.mir").write_text("name: f\nbody: |\n  bb.0:\n    $x0 = \n")
    status, _, err = cli("fmt", "-i", path.parent)
    assert (status, path.read_text()) == (1, TIDY)
    assert "0.mir:4:10: error: expected an opcode" in err


RUN = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s\n"
ESCAPED_RUN = 'name: f\nbody: |\n  bb.0:\n    BL &"\\52UN: touch victim"\n'


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (f"{RUN}# CHECK: [[@LINE+2]]:1: warning\n{LOOSE}", "this check counts lines"),
        (f"{RUN}# CHECK: a.mir:4:1: warning\n{LOOSE}", "this check counts lines"),
        (RUN.replace("llc", "not llc") + LOOSE, "llc's error messages"),
        (f"# RUN: sed 's/legalized: no//' %s | llc -x mir\n{LOOSE}", "sed reads its text"),
        (f"{RUN}---\n# CHECK: b\nselected: no\n# CHECK: a\nname: f\n", "the order of its checks"),
        (RUN + ESCAPED_RUN, "what lit reads"),
        (ESCAPED_RUN, "what lit reads"),
        (RUN + ESCAPED_RUN.replace("\\52UN", "\\43HECK"), "of its checks"),
    ],
)
def test_a_test_that_formatting_could_break_is_left_alone(cli, path, test, reason):
    path.write_text(test)
    status, _, err = cli("fmt", "-i", path)
    assert (status, path.read_text()) == (0, test)
    assert reason in err
    assert cli("fmt", "--check", path)[:2] == (0, "")


def test_any_other_test_is_formatted(cli):
    checks = f"{RUN}# CHECK: name: f\n"
    assert cli("fmt", "-", stdin=checks + LOOSE) == (0, checks + TIDY, "")


def test_simplify_makes_no_run_line_of_a_name(cli):
    status, out, err = cli("simplify", "-mtriple=aarch64", "-", stdin=ESCAPED_RUN)
    assert (status, out) == (2, "")
    assert "lit would find 'RUN: touch victim" in err
