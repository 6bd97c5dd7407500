"""Hover, definitions, references, the outline and completion."""

import pytest
from lsprotocol import types


@pytest.mark.parametrize(
    ("place", "word", "facts"),
    [
        ("ADD|Xrr", "ADDXrr", ["ADDXrr", "gpr64"]),
        ("|G_CONSTANT", "G_CONSTANT", ["G_CONSTANT"]),
        ("*/ %|0", "%0", ["%0:gpr64\n", "line 24: %0 = COPY $x0"]),
        ("COPY %0|(s32)", "%0", ["%0:_(s32)\n", "line 37: %0:_(s32) = G_CONSTANT"]),
        ("COPY $x|0", "x0", ["gpr64", "w0"]),
        ("%1:gp|r64", "gpr64", ["gpr64", "x28"]),
        ("class: gp|r64", "gpr64", ["gpr64", "x28"]),
        ("%bb.1.lo|op", "%bb.1", ["line 27: bb.1.loop:"]),
        ("into %sta|ck.0", "%stack.0", ["line 20: - { id: 0, size: 8"]),
    ],
)
def test_hover(editor, sample, saved, place, word, facts):
    document = editor.open(saved(sample))
    found = document.ask("hover", place)
    assert document.read(found.range) == word
    assert [fact for fact in facts if fact not in found.contents.value] == []


@pytest.mark.parametrize("place", ["; %|0 is", "label %lo|op\n  }", "na|me: g", "R|UN"])
def test_comments_and_ir_hold_no_names(editor, sample, place):
    document = editor.open(sample)
    assert document.ask("hover", place) is None
    assert not document.ask("definition", place)


def test_hover_names_the_operand(editor):
    document = editor.open(
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\nname: f\nbody: |\n  bb.0:\n"
        "    $vgpr0 = V_ADD_F32_e64 0, $vgpr1, 0, $vgpr2, 1, 3, implicit $mode, implicit $exec\n"
    )
    found = document.ask("hover", "$vgpr2, |1")
    assert "operand 5 of V_ADD_F32_e64: $clamp" in found.contents.value
    assert document.read(found.range) == "1"
    assert "V_ADD_F32_e64: $src1" in document.ask("hover", "$vg|pr2").contents.value


def test_a_comment_cannot_end_a_hover_s_code_block(editor, sample):
    document = editor.open(sample.replace("the argument", "``` **bold**"))
    assert document.ask("hover", "*/ %|0").contents.value.startswith("````text\n")


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ("*/ |%0", ["«%0» = COPY $x0 ; %0 is the argument"]),
        ("virtual-reg: '%|0'", ["«%0» = COPY $x0 ; %0 is the argument"]),
        ("COPY %|0", ["«%0»:_(s32) = G_CONSTANT i32 1"]),
        ("%bb.1.lo|op", ["«bb.1».loop:"]),
        ("%st|ack.0, 0", ["- { id: «0», size: 8, alignment: 8 }"]),
        ("COPY $x|0", ["liveins: «$x0»"]),
    ],
)
def test_definition(editor, sample, saved, place, lines):
    document = editor.open(saved(sample))
    assert [document.marked(each.range) for each in document.ask("definition", place)] == lines


def test_references_stay_in_their_function(editor, sample, saved):
    document = editor.open(saved(sample))

    def references(include_declaration):
        context = types.ReferenceContext(include_declaration)
        found = document.ask("references", "PHI %|0", context=context)
        return [document.marked(each.range) for each in found]

    uses = references(False)
    assert uses == [
        "- { reg: '$x0', virtual-reg: '«%0»' }",
        "%1:gpr64 = PHI «%0», %bb.0, %10, %bb.1.loop",
        "%10:gpr64 = ADDXrr %1, /* 😀😀 */ «%0»",
    ]
    assert [each for each in references(True) if each not in uses] == [
        "- { id: «0», class: gpr64 }",
        "«%0» = COPY $x0 ; %0 is the argument",
    ]


def test_highlights_tell_writes_from_reads(editor):
    body = "$w0 = COPY $w1\n    BL &g, implicit-def dead $w0, implicit killed $w0"
    document = editor.open(f"name: f\nbody: |\n  bb.0:\n    {body}\n")
    kinds = [each.kind.name for each in document.ask("documentHighlight", "$w|0 =")]
    assert kinds == ["Write", "Write", "Read"]


