import textwrap

import pytest

from mirtool.edit import Builder, EditError, Editor
from mirtool.selection import select_target
from mirtool.syntax import dumps, format_instruction, load, loads

TRIPLE = "-mtriple=aarch64"


def opened(body, header=""):
    body = textwrap.indent(textwrap.dedent(body).strip(), "  ")
    module = loads(f"# RUN: llc {TRIPLE} %s\n---\nname: f\n{header}body: |\n{body}\n...\n")
    function = module.functions[0]
    return module, Editor(function, select_target(module).subtarget(function))


def lines(block):
    return [format_instruction(each) for each in block.instructions]


DIAMOND = """
    bb.0:
      liveins: $w0
      %0:gpr32 = COPY $w0
      CBZW %0, %bb.3
    bb.1:
      ; about the sum
      %1:gpr32 = ADDWrr %0, %0
      %2:gpr32 = ADDWrr %1, killed %0 ; twice
      B %bb.2
    ; the detour
    bb.2:
      %3:gpr32 = PHI %2, %bb.1
    bb.3:
      %4:gpr32 = PHI %0, %bb.0, %3, %bb.2
      $w0 = COPY %4
      RET_ReallyLR implicit $w0
"""
TRACKED = "tracksRegLiveness: true\n"


def test_queries_follow_edits():
    _, editor = opened(DIAMOND)
    first, second, _ = editor.function.blocks[1].instructions
    assert editor.definitions("%1") == [first]
    new = editor.insert_after(first, "%9:gpr32 = COPY %1")
    assert editor.users("%1") == [second, new]
    assert editor.position_of(new) == 1
    editor.erase(second)
    assert editor.users("%1") == [new]
    assert new in editor
    assert second not in editor
    assert editor.new_register("s32").name == "%10"


def test_erase_keeps_comments_and_untouched_bytes():
    module, editor = opened(DIAMOND)
    editor.erase(*editor.function.blocks[1].instructions[:2])
    assert "  bb.1:\n    ; about the sum\n    ; twice\n    B %bb.2\n" in dumps(module)
    editor.erase(editor.function.blocks[1].instructions[0])
    assert editor.function.blocks[2].comments.above == (
        "; about the sum",
        "; twice",
        "; the detour",
    )


def test_erasing_a_definition_leaves_its_class_and_type_on_a_use():
    _, editor = opened("bb.0:\n  %0:gpr(s32) = G_IMPLICIT_DEF\n  $w0 = COPY %0")
    editor.erase(editor.definitions("%0")[0])
    assert lines(editor.function.blocks[0]) == ["$w0 = COPY %0:gpr(s32)"]


def test_erasing_the_head_of_a_bundle_does_not_join_it_to_the_one_before():
    _, editor = opened("bb.0:\n  HINT 0\n  BUNDLE {\n    HINT 1\n    HINT 2\n  }")
    editor.erase(editor.function.blocks[0].instructions[1])
    assert [each.in_bundle for each in editor.function.instructions()] == [False, False, True]


def test_call_sites_move_and_go_with_their_calls():
    sites = "callSites:\n  - { bb: 0, offset: 0 }\n  - { bb: 0, offset: 2 }\n"
    _, editor = opened("bb.0:\n  BL &a\n  HINT 0\n  BL &b", sites)
    first, hint, _ = editor.function.instructions()
    editor.erase(first)
    editor.split_block(hint)
    editor.insert_before(hint, "HINT 1")
    assert [(site.bb, site.offset) for site in editor.function.call_sites] == [(1, 2)]


def test_replace_all_uses_clears_the_flags_that_became_wrong():
    _, editor = opened(DIAMOND)
    editor.replace_all_uses("%2", "%0")
    assert lines(editor.function.blocks[1])[1] == "%2:gpr32 = ADDWrr %1, %0"
    assert lines(editor.function.blocks[2]) == ["%3:gpr32 = PHI %0, %bb.1"]
    assert editor.users("%2") == []
    with pytest.raises(EditError, match="no virtual register %77"):
        editor.replace_all_uses("%0", "%77")


