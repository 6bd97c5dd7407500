"""The verifier's verdict on the corpus: valid files, marked faults, and faults from the field."""

import csv
import re
from pathlib import Path

import pytest

from mirtool import Severity, TargetOptions
from mirtool.checking import Checker
from mirtool.dialect import MAIN
from mirtool.selection import select_target

CORPUS = Path(__file__).parents[2] / "corpus"
EXPECTATION = re.compile(r"[;#] expect: ([-\w, ]+)")


def each_file(folder):
    files = sorted((CORPUS / folder).rglob("*.mir"))
    return pytest.mark.parametrize("path", files, ids=lambda path: path.stem)


def check(path, llvm=None):
    return Checker(options=TargetOptions(llvm=llvm)).check_text(path.read_text())


def faults(path, llvm=None):
    return [each for each in check(path, llvm)[1] if each.severity is not Severity.NOTE]


@each_file("valid")
def test_what_llc_wrote_has_no_error(path):
    assert [each for each in faults(path, 22) if each.severity is Severity.ERROR] == []


@each_file("invalid")
def test_each_marked_line_gets_its_diagnostic_and_no_other_line_gets_one(path):
    expected = [
        (number, code)
        for number, line in enumerate(path.read_text().split("\n"), 1)
        if (match := EXPECTATION.search(line))
        for code in match[1].replace(",", " ").split()
    ]
    assert expected
    assert sorted((each.line, each.code) for each in faults(path)) == sorted(expected)


@each_file("invalid")
def test_llc_refuses_what_has_an_error(path, llc):
    module, found = check(path)
    result = llc.with_flags(select_target(module).llc_flags).reprint(path.read_text())
    assert result.ok == all(each.severity is not Severity.ERROR for each in found)


with (CORPUS / "field-reports" / "index.tsv").open() as index:
    REPORTS = [row for row in csv.DictReader(index, delimiter="\t") if row["file"].endswith(".mir")]


@pytest.mark.parametrize("row", REPORTS, ids=lambda row: row["file"])
def test_a_field_report_gets_its_right_answer(row):
    path, answer = CORPUS / "field-reports" / row["file"], row["right answer"]
    found = faults(path, llvm=MAIN if row["file"].startswith("new-") else 22)
    errors = [each for each in found if each.severity is Severity.ERROR]
    if match := re.search(r"invalid.*?, line ([\d, ]*\d)", answer):
        lines = [int(line) for line in match[1].split(",")]
        # The row of `savePoint` does not name the line of `restorePoint`, which has its fault too.
        text = path.read_text().split("\n")
        assert {each.line for each in found if "restorePoint" not in text[each.line - 1]} == set(
            lines
        )
        assert errors == ([] if row["llc 22 and its tools"].startswith("accepted") else found)
    else:
        assert errors == []
    if match := re.search(r"warn at line (\d+)", answer):
        assert [each.line for each in found] == [int(match[1])]
    if match := re.search(r"^valid on (\d+);", answer):
        assert faults(path, llvm=int(match[1])) == []
    if row["file"].startswith("new-"):
        assert any(each.severity is Severity.ERROR for each in faults(path, llvm=22))
