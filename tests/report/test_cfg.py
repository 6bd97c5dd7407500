"""`mirtool cfg`, judged by what Graphviz makes of it."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

SVG = "{http://www.w3.org/2000/svg}"
TEXT = """\
# RUN: llc -mtriple=aarch64 %s
---
name: f
body: |
  bb.0:
    successors: %bb.1(0x60000000), %bb.2(0x20000000)
    CBZX $x0, %bb.2
  bb.1:
    $x0 = COPY $x1
  bb.2:
    RET_ReallyLR
  bb.3:
    B %bb.2
...
---
name: g
body: |
  bb.0:
    successors: %bb.1, %bb.2
    B %bb.1
  bb.1:
    RET_ReallyLR
  bb.2 (landing-pad):
    RET_ReallyLR
...
"""
AWKWARD = r"""<b>&amp; "q" \N \l ]]> {a|b} é😀"""


@pytest.fixture
def draw(cli, program):
    """The status, and the lines of text in each box or cluster of the picture."""
    program("dot")

    def draw(text, *arguments):
        status, out, err = cli("cfg", "-", "--format", "svg", *arguments, stdin=text)
        assert err == ""
        groups = ElementTree.fromstring(out).iter(f"{SVG}g")
        return status, {
            group.find(f"{SVG}title").text: [
                each.text.replace("\xa0", " ").strip() for each in group.findall(f"{SVG}text")
            ]
            for group in groups
            if group.get("class") in ("node", "cluster")
        }

    return draw


def test_blocks_hold_their_instructions(draw):
    status, boxes = draw(TEXT)
    assert status == 0
    assert (boxes["cluster_0"], boxes["cluster_1"]) == (["f"], ["g"])
    assert boxes["f0_0"] == ["bb.0:", "CBZX $x0, %bb.2"]
    assert boxes["f0_3"] == ["bb.3: ; unreachable", "B %bb.2"]


def test_edges_are_the_stated_and_the_inferred_ones(cli, program):
    dot = cli("cfg", "-", stdin=TEXT).out
    graph = json.loads(subprocess.check_output([program("dot"), "-Tjson0"], input=dot.encode()))
    names = {each["_gvid"]: each["name"] for each in graph["objects"]}
    assert {
        (names[edge["tail"]], names[edge["head"]]): edge.get("style") or edge["label"].strip()
        for edge in graph["edges"]
    } == {
        ("f0_0", "f0_1"): "75%",
        ("f0_0", "f0_2"): "25%",
        ("f0_1", "f0_2"): "",
        ("f0_3", "f0_2"): "",
        ("f1_0", "f1_1"): "",
        ("f1_0", "f1_2"): "dashed",
    }


@pytest.mark.parametrize(
    ("line", "code"), [("$x0 = COPY $x33", "unknown-register"), ("$x0 = COPY (((", "syntax")]
)
def test_a_fault_stands_below_its_line(draw, line, code):
    status, boxes = draw(TEXT.replace("$x0 = COPY $x1", line))
    label, shown, *message = boxes["f0_1"]
    assert (status, label, shown) == (1, "bb.1:", line)
    assert message[-1].endswith(f"[{code}]")


def test_faults_of_the_header_and_the_file_have_their_own_boxes(draw):
    _, boxes = draw(TEXT.partition("\n")[2].replace("name: g", "name: g\nnoPhi: true"))
    assert "[assumed-target]" in boxes["file"][-1]
    assert "[unknown-key]" in boxes["f1_header"][-1]


def test_a_chosen_function_is_spared_the_faults_of_others(draw):
    status, boxes = draw(TEXT.replace("$x1", "$x33"), "--function", "g")
    assert (status, boxes["cluster_0"], "cluster_1" in boxes) == (0, ["g"], False)


def test_awkward_text_stays_text(draw):
    line = f"COPY ( {AWKWARD}"
    _, boxes = draw(TEXT.replace("name: f", f"name: '{AWKWARD}'").replace("$x0 = COPY $x1", line))
    assert (boxes["cluster_0"], boxes["f0_1"][1]) == ([AWKWARD], line)


def test_what_xml_cannot_hold_is_replaced(draw):
    assert draw(TEXT.replace("name: f", r'name: "a\0\eb"'))[1]["cluster_0"] == ["a\ufffd\ufffdb"]


@pytest.mark.parametrize("name", ["syntax", "control-flow", "header", "inline-asm"])
def test_every_fault_of_the_corpus_is_drawn(draw, cli, corpus, name):
    text = (corpus / "invalid" / f"{name}.mir").read_text()
    (file,) = json.loads(cli("check", "--format", "json", "-", stdin=text).out)["files"]
    drawn = "".join(line for lines in draw(text)[1].values() for line in lines)
    codes = [each["code"] for each in file["diagnostics"]]
    assert codes
    assert [code for code in codes if drawn.count(f"[{code}]") < codes.count(code)] == []


def test_line_ends_and_a_byte_order_mark_change_nothing(cli):
    text = TEXT.replace("$x1", "(")
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert cli("cfg", "-", stdin=saved) == cli("cfg", "-", stdin=text)


def test_the_output_s_name_chooses_the_format(cli, program, tmp_path):
    program("dot")
    for name, start in (("a.SVG", "<?xml"), ("a.dot", "digraph")):
        assert cli("cfg", "-", "-o", tmp_path / name, stdin=TEXT).status == 0
        assert (tmp_path / name).read_text().startswith(start)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (TEXT, ["-o", "a.svg"], "SVG needs Graphviz's dot, which is not on PATH"),
        (TEXT, ["-o", "a.png"], "pipe it to 'dot -Tpng'"),
        (TEXT, ["--function", "h"], "'h'"),
        ("--- |\n  declare void @f()\n...\n", [], "no machine function"),
        ("name: [\n", [], "[yaml]"),
    ],
)
def test_what_cannot_be_drawn_is_explained(cli, monkeypatch, tmp_path, text, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, out, err = cli("cfg", "-", *arguments, stdin=text)
    assert (status, out, list(tmp_path.iterdir())) == (1 if message == "[yaml]" else 2, "", [])
    assert message in err
