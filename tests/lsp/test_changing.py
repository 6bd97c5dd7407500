"""Renaming, formatting and quick fixes."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

OPTIONS = types.FormattingOptions(tab_size=8, insert_spaces=False)


def replaced(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("place", "name", "changes"),
    [
        ("ADDXrr %|1", "i", [("%1:", "%i:"), ("%1,", "%i,")]),
        ("COPY %|0", "%one", [("%0:_", "%one:_"), ("%0(s32)", "%one(s32)")]),
        ("b|b.1.loop:", "7", [("bb.1", "bb.7")]),
        ("%bb.1.lo|op", "bb.7", [("bb.1", "bb.7")]),
        ("into %st|ack.0", "3", [("%stack.0", "%stack.3"), ("0, size", "3, size")]),
        (
            "*/ %|0",
            "5",
            [
                ("id: 0, class", "id: 5, class"),
                ("'%0'", "'%5'"),
                ("%0 = COPY $x0", "%5 = COPY $x0"),
                ("PHI %0", "PHI %5"),
                ("*/ %0", "*/ %5"),
            ],
        ),
    ],
)
def test_rename_changes_that_name_and_nothing_else(editor, sample, saved, place, name, changes):
    document = editor.open(saved(sample))
    prepared = document.ask("prepareRename", place)
    assert document.read(prepared.range).lstrip("%") == prepared.placeholder.lstrip("%")
    edit = document.ask("rename", place, new_name=name)
    assert document.edited(edit) == saved(replaced(sample, *changes))


def test_a_register_of_the_header_takes_its_class_along_when_it_is_named(
    editor, sample, saved, cli
):
    before = saved(replaced(sample, ("'$x0', virtual-reg: '%0'", "'$x0'")))
    document = editor.open(before)
    after = document.edited(document.ask("rename", "PHI %|0", new_name="argument"))
    assert "%argument:gpr64 = COPY $x0 ; %0 is the argument" in after
    assert after.partition("name: g")[2] == before.partition("name: g")[2]
    assert after.count("\r\n") in (0, after.count("\n"))
    assert cli("check", "-", stdin=after).status == 0


def test_rename_works_in_a_half_written_function(editor, sample):
    text = replaced(sample, ("%1, /* 😀😀 */ %0", "%1, ("))
    document = editor.open(text)
    edit = document.ask("rename", "%|1:gpr64", new_name="i")
    assert document.edited(edit) == replaced(text, ("%1:", "%i:"), ("%1,", "%i,"))


@pytest.mark.parametrize(
    ("place", "name", "message"),
    [
        ("ADDXrr %|1", "10", "has %10 already, on line 28"),
        ("ADDXrr %|1", "010", "%0?10"),
        ("ADDXrr %|1", "a b", "a b"),
        ("ADDXrr %|1", "", "%"),
        ("ADDXrr %|1", "bb", "would not be read as a register"),
        ("b|b.1.loop:", "0", "has %bb.0 already"),
        ("b|b.1.loop:", "exit", "exit"),
        ("COPY $x|0", "x1", "physical register"),
        ("ADD|Xrr", "SUBXrr", "no virtual register or block here"),
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(editor, sample, place, name, message):
    with pytest.raises(JsonRpcException, match=message) as raised:
        editor.open(sample).ask("rename", place, new_name=name)
    assert raised.value.code == types.LSPErrorCodes.RequestFailed


def test_rename_waits_for_a_header_that_may_hide_a_mention(editor, sample):
    document = editor.open(replaced(sample, ("class: gpr64 }", "class: [")))
    with pytest.raises(JsonRpcException, match="needs a header that is YAML"):
        document.ask("rename", "PHI %|0", new_name="5")


@pytest.mark.parametrize("end", ["\n...\n", ""], ids=["whole", "no-last-line-end"])
def test_formatting_is_that_of_fmt(editor, sample, saved, cli, end):
    text = saved(sample.replace(" = ", "  =  ").removesuffix("\n...\n") + end)
    document = editor.open(text)
    formatted = document.edited(document.ask("formatting", options=OPTIONS))
    assert text != formatted == cli("fmt", "-", stdin=text).out
    document.change(formatted)
    assert not document.ask("formatting", options=OPTIONS)


def test_formatting_edits_only_the_lines_that_differ(editor, sample, cli):
    document = editor.open(cli("fmt", "-", stdin=sample).out.replace("$w0 = ", "$w0  =  "))
    (edit,) = document.ask("formatting", options=OPTIONS)
    assert edit.new_text == "    $w0 = COPY %0(s32)\n"


def test_formatting_leaves_a_half_written_file_alone(editor, sample):
    assert not editor.open(sample.replace("PHI", "PHI (")).ask("formatting", options=OPTIONS)


@pytest.mark.parametrize(
    ("right", "wrong", "is_safe"),
    [
        ("ADDXrr", "ADDXrrr", False),
        ("%1:gpr64", "%1:gpr64x", False),
        ("tracksRegLiveness", "trackRegLiveness", False),
        ("implicit $w0", "implict $w0", False),
        ("store (s64)", "stor (s64)", False),
        ("SUBSXrr %1, /* 😀😀 */ %0, implicit-def $nzcv", "SUBSXrr %1, /* 😀😀 */ %0", True),
        ("    liveins: $x0\n", "", True),
    ],
)
def test_a_quick_fix_mends_its_fault(editor, sample, saved, right, wrong, is_safe):
    good = sample.replace("ADDXrr %1, /* 😀😀 */ %0", right) if "SUBS" in right else sample
    document = editor.open(saved(replaced(good, (right, wrong))))
    fault = document.diagnostics()[0]
    context = types.CodeActionContext([fault])
    (action,) = document.ask("codeAction", range=fault.range, context=context)
    assert (list(action.diagnostics), action.is_preferred) == ([fault], is_safe)
    assert document.edited(action.edit) == saved(good)
