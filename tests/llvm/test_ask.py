import pytest

from mirtool.diagnostics import Severity
from mirtool.llvm.ask import ask_llc
from mirtool.selection import select_target
from mirtool.syntax import parse

MANY_FAULTS = """\
# RUN: llc -mtriple=riscv64 -run-pass=none %s
---
name: unreadable
body: |
  bb.0:
    $x10 = NOPE
...
---
name: good
body: |
  bb.0:
    PseudoCALL @unreadable, implicit-def $x1
...
---
name: twice_the_same
tracksRegLiveness: true
body: |
  bb.7:
    liveins: $x10
  bb.3:
    liveins: $x10
    $x11 = COPY killed $x10
    ; the same text, but by now the register is dead
    $x11 = COPY killed $x10
    PseudoCALL @good, implicit-def $x1
...
---
name: renumbered
tracksRegLiveness: true
body: |
  bb.0:
    %90:gpr = ADDI $x0, 1
  bb.1:
    %50:gpr = ADDI %70:gpr, 1
  bb.2:
    %70:gpr = ADDI $x0, 1
...
---
name: classless
body: |
  bb.0:
    %40 = COPY $x10
...
---
name: good
...
"""


def ask(llc, text):
    module, _ = parse(text)
    return ask_llc(llc.with_flags(select_target(module).llc_flags), module)


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")[:-2]])
def test_every_bad_function_is_reported_on_its_own_line(each_llc, save):
    found = ask(each_llc, save(MANY_FAULTS))
    assert [(each.function, each.line, each.column) for each in found] == [
        ("unreadable", 6, 12),
        ("twice_the_same", 24, 17),
        ("renumbered", 34, 5),
        ("classless", 42, 5),
        ("good", 45, 1),
    ]
    assert found[2].message.endswith("don't dominate all uses. (%70)")
    assert {(each.severity, each.code) for each in found} == {(Severity.ERROR, "llc")}


def test_a_crash_is_traced_to_its_function_and_instruction(llc_of, corpus):
    llc = llc_of(22)
    text = (corpus / "field-reports/wave32-bare-intrinsic.mir").read_text()
    others = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n...\n" for name in "abc")
    (found,) = ask(llc, text + others)
    assert (found.function, found.line, found.message) == (
        "f",
        8,
        f"llc {llc.version}: died of SIGSEGV",
    )


def test_bad_ir_is_reported_once(llc):
    (found,) = ask(llc, "--- |\n  define void @f() {\n    nope\n  }\n...\n---\nname: f\n...\n")
    assert (found.line, found.message) == (3, f"llc {llc.version}: expected instruction opcode")


def test_a_function_that_the_ir_lacks_hides_no_other(llc):
    text = "--- |\n  define void @g() { ret void }\n---\nname: f\n---\nname: g\nnope: 1\n"
    assert [(each.function, each.line) for each in ask(llc, text)] == [("f", 4), ("g", 7)]


def test_a_valid_file_gets_nothing(llc, corpus):
    assert ask(llc, (corpus / "valid/x86_64-frames-emission.mir").read_text()) == []


def test_a_target_that_llc_lacks_is_a_note(llc):
    (found,) = ask(llc, "# RUN: llc -mtriple=toy\n---\nname: f\n")
    assert (found.severity, found.code) == (Severity.NOTE, "llc-not-asked")