def test_split_block_hands_over_successors_and_phis():
    _, editor = opened(DIAMOND)
    tail = editor.split_block(editor.definitions("%2")[0])
    assert tail.number == 4
    assert editor.cfg().successors == [[4, 1], [2], [3], [4], []]
    assert lines(editor.function.blocks[3]) == ["%3:gpr32 = PHI %2, %bb.4"]
    with pytest.raises(EditError, match="at a PHI"):
        editor.split_block(editor.definitions("%4")[0])


def test_remove_block_passes_its_phi_values_on(llc):
    module, editor = opened(DIAMOND.replace("killed ", ""), TRACKED)
    editor.remove_block(editor.function.blocks[2])
    assert lines(editor.function.blocks[1])[-1] == "B %bb.3"
    assert lines(editor.function.blocks[2])[0] == "%4:gpr32 = PHI %0, %bb.0, %2, %bb.1"
    assert "; the detour" in dumps(module)
    assert llc.reprint(dumps(module), TRIPLE).complaints == ()


def test_remove_block_adds_the_branch_that_a_fall_through_needs(llc):
    module, editor = opened(
        """
        bb.0:
          successors: %bb.1(0x60000000), %bb.2(0x20000000)
          CBZW undef $w0, %bb.2
        bb.1:
          B %bb.3
        bb.2:
          RET_ReallyLR
        bb.3:
          RET_ReallyLR
        """
    )
    editor.remove_block(editor.function.blocks[1])
    assert "successors: %bb.3(0x60000000), %bb.2(0x20000000)" in dumps(module)
    assert lines(editor.function.blocks[0])[-1] == "B %bb.3"
    assert llc.reprint(dumps(module), TRIPLE).complaints == ()


def test_a_refused_edit_changes_nothing():
    module, editor = opened(DIAMOND)
    before = dumps(module)
    for block, reason in ((0, "entry block"), (3, "say where control is to go")):
        with pytest.raises(EditError, match=reason):
            editor.remove_block(editor.function.blocks[block])
    assert dumps(module) == before


@pytest.mark.parametrize(
    "name",
    ["aarch64-loop-prologepilog", "x86_64-loop-emission", "riscv64-frames-emission"],
)
def test_llc_accepts_a_split_before_every_instruction(llc_of, corpus, name):
    llc = llc_of(22)  # The one that printed the corpus.
    module = load(corpus / "valid" / f"{name}.mir")
    selection = select_target(module)
    for function in module.functions:
        editor = Editor(function, selection.subtarget(function))
        count = len(function.blocks)
        for instruction in list(function.instructions()):
            try:
                editor.split_block(instruction)
            except EditError as error:
                assert "cannot be split" in str(error)
        assert len(function.blocks) > count
    assert llc.reprint(dumps(module), *selection.llc_flags).complaints == ()


def test_builder_keeps_its_place_and_the_location_of_what_it_replaces():
    _, editor = opened(
        """
        bb.0:
          %0:_(s32) = COPY $w0
          %1:_(s32) = G_ABS %0, debug-location !7
          $w0 = COPY %1
        """
    )
    old = editor.definitions("%1")[0]
    builder = Builder(editor, old)
    zero = builder.constant("s32", 0)
    editor.erase(old)
    negated = builder.value("G_SUB", "s32", zero, old.operands[1])
    builder.build("G_SMAX", [old.defs[0]], [negated, "%0"], flags=["nsw"])
    builder.intrinsic("llvm.trap", side_effects=True)
    assert lines(editor.function.blocks[0])[1:-1] == [
        "%2:_(s32) = G_CONSTANT i32 0, debug-location !7",
        "%3:_(s32) = G_SUB %2, %0, debug-location !7",
        "%1:_(s32) = nsw G_SMAX %3, %0, debug-location !7",
        "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trap), debug-location !7",
    ]
    assert {each.line for each in builder.built} == {old.line}


def test_builder_constants_are_signed_as_llc_prints_them():
    _, editor = opened("bb.0:")
    builder = Builder(editor, editor.function.blocks[0])
    builder.constant("s8", 255)
    builder.constant("s1", 1)
    assert lines(builder.block) == ["%0:_(s8) = G_CONSTANT i8 -1", "%1:_(s1) = G_CONSTANT i1 true"]
    with pytest.raises(EditError, match="256 does not fit in s8"):
        builder.constant("s8", 256)
