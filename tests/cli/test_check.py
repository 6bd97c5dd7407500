"""`mirtool check` and `mirtool explain`, as a user calls them."""

import json
import os
import pty
import subprocess
import sys
import termios

import pytest

from mirtool.checking import checker

HEAD = "# RUN: llc -mtriple=aarch64 %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
VALID = HEAD + "    RET_ReallyLR\n"
FAULTY = HEAD + "    $x0 = COPY $x33\n"
DOUBTFUL = VALID + "...\nname: g\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


def codes(cli, *arguments):
    files = json.loads(cli("check", "--format", "json", *arguments).out)["files"]
    return {file["path"]: [each["code"] for each in file["diagnostics"]] for file in files}


def test_text_shows_the_place_the_line_and_a_caret(cli, write):
    status, out, err = cli("check", write("a.mir", FAULTY))
    assert out.splitlines() == [
        "a.mir:7:16: error: AArch64 has no register '$x33'; did you mean '$x3'? [unknown-register]",
        "    7 |     $x0 = COPY $x33",
        "      |                ^~~~",
    ]
    assert (status, err) == (1, "1 file, 1 error, 0 warnings\n")


def test_json_lists_every_file_with_its_path_as_given(cli, write):
    _, out, _ = cli("check", "--format", "json", "./" + write("a.mir", VALID), "-", stdin=FAULTY)
    clean, faulty = json.loads(out)["files"]
    assert clean == {"path": "./a.mir", "diagnostics": []}
    (diagnostic,) = faulty["diagnostics"]
    assert diagnostic.pop("message").startswith("AArch64 has no register")
    assert diagnostic == {
        "severity": "error",
        "code": "unknown-register",
        "line": 7,
        "column": 16,
        "function": "f",
    }


def test_a_warning_fails_only_under_strict(cli, write):
    path = write("a.mir", DOUBTFUL)
    assert (cli("check", path).status, cli("check", "--strict", path).status) == (0, 1)
    assert cli("check", "--strict", "--ignore", "missing-document-start", path).status == 0


def test_one_bad_file_stops_no_other(cli, write):
    paths = "missing.mir", write("latin.mir", b"name: \xe9\n"), write("a.mir", FAULTY)
    expected = dict(zip(paths, (["unreadable"], ["not-mir"], ["unknown-register"]), strict=True))
    assert codes(cli, *paths) == expected
    assert cli("check", *paths).status == 2


def test_a_folder_gives_the_same_order_on_any_number_of_cores(cli, write):
    for number in range(40):
        write(f"tests/{number % 3}/{number}.mir", FAULTY if number % 2 else VALID)
    one, two = (codes(cli, "-j", jobs, "tests") for jobs in (1, 2))
    assert list(one.items()) == list(two.items())
    assert list(one) == sorted(one)
    assert len(one) == 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--ignore", "unknown-opcod", "a.mir"], "did you mean 'unknown-opcode'"),
        (["check", "-mtriple=z80", "a.mir"], "no target for 'z80'"),
        (["check", "--plugin", "none.py", "a.mir"], "cannot read the plugin none.py"),
        (["check", "-j", "0", "a.mir"], "not a whole number from 1"),
        (["check", "--fix", "-"], "cannot take standard input"),
        (["chekc"], "did you mean 'check'"),
        (["explain", "nonsense"], "there is no code 'nonsense'"),
    ],
)
def test_a_wrong_call_exits_with_2(cli, write, arguments, message):
    write("a.mir", VALID)
    status, _, err = cli(*arguments)
    assert (status, message in err) == (2, True)


def test_explain_shows_both_examples(cli):
    out = cli("explain", "missing-implicit-operand").out
    assert "$w0 = ADDSWrr $w1, $w2\n" in out
    assert "implicit-def $nzcv" in out
    assert "\nundefined-block  " in cli("explain").out


PLUGIN = '''
from mirtool.verifier import instruction_rule

@instruction_rule("RET_ReallyLR", target="AArch64")
def bare_return(context):
    """Our returns name their result."""
    if not context.operands:
        yield context.finding("this return has no result")
'''


def test_a_plugin_adds_a_rule(cli, write):
    plugin, path = write("ours.py", PLUGIN), write("a.mir", VALID)
    assert codes(cli, "--plugin", plugin, path) == {path: ["bare-return"]}
    assert codes(cli, path) == {path: []}
    assert "name their result" in cli("explain", "--plugin", plugin, "bare-return").out


def test_a_plugin_s_exception_names_its_line(cli, write):
    plugin = write("broken.py", PLUGIN.replace("context.operands", "context.operands[3]"))
    status, _, err = cli("check", "--plugin", plugin, write("a.mir", VALID))
    assert status == 2
    assert "broken.py:7: the plugin raised IndexError" in err


