import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirtool.diff import compare
from mirtool.diff.alignment import Alignment
from mirtool.edit import rename
from mirtool.edit.registers import creation_order
from mirtool.selection import select_target
from mirtool.syntax import dumps, load, loads

BASE = """# RUN: llc -mtriple=aarch64 %s
---
name: f
stack:
  - { id: 0, size: 4, alignment: 4 }
  - { id: 1, size: 8, alignment: 8 }
body: |
  bb.0:
    liveins: $w0, $w1
    %0:gpr32 = COPY $w0
    %1:gpr32 = COPY $w1
    STRWui %0, %stack.0, 0 :: (store (s32) into %stack.0)
    CBZW %0, %bb.2
  bb.1:
    %2:gpr32 = SUBWrr %0, %1
    INLINEASM &"mov %0", 1
  bb.2:
    RET_ReallyLR
"""
RESPELLED = """name: f
legalized: false
isSSA: true
registers:
  - { id: 9, class: gpr32, preferred-register: '' }
frameInfo:
  maxAlignment: 8
stack:
  - { id: 3, type: default, size: 8, alignment: 8 }
  - { id: 7, size: 4, alignment: 4 }
body: |
  bb.5:
    successors: %bb.0(1), %bb.1(1)
    liveins: $w1, $w0
    %9 = COPY $w0 ; a comment
    %b:gpr32 = COPY $w1
    STRWui %9:gpr32, %stack.7, 0 :: (store 4 into %stack.7, align 4)
    CBZW %9, %bb.1
  bb.0:
    %0:gpr32 = SUBWrr %9, %b
    INLINEASM &"mov %0", 1 /* sideeffect attdialect */
  bb.1:
    RET_ReallyLR
"""


def changed_lines(old, new):
    hunks = [hunk for each in compare(loads(old), loads(new)) for hunk in each.hunks]
    return [line for hunk in hunks for line in hunk.lines if line[0] != " "]


def test_numbering_defaults_and_comments_do_not_count():
    assert compare(loads(BASE), loads(RESPELLED)) == []
    assert compare(loads(RESPELLED), loads(BASE)) == []


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("SUBWrr %9, %b", "SUBWrr %b, %9", "+  %2:gpr32 = SUBWrr %1, %0"),
        ("%0:gpr32 = SUBW", "%0:gpr32 = ADDW", "+  %2:gpr32 = ADDWrr %0, %1"),
        ("CBZW %9", "CBZW killed %9", "+  CBZW killed %0, %bb.2"),
        ("%b:gpr32", "%b:gpr32all", "+  %1:gpr32all = COPY $w1"),
        ("%bb.1(1)", "%bb.1(3)", "+  successors: %bb.1(0x20000000), %bb.2(0x60000000)"),
        ("id: 7, size: 4", "id: 7, size: 2", "+%stack.0: size: 2, alignment: 4"),
        ("legalized: false", "legalized: true", "+legalized: true"),
        ("isSSA: true", "isSSA: false", "+isSSA: false"),
        ("mov %0", "mov %9", '+  INLINEASM &"mov %9", 1'),
        ("  bb.0:\n", "  bb.0:\n    %1:gpr32 = COPY %b\n", "+  %3:gpr32 = COPY %1"),
    ],
)
def test_a_real_change_is_shown_alone_in_the_old_names(old, new, shown):
    lines = changed_lines(BASE, RESPELLED.replace(old, new))
    assert [line for line in lines if line[0] == "+"] == [shown]


def test_two_registers_merged_into_one_is_a_change():
    assert changed_lines(BASE, BASE.replace("%2", "%1")) != []
    assert changed_lines(BASE.replace("%2", "%1"), BASE) != []


