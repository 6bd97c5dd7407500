"""After an edit, the preserving printer changes the edited lines and no others."""

import difflib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mirtool
from mirtool import model as m
from mirtool.syntax import parse_instruction

TEXT = """\
# RUN:  llc %s
--- |
    define void @f() { ret void }

    define void @g() { ret void }
...

# About f.
---
name:   f    # the name
tracksRegLiveness:  yes
alignment: 016

registers:
- {id: 0,   class: gr32}
# The second.
- {id: 1,
   class: gr32}
constants:
    -   id: 0
        value: 'i32 1'
frameInfo:
    hasCalls:  False
    stackSize:  0x10
body: |
   bb.0:   ; entry
      liveins:   $edi
      liveins:   $esi
      successors:  %bb.1

      ; CHECK: COPY
      %0 =  COPY  $edi
      %1 =  COPY  _   ; why

   bb.1:
      BUNDLE  {
         NOOP
         PAUSE
      }
      RET64
      ; the end
...
---
name:  g
"""


def changes(edit, text=TEXT):
    """The lines that go and come, once it is sure that the text says what the model does."""
    module = mirtool.loads(text)
    edit(module)
    printed = mirtool.dumps(module)
    assert mirtool.loads(printed) == module
    lines = difflib.unified_diff(text.split("\n"), printed.split("\n"), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def f(module):
    return module.functions[0]


def code(module, block=0):
    return f(module).blocks[block].instructions


def kill(module):
    code(module)[0].operands[1] = replace(code(module)[0].operands[1], killed=True)


EDITS = {
    "an operand": (kill, ["-      %0 =  COPY  $edi", "+      %0 = COPY killed $edi"]),
    "an opcode beside a comment": (
        lambda module: setattr(code(module)[1], "opcode", "MOV"),
        ["-      %1 =  COPY  _   ; why", "+      %1 = MOV $noreg ; why"],
    ),
    "a new instruction": (
        lambda module: code(module).insert(1, parse_instruction("NOOP")),
        ["+      NOOP"],
    ),
    "a lost instruction": (lambda module: code(module).pop(), ["-      %1 =  COPY  _   ; why"]),
    "a bundle's first member": (lambda module: code(module, 1).pop(1), ["-         NOOP"]),
    "a bundle's last member": (lambda module: code(module, 1).pop(2), ["-         PAUSE"]),
    "a new block": (
        lambda module: f(module).blocks.insert(1, m.Block(2, [parse_instruction("NOOP")])),
        ["+   bb.2:", "+      NOOP", "+"],
    ),
    "a label": (
        lambda module: setattr(f(module).blocks[0], "alignment", 4),
        ["-   bb.0:   ; entry", "+   bb.0 (align 4): ; entry"],
    ),
    "live-ins": (
        lambda module: f(module).blocks[0].liveins.pop(),
        ["-      liveins:   $edi", "-      liveins:   $esi", "+      liveins: $edi"],
    ),
    "a comment": (
        lambda module: setattr(code(module)[0], "comments", m.Comments(("; new",))),
        ["-      ; CHECK: COPY", "+      ; new"],
    ),
    "a key": (
        lambda module: setattr(f(module), "alignment", 4),
        ["-alignment: 016", "+alignment:       4"],
    ),
    "the name": (
        lambda module: setattr(f(module), "name", "h"),
        ["-name:   f    # the name", "+name:            h # the name"],
    ),
    "a new key": (
        lambda module: setattr(f(module), "failed_isel", True),
        ["+failedISel:      true"],
    ),
    "a lost key": (lambda module: setattr(f(module), "alignment", None), ["-alignment: 016"]),
    "a nested key": (
        lambda module: setattr(f(module).frame_info, "stack_size", 8),
        ["-    stackSize:  0x10", "+    stackSize:       8"],
    ),
    "an entry": (
        lambda module: setattr(f(module).registers[1], "register_class", "gr8"),
        ["-- {id: 1,", "-   class: gr32}", "+- { id: 1, class: gr8 }"],
    ),
    "a new entry": (
        lambda module: f(module).registers.append(m.VirtualRegister(id=2, register_class="gr8")),
        ["+- { id: 2, class: gr8 }"],
    ),
    "a key of an entry": (
        lambda module: setattr(f(module).constants[0], "value", "i8 2"),
        ["-        value: 'i32 1'", "+        value:           i8 2"],
    ),
    "a function without an end": (
        lambda module: setattr(module.functions[-1], "selected", True),
        ["+selected:        true"],
    ),
    "a lost function": (lambda module: module.functions.pop(), ["----", "-name:  g"]),
    "a new function": (
        lambda module: module.functions.insert(1, m.Function(name="h")),
        ["+name:            h", "+...", "+---"],
    ),
    "the IR": (
        lambda module: setattr(module, "ir", module.ir.replace("@g", "@h")),
        ["-    define void @g() { ret void }", "+    define void @h() { ret void }"],
    ),
    "the file's comments": (lambda module: module.comments.append("# more"), ["+# more"]),
}


@pytest.mark.parametrize(("edit", "expected"), EDITS.values(), ids=EDITS)
def test_only_the_edited_lines_change(edit, expected):
    assert sorted(changes(edit)) == sorted(expected)


@pytest.mark.parametrize(("edit", "expected"), EDITS.values(), ids=EDITS)
def test_new_lines_end_as_the_file_s_do(edit, expected):
    found = changes(edit, "\ufeff" + TEXT.replace("\n", "\r\n"))
    assert sorted(found) == sorted(f"{line}\r" for line in expected)


def test_a_deep_copy_keeps_the_text():
    module = mirtool.loads(TEXT).model_copy(deep=True)
    kill(module)
    assert mirtool.dumps(module) == TEXT.replace("%0 =  COPY  $edi", "%0 = COPY killed $edi")


def test_a_function_keeps_its_text_in_another_module():
    module = mirtool.loads("name:  a\n")
    module.functions += mirtool.loads("name:  b\n").functions
    assert mirtool.dumps(module) == "name:  a\n...\nname:  b\n"


def test_nodes_that_share_a_line_keep_it_until_one_of_them_changes():
    text = "name:  f\nliveins:  [{reg: $a}, {reg: $b}]\nbody: |\n  bb.0:  RET64\n"
    assert changes(lambda module: setattr(f(module), "alignment", 2), text) == [
        "+alignment:       2"
    ]
    assert changes(lambda module: f(module).liveins.pop(), text) == [
        *("-liveins:  [{reg: $a}, {reg: $b}]", "+liveins:", "+  - { reg: '$a' }")
    ]
    assert changes(lambda module: code(module).clear(), text) == ["-  bb.0:  RET64", "+  bb.0:"]


@pytest.mark.parametrize("end", ["# c\n", "# c\n...\n", "...\n# c\n"])
def test_a_comment_after_the_ir_stays_once(end):
    text = f"--- |\n  ; IR\n{end}---\nname:  f\n"
    assert changes(lambda module: setattr(f(module), "alignment", 2), text) == [
        "+alignment:       2"
    ]


def test_a_body_in_quotes_can_be_edited():
    text = 'name: f\nbody: "bb.0:\\n  NOOP\\n  RET64"\n'
    assert "+    RET64" in changes(lambda module: code(module).pop(0), text)


def test_a_layout_that_cannot_be_merged_prints_canonically():
    module = mirtool.loads("{name: f,\n alignment: 4}\n")
    module.functions[0].alignment = 8
    assert mirtool.dumps(module) == "---\nname:            f\nalignment:       8\n...\n"


@given(st.lists(st.sampled_from(list(EDITS)), unique=True, max_size=6))
def test_any_series_of_edits_reads_back_and_keeps_what_it_did_not_touch(names):
    def edit_all(module):
        for name in sorted(names, key=list(EDITS).index):
            if name not in ("a bundle's last member", "a lost function"):
                EDITS[name][0](module)

    assert "-tracksRegLiveness:  yes" not in changes(edit_all)
