"""The page that `run` and `sweep` write under `--html`."""

import gzip
import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from itertools import accumulate

import pytest

from mirtool.report.changes import History
from mirtool.report.page import Cell, Panel, Row, Section, render_page
from mirtool.selection import TargetOptions

MARKUP = """</pre></template><img src=x onerror="alert('$title')">&amp;"""
TEXT = """\
# RUN: llc -mtriple=aarch64 %s
---
name: f
body: |
  bb.0:
    %0:_(s32) = COPY $w0
    %1:_(s32) = nsw G_ADD %0, %0
    $w0 = COPY %1(s32)
...
---
name: g
body: |
  bb.0:
    RET_ReallyLR
...
"""
PLUGIN = """
from mirtool.pipeline import machine_pass

@machine_pass("idle")
def idle(function, context):
    pass

@machine_pass("drop-flags")
def drop_flags(function, context):
    for instruction in function.instructions():
        instruction.flags = ()

@machine_pass("fail")
def fail(function, context):
    raise ValueError(f"no luck with {function.name}")
"""


class Page(HTMLParser):
    """What a reader finds in a report."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.rows, self.panels = [], {}
        self._cell = self._panel = None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.addresses += (attributes[key] for key in ("href", "src") if key in attributes)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self._cell = {"label": ""}
            self.rows[-1].append(self._cell)
        self._panel = attributes.get("id") == "panels"
        if self._cell:
            self._cell |= attributes

    def handle_endtag(self, tag):
        self._cell = None if tag in ("th", "td") else self._cell
        self._panel = None

    def handle_data(self, data):
        if self._panel:
            packed = json.loads(gzip.decompress(b64decode(data)))
            for index, panel in enumerate(packed["panels"]):
                self.panels[f"#p{index}"] = "".join(
                    f"{part['caption']}\n"
                    + "".join(f"{packed['lines'][at]}\n" for at in accumulate(part["steps"]))
                    for part in panel["parts"]
                )
            return
        self.text += data
        if self._cell:
            self._cell["label"] += data

    def labels(self):
        return [[cell["label"] for cell in row] for row in self.rows]

    def cell(self, row, column):
        labels = self.labels()
        return self.rows[[each[0] for each in labels].index(row)][labels[0].index(column)]

    def click(self, row, column):
        return self.panels[self.cell(row, column)["href"]]


@pytest.fixture
def report(cli, tmp_path):
    def report(*arguments, stdin=""):
        status = cli(*arguments, "--html", tmp_path / "report.html", stdin=stdin).status
        return status, Page((tmp_path / "report.html").read_text("utf-8"))

    return report


@pytest.fixture
def run_python_passes(report, tmp_path, monkeypatch):
    (tmp_path / "passes.py").write_text(PLUGIN)
    monkeypatch.setenv("PATH", str(tmp_path))  # They need no llc.
    arguments = ("run", "-", "--plugin", tmp_path / "passes.py", "--passes")
    return lambda passes, text=TEXT: report(*arguments, passes, stdin=text)


def test_a_run_has_functions_by_passes_and_a_diff_behind_a_change(run_python_passes):
    status, page = run_python_passes("idle,drop-flags")
    assert status == 0
    assert page.labels() == [
        ["pass", "f", "g"],
        ["input", "view", "view"],
        ["idle", "·", "·"],
        ["drop-flags", "changed", "·"],
    ]
    changed = re.findall(r"^([-+]) *(.*)", page.click("drop-flags", "f"), re.MULTILINE)
    assert [(sign, "G_ADD" in line, "nsw" in line) for sign, line in changed[:2]] == [
        ("-", True, True),
        ("+", True, False),
    ]
    assert "RET_ReallyLR" in page.click("input", "g")
    assert page.click("drop-flags", "f").startswith("3 instructions, 2 copies, 0 spills\n")


def test_a_failure_is_marked_and_explained(run_python_passes):
    status, page = run_python_passes("fail", TEXT.replace("name: f", 'name: "<i>&amp;"'))
    assert (status, page.cell("fail", "<i>&amp;")["class"]) == (1, "failed")
    assert "no luck with <i>&amp;" in page.click("fail", "<i>&amp;")


def test_a_fault_of_the_input_is_shown_with_its_line(run_python_passes):
    _, page = run_python_passes("idle", TEXT.replace("COPY $w0", "COPY $w99"))
    assert "[unknown-register]\n%0:_(s32) = COPY $w99" in page.click("input", "f")


def test_the_page_needs_nothing_else(run_python_passes):
    _, page = run_python_passes("drop-flags")
    assert set(page.addresses) == {"data:,", *page.panels}
    assert not re.search(r"url\(|@import|https?:|fetch\(", page.text)


def test_all_text_stays_text():
    def page_of(text):
        parts = tuple(Section(text, text, style) for style in ("plain", "diff", "fault"))
        rows = [Row(text, [Cell(text, "changed", Panel(text, parts))])]
        return Page(render_page(text, [text], text, [text], rows))

    page, harmless = page_of(MARKUP), page_of("WORD")
    assert (page.tags, page.addresses) == (harmless.tags, harmless.addresses)
    assert page.text == harmless.text.replace("WORD", MARKUP)
    assert page.rows[0][1]["title"] == MARKUP
    assert page.panels["#p0"] == f"{MARKUP}\n" * 6


def test_a_change_in_the_body_is_kept_apart_from_one_in_the_header():
    history = History(TargetOptions())
    history.step("input", TEXT)
    after = TEXT.replace("nsw ", "").replace("name: f", "name: f\nlegalized: true")
    change = history.step("pass", after)["f"]
    assert change.diff.startswith("@@ bb.0 @@\n")
    assert change.header_diff == "+legalized: true\n"


def test_renumbering_does_not_hide_the_real_change():
    history = History(TargetOptions())
    history.step("input", TEXT)
    change = history.step("pass", TEXT.replace("%0", "%7").replace("nsw ", ""))["f"]
    assert (change.by_meaning, change.since) == (True, "input")
    assert [line[0] for line in change.diff.splitlines() if line[0] in "+-"] == ["-", "+"]


def test_a_text_that_does_not_parse_is_compared_as_text():
    history = History(TargetOptions())
    history.step("input", TEXT)
    change = history.step("pass", TEXT.replace("nsw", "((("))["f"]
    assert not change.by_meaning
    assert "\n+    %1:_(s32) = ((( G_ADD %0, %0\n" in change.diff


def test_a_fallback_from_ir_names_its_cause(report, corpus, llc):
    path = corpus / "workloads/fallback.ll"
    _, page = report("run", path, "--global-isel", "--stop-after", "legalizer")
    (cell,) = [cell for row in page.rows for cell in row if cell["label"] == "gave-up"]
    assert cell["class"] == "doubtful"
    assert "GlobalISel gave up:\nunable to" in page.panels[cell["href"]]


def test_a_sweep_has_verdicts_and_what_reproduces_them(report, corpus, llc):
    path = corpus / "field-reports/shared-slot-debug-vars.ll"
    _, page = report("sweep", path, "--stop-after", "localstackalloc")
    assert page.labels()[0][:2] == ["pass", "verdict"]
    assert page.cell("finalize-isel", "verdict")["label"] == "stable"
    assert "To reproduce it:" in page.click("stack-coloring", "verdict")
    assert "LIFETIME_START" in page.click("stack-coloring", page.labels()[0][2])
