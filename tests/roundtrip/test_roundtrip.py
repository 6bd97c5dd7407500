"""Each check of the round trip finds the kind of fault that it is there for."""

from dataclasses import replace

import pytest

import mirtool
from mirtool import model as m
from mirtool.roundtrip import Check, check_function, check_module, checks
from mirtool.roundtrip.tokens import compare_tokens
from mirtool.syntax import parse_body, parse_function

TEXT = """\
# RUN: llc -mtriple=x86_64-- -run-pass=none %s
--- |
  define void @e() { ret void }
  define void @f() { ret void }
...
---
name: e
...
---
name: f
alignment: 16
body: |
  bb.0 (align 4):
    successors: %bb.0(1)
    liveins: $edi
    ; CHECK: COPY
    $eax = COPY killed $edi
    $ecx = MOV32rm $rip, 1, _, @f + 8, _ :: (volatile load (s32), align 2)
    JMP_1 %bb.0
"""


def only_mismatch(module, **how):
    [mismatch] = check_module(module, **how).mismatches
    return mismatch


def faulty_printer(monkeypatch, old, new):
    def dumps(module, style):
        text = mirtool.dumps(module, style)
        return text.replace(old, new) if style == "canonical" else text

    monkeypatch.setattr(checks, "dumps", dumps)


def test_a_sound_file_passes_with_llc_too(llc):
    result = check_module(mirtool.loads(TEXT), llc=llc)
    assert (result.ok, result.notes) == (True, [])


def test_a_printer_that_drops_a_flag_is_named_by_function_field_and_diff(monkeypatch):
    faulty_printer(monkeypatch, "killed ", "")
    found = only_mismatch(mirtool.loads(TEXT))
    assert (found.check, found.function, found.line) == (Check.MODEL, "f", 17)
    assert found.field == "body[0].instructions[0].operands[1].killed"
    assert "-    $eax = COPY killed $edi\n+    $eax = COPY $edi\n" in found.diff
    assert found.signature == "roundtrip | model | body[].instructions[].operands[].killed"


def test_text_that_cannot_be_read_again():
    module = mirtool.loads(TEXT)
    module.functions[1].blocks[0].instructions[0].operands[1] = m.Register("$a b")
    found = only_mismatch(module)
    assert (found.check, found.function, found.field) == (Check.PARSE, "f", "body")
    assert found.diff.startswith("+    $eax = COPY $a b\n")


def test_a_value_that_json_refuses():
    module = mirtool.loads(TEXT)
    module.functions[1].legalized = "maybe"
    found = only_mismatch(module)
    assert (found.check, found.function, found.field) == (Check.JSON, "f", "legalized")


def test_a_printer_that_never_settles(monkeypatch):
    gaps = iter(" " * width for width in range(1, 9))
    monkeypatch.setattr(
        checks, "dumps", lambda *how: mirtool.dumps(*how).replace(" = ", f"{next(gaps)}= ")
    )
    found = only_mismatch(mirtool.loads(TEXT))
    assert (found.check, found.function, found.field) == (Check.TEXT, "f", "body")


def test_a_diagnostic_that_depends_on_the_layout(monkeypatch):
    def verify(module, options):
        finding = mirtool.Diagnostic(mirtool.Severity.ERROR, "odd", "it is odd", function="f")
        return [finding] if module.source.text == TEXT else []

    monkeypatch.setattr(checks, "verify", verify)
    found = only_mismatch(mirtool.loads(TEXT))
    assert (found.check, found.field, found.diff) == (
        Check.DIAGNOSTICS,
        "odd",
        "-error: it is odd\n",
    )


def test_a_parser_that_drops_a_flag_is_caught_by_the_tokens(monkeypatch):
    def lossy(*arguments):
        body = parse_body.parse_body(*arguments)
        for instruction in (each for block in body.blocks for each in block.instructions):
            instruction.memory = tuple(replace(each, flags=()) for each in instruction.memory)
        return body

    monkeypatch.setattr(parse_function, "parse_body", lossy)
    found = only_mismatch(mirtool.loads(TEXT))
    assert (found.check, found.function, found.line) == (Check.TOKENS, "f", 18)


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("alignment:       16\n", "", "alignment"),
        ("alignment:       16", "alignment:       8", "alignment"),
        ("alignment:       16", "alignment: 16\nlegalized: false", "legalized"),
        (" (align 4)", "", "body"),
        ("(0x00000001)", "", "body"),
        ("    liveins: $edi\n", "", "body"),
        ("killed ", "", "body"),
        ("$eax = COPY killed $edi", "killed $eax = COPY $edi", "body"),
        ("$eax = COPY", "COPY $eax,", "body"),
        ("$rip, 1", "1, $rip", "body"),
        (" + 8", "", "body"),
        (" + 8", " - 8", "body"),
        (", align 2", "", "body"),
        ("    JMP_1 %bb.0\n", "", "body"),
        ("    ; CHECK: COPY\n", "", "a comment"),
        ("# RUN: llc", "# RUN:", "a comment"),
        ("@e() { ret void }", "@e() { unreachable }", "ir"),
    ],
)
def test_the_tokens_tolerate_no_change_of_meaning(old, new, field):
    canonical = mirtool.dumps(mirtool.loads(TEXT), "canonical")
    assert list(compare_tokens(TEXT, canonical)) == []
    assert [each.field for each in compare_tokens(TEXT, canonical.replace(old, new))] == [field]