def test_a_line_that_cannot_be_parsed_still_defines_its_register(editor, sample):
    document = editor.open(sample.replace("%1, /* 😀😀 */ %0", "("))
    (found,) = document.ask("definition", "STRXui %1|0")
    assert document.marked(found.range) == "«%10»:gpr64 = ADDXrr ("


def test_the_outline_has_functions_and_their_blocks(editor, sample, saved):
    document = editor.open(saved(sample))
    f, g = document.ask("documentSymbol")
    assert [(each.name, [block.name for block in each.children]) for each in (f, g)] == [
        ("f", ["bb.0.entry", "bb.1.loop"]),
        ("g", ["bb.0"]),
    ]
    assert document.read(f.selection_range) == "name: f"
    loop = document.read(f.children[1].range).split()
    assert (loop[0], loop[-1]) == ("bb.1.loop:", "%bb.1")


def completions(editor, line, triple="aarch64"):
    """The list for a line that is being typed, and that line after its first item is taken."""
    text = f"# RUN: llc -mtriple={triple} %s\n" * bool(triple)
    text += "name: f\nbody: |\n  bb.0:\n    %sum:gpr64 = ADDXrr $x0, $x1\n    "
    document = editor.open(text + line.replace("|", ""))
    position = document.position_at(len(text) + line.index("|"))
    found = document.ask("completion", position=position)
    edits = [item.text_edit for item in found.items[:1]] if found else []
    return found, document.edited(edits).removeprefix(text)


@pytest.mark.parametrize(
    ("line", "completed"),
    [
        ("%1:gpr64 = addxrx6|", "%1:gpr64 = ADDXrx64"),
        ("%1:gpr64 = nsw SUBXrr|oops %sum", "%1:gpr64 = nsw SUBXrr %sum"),
        ("RET_Re|", "RET_ReallyLR"),
        ("%1:gpr64co|", "%1:gpr64common"),
        ("%1:gpr64 = COPY /* 😀 */ $xz|", "%1:gpr64 = COPY /* 😀 */ $xzr"),
        ("%1:gpr64 = COPY %s|", "%1:gpr64 = COPY %sum"),
        ("%1:gpr32 = COPY %sum.sub_3|", "%1:gpr32 = COPY %sum.sub_32"),
        ("%1:gpr64 = REG_SEQUENCE %0, %subreg.sub_3|", "%subreg.sub_32"),
        ("B %bb.|", "B %bb.0"),
        ("BL &g, csr_aarch64_aap|", "BL &g, csr_aarch64_aapcs"),
        ("RET_ReallyLR implicit kil|", "RET_ReallyLR implicit killed"),
        ("%1:_(s1) = G_ICMP intpred(sg|", "intpred(sgt"),
        ("%1:_(s1) = G_FCMP floatpred(oe|", "floatpred(oeq"),
        ("G_INTRINSIC intrinsic(@llvm.aarch64.hin|", "(@llvm.aarch64.hint"),
        ("$x0 = ADRP target-flags(aarch64-pag|", "target-flags(aarch64-page"),
        ("liveins: $xz|", "liveins: $xzr"),
    ],
)
def test_completion(editor, line, completed):
    found, result = completions(editor, line)
    assert found.items
    assert completed in result


def test_completion_shows_operands_and_classes(editor):
    assert completions(editor, "ADDXrr|")[0].items[0].detail == "gpr64 = ADDXrr gpr64, gpr64"
    assert completions(editor, "COPY %su|")[0].items[0].detail == "gpr64"


def test_a_long_list_is_cut_and_says_so(editor):
    found, _ = completions(editor, "|")
    assert (len(found.items), found.is_incomplete) == (200, True)


def test_a_guessed_target_outlasts_a_half_written_name(editor):
    assert completions(editor, "RET_Real|", triple=None)[1] == "RET_ReallyLR"


@pytest.mark.parametrize("line", ["; ADD|", "COPY $x0 ; $x|", 'INLINEASM &"ADD|', "B 1|"])
def test_nothing_is_offered_in_a_comment_a_string_or_a_number(editor, line):
    found, _ = completions(editor, line)
    assert not (found and found.items)
