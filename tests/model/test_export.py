"""`mirtool export` and `mirtool import`."""

import json
from pathlib import Path

import pytest

import mirtool
from mirtool.syntax import from_json, to_json

STORED = Path(__file__).with_name("stored")
TEXT = "name: f\nbody: |\n  bb.0:\n    $eax = nuw nsw OP 1 ; why\n"


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_of_each_format_opens_whole(version):
    """The stored export is never made again: each later release must read it as it is."""
    module = from_json((STORED / f"export-{version}.json").read_text())
    assert mirtool.dumps(module) == (STORED / f"export-{version}.mir").read_text()
    assert json.loads(to_json(module))["format_version"] == 2


def test_a_tool_that_holds_numbers_as_doubles_rounds_none():
    text = (STORED / "export-2.mir").read_text()
    as_doubles = json.loads(to_json(mirtool.loads(text)), parse_int=lambda n: int(float(n)))
    assert mirtool.dumps(from_json(json.dumps(as_doubles))) == text
    values = as_doubles["functions"][0]["body"][0]["instructions"][0]["operands"]
    assert [each["value"] for each in values[:3]] == [2**53 - 1, str(2**53 + 1), str(-(2**63))]


def test_format_1_holds_large_integers_as_numbers():
    data = json.loads(edited((*INSTRUCTION, "operands", 1, "value"), 2**53 + 1))
    module = from_json(json.dumps(data | {"format_version": 1}))
    assert f"OP {2**53 + 1}" in mirtool.dumps(module)


def test_the_export_has_what_was_written_and_no_more(cli):
    status, out, _ = cli("export", "-", stdin=TEXT)
    instruction = {
        "opcode": "OP",
        "operands": [
            {"kind": "register", "name": "$eax", "is_def": True},
            {"kind": "immediate", "value": 1},
        ],
        "flags": ["nuw", "nsw"],
        "comments": {"trailing": "; why"},
    }
    function = {"name": "f", "body": [{"number": 0, "instructions": [instruction]}]}
    assert (status, json.loads(out)) == (0, {"format_version": 2, "functions": [function]})


def test_export_then_import_gives_the_file_back(cli, corpus, tmp_path):
    path = corpus / "valid/aarch64-loop-debug-emission.mir"
    assert cli("export", path, "--compact", "-o", tmp_path / "a.json").status == 0
    assert cli("import", tmp_path / "a.json") == (0, path.read_text(), "")


def edited(path, value):
    """The export of TEXT, with one value set."""
    node = data = json.loads(to_json(mirtool.loads(TEXT)))
    for step in path[:-1]:
        node = node[step]
    node[path[-1]] = value
    return json.dumps(data)


FUNCTION = ("functions", 0)
INSTRUCTION = (*FUNCTION, "body", 0, "instructions", 0)
REFUSED = {
    "empty": ("", "this is neither JSON"),
    "cut": ('{"format_version": 1,\n "functions": [', "at line 2 column"),
    "deep": ('{"ir": ' + "[" * 100_000, "recursion limit"),
    "a list": ("[]", "it is not a JSON object"),
    "no version": ("{}", "it has no 'format_version'"),
    "a later version": ('{"format_version": 3, "modules": []}', "format version 3"),
    "a wrong type": (
        edited((*FUNCTION, "alignment"), "4"),
        "functions[0].alignment: input should be a valid integer",
    ),
    "a wrong field": (
        edited((*INSTRUCTION, "opcod"), "A"),
        "instructions[0].opcod: there is no such field",
    ),
    "a wrong kind": (
        edited((*INSTRUCTION, "operands", 1, "kind"), "imm"),
        "operands[1]: input tag 'imm'",
    ),
    "a name that is no token": (
        edited((*INSTRUCTION, "operands", 0, "name"), "$a b"),
        "in function 'f', the line '$a b = nuw nsw OP 1 ; why' would not be MIR",
    ),
    "a number out of range": (
        edited((*FUNCTION, "alignment"), -1),
        "alignment: input should be greater than or equal to 0",
    ),
    "text that spells more": (
        edited((*INSTRUCTION, "opcode"), "A\n    B"),
        "functions[0].body[0].instructions[0].opcode: 'A\\n    B' would read back",
    ),
    "a comment without its mark": (edited(("comments",), ["alignment: 4"]), "would not be MIR"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_import_names_what_is_wrong_and_writes_nothing(text, cause, cli, tmp_path):
    status, out, err = cli("import", "-", "-o", tmp_path / "a.mir", stdin=text)
    assert cause in err
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])


def test_a_program_need_not_know_the_order_of_flags_or_end_the_ir_with_a_newline():
    assert "nsw nuw OP" in mirtool.dumps(from_json(edited((*INSTRUCTION, "flags"), ["nsw", "nuw"])))
    assert mirtool.dumps(from_json("\ufeff" + edited(("ir",), "; IR"))).startswith(
        "--- |\n  ; IR\n"
    )
