import pytest

from mirtool.lit import Command, Flag, Role, read_check_lines, read_flags, read_script
from mirtool.lit.features import holds


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# RUN: llc -mtriple=arm64 %s", {"mtriple": "arm64"}),
        ("#RUN: llc --mtriple arm64 -mcpu a53", {"mtriple": "arm64", "mcpu": "a53"}),
        ("; RUN: not --crash /usr/bin/llc-22 -march=x86 2>&1|FileCheck", {"march": "x86"}),
        ("\ufeff# RUN: llc %s \\\r\n# RUN:\t-mtriple=arm64\r\n", {"mtriple": "arm64"}),
        ("# RUN: llc -mattr=\"+a\",+b -mattr '-c' -mattr -d", {"mattr": "+a,+b,-c,-d"}),
        ("# RUN: llc -mcpu=a -mcpu=b", {"mcpu": "b"}),
        ("# RUN: llc %s | llc -mtriple=arm64", {}),
        ("# RUN: opt -mtriple=x86_64 %s|llc -mtriple=arm64", {"mtriple": "arm64"}),
        ("# RUN: rm -rf %t && env A=1 llc -mtriple=arm64 <%s", {"mtriple": "arm64"}),
        ("# RUN: echo llc -mtriple=x86_64\n# RUN: llc -mtriple=arm64", {"mtriple": "arm64"}),
        ("# RUN: %if arm %{ llc -mtriple=arm64 %} %else %{ llc -mcpu=b %}", {"mtriple": "arm64"}),
        ("# RUN: llc -mtriple=arm64 \\", {"mtriple": "arm64"}),
        ("# RUN: llc -mtriple", {}),
        ("# RUN: llvm-reduce -mtriple=arm64 %s\n# RUN: FileCheck %s", {"mtriple": "arm64"}),
        ("# END.\n# RUN: llc -mtriple=arm64", {}),
        ("# THE END. Or not\n# RUN: llc -mtriple=arm64", {"mtriple": "arm64"}),
        ("name: f", {}),
    ],
)
def test_target_options(text, expected):
    assert read_script(text).target_options == expected
    assert read_script(text.split("\n")).target_options == expected


def test_a_line_becomes_pipelines_of_commands():
    first, second = read_script(
        "# first\n"
        "# RUN: not --crash llc -run-pass a --run-pass=b < %s 2>&1 \\\n"
        "# RUN:   | FileCheck --implicit-check-not='a | b' %s && not rm a\\ b\n"
        "# RUN: echo %(line-1)\n"
    ).run_lines
    llc = Command(
        "llc", ("-run-pass", "a", "--run-pass=b"), (("<", "%s"), ("2>&", "1")), True, True
    )
    assert (first.line, second.line, second.text) == (2, 4, "echo 3")
    assert first.pipelines == (
        (llc, Command("FileCheck", ("--implicit-check-not=a | b", "%s"))),
        (Command("rm", ("a b",), expects_failure=True),),
    )


def test_flags_are_normalised_and_have_roles():
    line = "-O0 --target-abi lp64 -verify-machineinstrs a.mir -p dce -o - -debug-only=x -load x.so"
    flags, source = read_flags(line.split())
    assert source == "a.mir"
    assert [(str(flag), flag.role) for flag in flags] == [
        ("-O0", Role.RESULT),
        ("-target-abi=lp64", Role.RESULT),
        ("-verify-machineinstrs", Role.VERIFYING),
        ("-passes=dce", Role.PASSES),
        ("-o=-", Role.FILES),
        ("-debug-only=x", Role.PRINTING),
        ("-load=x.so", Role.LOADING),
    ]
    assert not Flag("global-isel", "false").is_on


@pytest.mark.parametrize(
    ("line", "must_succeed", "reads_test", "obstacle"),
    [
        ("llc %s", True, True, None),
        ("llc -x mir < %s", True, True, None),
        ("cat %s | llc -x mir", True, True, None),
        ("not llc %s", False, True, None),
        ("llc %s | FileCheck %s || true", False, True, None),
        ("llc %s\n# XFAIL: *", False, True, None),
        ("llc %s -pass-remarks-output=%t.yaml -o %t", True, True, None),
        ("sed s/a/b/ %s | llc", True, False, "llc reads what sed prints, and not this file"),
        ("llc %t.mir", True, False, "llc reads %t.mir, and not this file"),
        ("llc -mcpu=%c %s", True, True, "only lit knows what %c stands for in '-mcpu=%c'"),
    ],
)
def test_what_a_call_reads_and_expects(line, must_succeed, reads_test, obstacle):
    (run,) = read_script(f"# RUN: {line}").llc_runs
    assert (run.must_succeed, run.reads_test, run.obstacle) == (must_succeed, reads_test, obstacle)