@pytest.mark.parametrize(
    ("written", "printed"), [("name: 010", "name: '8'"), ("name: yes", "name: 'true'")]
)
def test_text_that_looks_like_a_number_must_stay_as_it_is(written, printed):
    assert [each.field for each in compare_tokens(written, printed)] == ["name"]


@pytest.mark.parametrize(
    ("new", "function", "field"), [("8", "f", "alignment"), ("3", None, "the text")]
)
def test_llc_notices_what_all_of_mirtool_misses(new, function, field, llc, monkeypatch):
    def dumps(module, style):
        text = mirtool.dumps(module, style)
        return text.replace("alignment: 16", f"alignment: {new}")

    monkeypatch.setattr(checks, "dumps", dumps)
    monkeypatch.setattr(checks, "compare_tokens", lambda *texts: ())
    found = only_mismatch(mirtool.loads(TEXT), llc=llc)
    assert (found.check, found.function, found.field) == (Check.LLC, function, field)


def test_where_llc_refuses_both_texts_a_note_says_so(llc):
    result = check_module(mirtool.loads(TEXT.replace("JMP_1", "JUMP")), llc=llc)
    assert result.ok
    assert "unknown machine instruction name 'JUMP'" in result.notes[0]
    assert any(each.severity == "error" for each in result.diagnostics)


def test_what_llc_prints_differently_on_each_run_is_no_mismatch(llc):
    text = "# RUN: llc -mtriple=x86_64--\nname: f\nmachineMetadataNodes:\n"
    text += "  - '!0 = distinct !{!0}'\n"
    for n in range(1, 20, 2):
        text += f"  - '!{n} = distinct !{{!{n}, !0}}'\n  - '!{n + 1} = !{{!{n}}}'\n"
    text += "body: |\n  bb.0:\n"
    for n in range(2, 21, 2):
        text += f"    $eax = MOV32rm $rip, 1, _, 0, _ :: (load (s32), !noalias !{n})\n"
    result = check_module(mirtool.loads(text), llc=llc)
    assert (result.mismatches, result.notes) == ([], [])


def test_a_missing_document_start_is_no_mismatch(corpus):
    assert check_module(mirtool.load(corpus / "field-reports/missing-document-start.mir")).ok


def test_a_line_that_starts_with_a_percent_sign_need_not_be_a_directive():
    text = "%YAML 1.2\n---\nname: f\nstack:\n  - { id: 0, size: 4, name: 'a\n%b' }\n...\n"
    assert not check_module(mirtool.loads(text)).mismatches


def test_one_function_is_checked_alone(monkeypatch):
    faulty_printer(monkeypatch, "killed ", "")
    module = mirtool.loads(TEXT)
    assert [check_function(each, module).ok for each in module.functions] == [True, False]
    assert check_function(m.Function(name="built")).ok


def test_the_command_passes_the_corpus(cli, corpus):
    status, out, _ = cli("roundtrip", "-j", 1, *sorted(corpus.glob("valid/*-emission.mir")))
    assert status == 0
    assert out.endswith(" files: all stable\n")


def test_the_command_shows_a_failure_and_goes_on_after_a_bad_file(cli, tmp_path, monkeypatch):
    faulty_printer(monkeypatch, "killed ", "")
    (tmp_path / "a.mir").write_text("name: [\n")
    (tmp_path / "b.mir").write_text(TEXT)
    status, out, err = cli("roundtrip", tmp_path)
    assert (status, "a.mir:" in err) == (1, True)
    assert "b.mir:17:1: error: in function 'f', body[0].instructions[0].operands[1].killed" in out
    assert out.endswith("2 functions in 1 file: 1 not stable; 1 file could not be read\n")
