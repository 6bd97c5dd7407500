"""What the server publishes, and how it lives with settings, plugins and the editor."""

import json
import sys

import pytest
from lsprotocol import types

MOVE = "name: f\nbody: |\n  bb.0:\n    $x0 = ORRXrs $xzr, $x1, 0\n"


def codes(document):
    return [each.code for each in document.diagnostics()]


def test_they_follow_the_text_and_end_with_it(editor, sample, saved):
    document = editor.open(saved(sample))
    assert document.diagnostics() == []
    document.change(saved(sample.replace("*/ %0", "*/ $x33")))
    (found,) = document.diagnostics()
    assert (found.code, found.severity) == ("unknown-register", types.DiagnosticSeverity.Error)
    assert document.marked(found.range) == "%10:gpr64 = ADDXrr %1, /* 😀😀 */ «$x33»"
    editor.tell("textDocument/didClose", types.DidCloseTextDocumentParams(document.id))
    assert document.diagnostics() == []
    assert document.ask("hover", "ADD|Xrr") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-32"])
def test_places_are_counted_in_the_editor_s_units(start_editor, sample, encoding):
    with start_editor(encoding=encoding) as editor:
        document = editor.open(sample.replace("*/ %0", "*/ $x33, /* é😀 */ implicit %1"))
        assert document.read(document.diagnostics()[0].range) == "$x33"
        assert document.read(document.ask("hover", "implicit |%1").range) == "%1"


def test_a_place_on_the_first_line_counts_the_byte_order_mark(editor):
    document = editor.open("\ufeffnoPhi: true\nname: f\n")
    assert "noPhi" in [document.read(each.range) for each in document.diagnostics()]


def test_only_the_protocol_s_line_ends_end_a_line(editor, sample):
    document = editor.open(sample.replace("is the", "\x85\u2028").replace("ADDXrr", "ADDXr"))
    assert [document.read(each.range) for each in document.diagnostics()] == ["ADDXr"]


def test_a_half_written_function_hides_no_fault_of_another(editor, sample):
    document = editor.open(sample.replace("%1, /* 😀😀 */ %0", "(").replace("$w0 =", "$w99 ="))
    assert codes(document) == ["syntax", "unknown-register"]


@pytest.mark.parametrize("name", ["syntax", "header", "control-flow"])
def test_they_are_those_of_check(editor, cli, corpus, name):
    path = corpus / "invalid" / f"{name}.mir"
    (file,) = json.loads(cli("check", "--format", "json", path).out)["files"]
    found = editor.open(path.read_text()).diagnostics()
    assert found
    assert [(each.range.start.line + 1, each.code, each.message) for each in found] == [
        (each["line"] or 1, each["code"], each["message"]) for each in file["diagnostics"]
    ]


def test_a_text_that_was_never_saved_is_checked(editor):
    assert codes(editor.open(MOVE, uri="untitled:Untitled-1")) == ["assumed-target"]


def test_each_file_has_the_settings_of_its_folder(editor):
    (editor.folder / "x86 é").mkdir()
    (editor.folder / "x86 é/mirtool.toml").write_text('mtriple = "x86_64"\n')
    assert "unknown-opcode" in codes(editor.open(MOVE, "x86 é/tests/a.mir"))
    assert codes(editor.open(MOVE)) == ["assumed-target"]


def test_faulty_settings_are_told_once_and_count_when_mended(editor):
    (editor.folder / "faulty").mkdir()
    (settings := editor.folder / "faulty/mirtool.toml").write_text('ignore = ["assumed-targe"]\n')
    document = editor.open(MOVE, "faulty/a.mir")
    document.change(MOVE + "\n")
    assert codes(document) == ["assumed-target"]
    (message,) = editor.messages
    assert "did you mean 'assumed-target'?" in message
    settings.write_text('ignore = ["assumed-target"]\n')
    editor.tell("textDocument/didSave", types.DidSaveTextDocumentParams(document.id))
    assert codes(document) == []


PLUGIN = '''
from mirtool.verifier import instruction_rule

print("loaded")

@instruction_rule("ORRXrs")
def no_moves(context):
    """We do without."""
    print("looking", flush=True)
    if context.name(0) == "$x9":
        raise KeyError("oops")
    yield context.finding("a move", 0)
'''


def test_a_plugin_that_prints_or_raises_does_not_end_the_server(start_editor, tmp_path):
    (tmp_path / "rules.py").write_text(PLUGIN)
    with start_editor("--plugin", "rules.py", "--mtriple", "aarch64") as editor:
        document = editor.open(MOVE.replace("$x0", "$x9"))
        assert "oops" in document.diagnostics()[0].message
        document.change(MOVE)
        assert codes(document) == ["no-moves"]
        assert set(editor.leave()[1].split()) == {"loaded", "looking"}


def test_a_wrong_option_ends_the_command(cli):
    status, out, err = cli("lsp", "--plugin", "absent.py")
    assert (status, out, "absent.py" in err) == (2, "", True)


def test_without_pygls_it_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    status, _, err = cli("lsp")
    assert (status, "its extra 'lsp'" in err) == (2, True)