def test_the_tests_folder_is_substituted():
    run = read_script("# RUN: llc -profile=%S/in %s", "/tests/a.mir").first_run
    assert (run.result_flags, run.obstacle) == (("-profile=/tests/in",), None)


def test_definitions_are_expanded_and_keep_their_positions():
    first, second = read_script(
        "# DEFINE: %{pass} = dce\n"
        "# DEFINE: %{run} = llc \\\n"
        "# DEFINE:   -run-pass='a',%{pass} %s\n"
        "# RUN: %{run}\n"
        "# REDEFINE: %{pass} = cse\n"
        "# RUN: %{run} -stop-after=b,1 -p 'machine-function(c<x>,require<d>)'\n"
    ).llc_runs
    assert (first.line, first.passes, second.passes) == (4, ("a", "dce"), ("a", "cse"))
    assert [(word.text, word.place) for _, word in second.named_passes()] == [
        ("a", (3, 24)),
        ("cse", (5, 23)),
        ("b", (6, 27)),
        ("c", (6, 52)),
    ]
    assert first.flags[0].value_word.place is None


def test_a_line_past_the_limits_is_refused():
    doubling = "".join(f"# DEFINE: %{{a{n + 1}}} = %{{a{n}}}%{{a{n}}}\n" for n in range(60))
    for text in (doubling + "# RUN: %{a60}", "# RUN: " + "%if a %{ b %} " * 30):
        (line,) = read_script(text).run_lines
        assert "more than" in line.obstacle


def test_each_branch_of_a_condition_is_a_run():
    text = "# RUN: llc %s %if asserts %{ -a %if b %{ -b %} %} %else %{ -c %}\n# UNSUPPORTED: x, y"
    runs = read_script(text).llc_runs
    assert [(run.result_flags, run.needs_assertions) for run in runs] == [
        (("-a", "-b"), True),
        (("-a",), True),
        (("-c",), False),
    ]
    assert runs[2].conditions == ("!(x)", "!(y)", "!(asserts)")


@pytest.mark.parametrize(
    ("condition", "value"),
    [("a || b", True), ("a && b", None), ("!a && b", False), ("!(b || a)", False), ("", None)],
)
def test_conditions_over_unknown_features(condition, value):
    assert holds(condition, {"a": True}) is value


def test_split_file():
    first, second = read_script(
        "# RUN: split-file %s %t\n# RUN: llc %t/a.mir\n# RUN: cd %t && llc b.mir\n"
        "#--- a.mir\nname: a\n\n;--- b.mir\nname: b\n"
    ).llc_runs
    assert (first.part.first_line, first.part.text, first.obstacle) == (5, "name: a\n\n", None)
    assert (second.part.first_line, second.part.text, second.reads_test) == (8, "name: b\n", False)


def test_check_lines():
    text = (
        "# RUN: llc %s | FileCheck %s --check-prefixes=A,A-B -check-prefix C\n"
        "  ; A-B-NEXT: [[X:%[0-9]+]] = {{a{2}}} [[[X]]]\r\n"
        "  RET ; C{LITERAL}: [[x]]\n"
        "# COM: A: hidden\n"
        "# XA: other\n"
    )
    first, second = read_check_lines(text, read_script(text).check_prefixes)
    assert (first.line, first.column, first.prefix, first.suffix) == (2, 5, "A-B", "NEXT")
    assert [(piece.kind, piece.text, piece.column) for piece in first.pieces()] == [
        ("variable", "[[X:%[0-9]+]]", 15),
        ("text", " = ", 28),
        ("regex", "{{a{2}}}", 31),
        ("text", " [", 39),
        ("variable", "[[X]]", 41),
        ("text", "]", 46),
    ]
    assert [piece.kind for piece in second.pieces()] == ["text"]
    assert [line.prefix for line in read_check_lines(text)] == ["A-B", "XA"]
