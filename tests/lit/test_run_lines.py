import pytest

from mirtool.lit.run_lines import Command, first_llc_command, run_lines, target_options


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# RUN: llc -mtriple=arm64 %s", {"mtriple": "arm64"}),
        ("#RUN: llc --mtriple arm64 -mcpu a53", {"mtriple": "arm64", "mcpu": "a53"}),
        ("; RUN: not --crash /usr/bin/llc-22 -march=x86 2>&1|FileCheck", {"march": "x86"}),
        ("# RUN: llc %s \\\r\n# RUN:\t-mtriple=arm64\r\n", {"mtriple": "arm64"}),
        ("# RUN: llc -mattr=\"+a\",+b -mattr '-c' -mattr -d", {"mattr": "+a,+b,-c,-d"}),
        ("# RUN: llc -mcpu=a -mcpu=b", {"mcpu": "b"}),
        ("# RUN: llc %s | llc -mtriple=arm64", {}),
        ("# RUN: opt -mtriple=x86_64 %s|llc -mtriple=arm64", {"mtriple": "arm64"}),
        ("# RUN: rm -rf %t && env A=1 llc -mtriple=arm64 <%s", {"mtriple": "arm64"}),
        ("# RUN: echo llc -mtriple=x86_64\n# RUN: llc -mtriple=arm64", {"mtriple": "arm64"}),
        ("# RUN: %if arm %{ llc -mtriple=arm64 %} %else %{ llc -mcpu=b %}", {"mtriple": "arm64"}),
        ("# RUN: llc -mtriple=arm64 \\", {"mtriple": "arm64"}),
        ("# RUN: llc -mtriple", {"mtriple": ""}),
        ("# RUN: llvm-reduce -mtriple=arm64 %s\n# RUN: FileCheck %s", {"mtriple": "arm64"}),
        ("name: f", {}),
    ],
)
def test_target_options(text, expected):
    assert target_options(text) == expected
    assert target_options(text.split("\n")) == expected


def test_a_line_becomes_pipelines_of_commands():
    text = (
        "# first\n"
        "# RUN: not --crash llc -run-pass a --run-pass=b < %s 2>&1 \\\n"
        "# RUN:   | FileCheck --implicit-check-not='a | b' %s && not rm a\\ b\n"
        "# RUN: true\n"
    )
    first, second = run_lines(text)
    llc = Command(
        "llc", ("-run-pass", "a", "--run-pass=b"), (("<", "%s"), ("2>&", "1")), True, True
    )
    assert (first.line, second.line) == (2, 4)
    assert first.pipelines == [
        [llc, Command("FileCheck", ("--implicit-check-not=a | b", "%s"))],
        [Command("rm", ("a b",), expects_failure=True)],
    ]
    assert first_llc_command(text) == llc
    assert (llc.values("run-pass"), llc.value("run-pass")) == (["a", "b"], "b")
    assert (llc.has("run-pass"), llc.has("a"), llc.value("mcpu")) == (True, False, None)