def test_metadata_counts_by_what_it_says():
    def located(id, line):
        ir = f"--- |\n  !{id} = !DILocation(line: {line}, scope: !0)\n...\n"
        return f"{ir}---\nname: f\nbody: |\n  bb.0:\n    KILL debug-location !{id}\n"

    assert changed_lines(located(1, 7), located(2, 7)) == []
    assert changed_lines(located(1, 7), located(1, 8)) == [
        "-  KILL debug-location !DILocation(line: 7)",
        "+  KILL debug-location !DILocation(line: 8)",
    ]


@pytest.mark.parametrize("name", ["x86_64-frames-finalize-isel", "amdgpu-kernel-legalizer"])
def test_llc_s_reprint_of_a_shuffled_file_means_the_same(llc_of, corpus, name):
    llc = llc_of(22)  # The one that printed the corpus.
    original = load(corpus / "valid" / f"{name}.mir")
    shuffled = original.model_copy(deep=True)
    for function in shuffled.functions:
        for names in (creation_order(function), [f"%bb.{each.number}" for each in function.blocks]):
            others = random.Random(0).sample(names, len(names))
            rename(function, dict(zip(names, others, strict=True)))
    reprint = llc.reprint(dumps(shuffled), *select_target(original).llc_flags)
    assert dumps(shuffled) != dumps(original)
    assert compare(original, shuffled) == []
    assert compare(original, loads(reprint.output)) == []


@given(*[st.lists(st.sampled_from("abc"), max_size=30)] * 2)
def test_an_alignment_turns_one_list_into_the_other(old, new):
    rebuilt = []
    for tag, a, a_end, b, b_end in Alignment(old, new).get_opcodes():
        rebuilt += old[a:a_end] if tag == "equal" else new[b:b_end]
    assert rebuilt == new


def test_an_insertion_longer_than_one_search_is_one_change():
    old = [f"old {n}" for n in range(3000)]
    new = [*old[:1000], *(f"new {n}" for n in range(900)), *old[1000:]]
    changes = [each for each in Alignment(old, new).get_opcodes() if each[0] != "equal"]
    assert changes == [("insert", 1000, 1000, 1000, 1900)]


def test_repetitive_code_does_not_slip():
    old = ["label", *["add"] * 9, "branch"] * 100
    new = [line for index, line in enumerate(old) if index % 77 != 5]
    assert [tag for tag, *_ in Alignment(old, new).get_opcodes() if tag != "equal"] == [
        "delete"
    ] * 15


def test_command(cli, tmp_path):
    (old := tmp_path / "a.mir").write_text(BASE)
    assert cli("diff", old, "-", stdin="\ufeff" + RESPELLED.replace("\n", "\r\n")) == (0, "", "")
    status, out, _ = cli("diff", old, "-", stdin=BASE.replace("SUBW", "ADDW") + "---\nname: g\n")
    assert status == 1
    assert out.startswith(f"--- {old}\n+++ -\n@@ f: bb.1 @@\n")
    assert out.endswith("@@ g: function added @@\n")
    assert cli("diff", old, "-", stdin="name: [").status == 1


def test_the_ir_is_compared_on_request(cli, tmp_path):
    (old := tmp_path / "a.mir").write_text("--- |\n  @g = global i32 1\n")
    assert cli("diff", "--ir", old, "-", stdin="--- |\n  @g = global  i32 1 ; one\n").status == 0
    status, _, err = cli("diff", old, "-", stdin="--- |\n  @g = global i32 2\n")
    assert (status, "the embedded IR differs" in err) == (0, True)
    status, out, _ = cli("diff", "--ir", old, "-", stdin="--- |\n  @g = global i32 2\n")
    assert (status, out.splitlines()[-1]) == (1, "+@g = global i32 2")


def test_a_key_that_is_not_compared_is_named(cli, tmp_path):
    (old := tmp_path / "a.mir").write_text("name: f\n")
    status, _, err = cli("diff", old, "-", stdin="name: f\nmachineFunctionInfo: {occupancy: 4}\n")
    assert status == 0
    assert "only one file states machineFunctionInfo.occupancy" in err