class TestFix:
    BROKEN = HEAD + (
        "    successors: %bb.1 ; both?\n"
        "    $w0 = ADDSWrr $w1, $w2 ; sum\n"
        "    Bcc 0, %bb.2\n"
        "  bb.1:\n"
        "  bb.2:\n"
        "    $w3 = COPY $w0\n"
    )
    REPAIRED = HEAD + (
        "    successors: %bb.1, %bb.2 ; both?\n"
        "    liveins: $w1, $w2\n"
        "    $w0 = ADDSWrr $w1, $w2, implicit-def $nzcv ; sum\n"
        "    Bcc 0, %bb.2, implicit $nzcv\n"
        "  bb.1:\n"
        "  bb.2:\n"
        "    $w3 = COPY $w0\n"
    )

    @pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
    def test_safe_repairs_are_made_and_the_rest_is_reported(self, cli, write, tmp_path, end):
        path = write("a.mir", "\ufeff" + self.BROKEN.replace("\n", end))
        status, out, err = cli("check", "--fix", path)
        assert (tmp_path / path).read_bytes().decode() == "\ufeff" + self.REPAIRED.replace(
            "\n", end
        )
        assert (status, err) == (1, "1 file, 1 error, 0 warnings; 5 fixed\n")
        assert "a.mir:13:16: error: $w0 has no value here" in out

    def test_a_guess_is_not_made(self, cli, write, tmp_path):
        assert cli("check", "--fix", write("a.mir", FAULTY)).status == 1
        assert (tmp_path / "a.mir").read_text() == FAULTY


class TestSettings:
    def test_they_are_defaults_for_the_folders_below(self, cli, write, monkeypatch):
        write("mirtool.toml", 'llvm = 19\nmtriple = "aarch64"\nignore = ["missing-document-start"]')
        write("tests/a.mir", "name: f\nisSSA: true\n...\nname: g\nbody: |\n  bb.0:\n    RET64\n")
        monkeypatch.chdir("tests")
        assert codes(cli, "a.mir") == {"a.mir": ["unknown-key", "unknown-opcode"]}
        assert codes(cli, "--llvm", "21", "-mtriple=x86_64", "a.mir") == {"a.mir": []}

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("lvm = 19", "did you mean 'llvm'"),
            ('llvm = "19"', "takes a version"),
            ("[", "not TOML"),
        ],
    )
    def test_a_mistake_names_the_file(self, cli, write, text, message):
        write("mirtool.toml", text)
        status, _, err = cli("check", write("a.mir", VALID))
        assert (status, "mirtool.toml: " in err, message in err) == (2, True, True)


def test_github_annotations_keep_text_as_text(cli, write):
    path = write("a,b:c.mir", 'name: f\n"x\\n::stop-commands::100%": 1\n')
    out = cli("check", "--format", "github", "--select", "unknown-key", path).out
    assert out.startswith("::error file=a%2Cb%3Ac.mir,line=2,col=1,")
    assert out.endswith("::there is no key 'x%0A::stop-commands::100%25' here\n")


def test_sarif_places_each_result_and_describes_its_rule(cli, write):
    (run,) = json.loads(cli("check", "--format", "sarif", write("a b.mir", FAULTY)).out)["runs"]
    (result,), (rule,) = run["results"], run["tool"]["driver"]["rules"]
    assert (result["ruleId"], result["level"], rule["id"]) == (
        "unknown-register",
        "error",
        "unknown-register",
    )
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.mir"},
        "region": {"startLine": 7, "startColumn": 16, "endColumn": 20},
    }


@pytest.mark.parametrize(("no_color", "is_colored"), [("", True), ("1", False)])
def test_a_terminal_gets_color_and_a_progress_bar(write, no_color, is_colored):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [
        sys.executable,
        "-m",
        "mirtool",
        "check",
        write("a.mir", FAULTY),
        write("b.mir", VALID),
    ]
    subprocess.run(command, stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": no_color})
    shown = os.read(ours, 2**16).decode()
    assert ("\x1b[1;31merror:" in shown, "/2 [" in shown) == (is_colored, True)


def test_a_closed_pipe_is_quiet(write):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "mirtool", "check", write("a.mir", FAULTY)]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_llc_s_own_complaint_is_placed_on_the_user_s_line(cli, write, llc):
    path = write("a.mir", HEAD + "    %7:gpr64 = MOVi64imm 1\n    $x0 = ADDXrr %7\n")
    (file,) = json.loads(cli("check", "--format", "json", "--llc", llc.path, path).out)["files"]
    assert {(each["code"], each["line"]) for each in file["diagnostics"]} == {
        ("wrong-operand-count", 8),
        ("llc", 8),
    }


def test_a_bug_of_ours_in_one_file_stops_no_other(cli, write, monkeypatch):
    def parse_badly(text, path):
        return parse(text, path) if text != VALID else 1 / 0

    parse = checker.parse
    monkeypatch.setattr(checker, "parse", parse_badly)
    found = codes(cli, write("a.mir", VALID), write("b.mir", FAULTY))
    assert found == {"a.mir": ["internal-error"], "b.mir": ["unknown-register"]}


def test_the_settings_turn_lit_on_and_exclude_files(cli, write):
    write("mirtool.toml", "lit = true\nexclude = ['Inputs']")
    write("Inputs/b.mir", FAULTY)
    write("a.mir", FAULTY.replace("llc", "not llc"))
    assert cli("check", ".") == (0, "", "1 file, 0 errors, 0 warnings; 1 expected to fail\n")
    assert cli("check", "--no-lit", ".").status == cli("check", "Inputs/b.mir").status == 1


def test_fix_leaves_a_fault_that_the_file_tests(cli, tmp_path):
    text = "# RUN: not llc -mtriple=aarch64 %s\nname: f\nbody: |\n  bb.0:\n"
    text += "    $w0 = ADDSWrr $w1, $w2\n"
    (path := tmp_path / "a.mir").write_text(text)
    assert (cli("check", "--fix", path).status, path.read_text()) == (1, text)
