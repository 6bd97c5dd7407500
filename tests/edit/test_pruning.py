import textwrap

import pytest

from mirtool import edit
from mirtool.analysis import IRIndex
from mirtool.diagnostics import MirtoolError
from mirtool.syntax import dumps, format_instruction, load, loads

IR = """\
%unused = type { i8 }
%pair = type { i32, i32 }
$helper = comdat any
@pairs = internal unnamed_addr global [1 x %pair] zeroinitializer, section "s", align 8
@text = constant [7 x i8] c"@other\\00"
@other = global i32 0
@name = alias void (), ptr @aliased
; A comment of the user's.
define i32 @f(ptr %p) #0 {
entry:
  %q = getelementptr i8, ptr %p, i64 4, !note !1
  ret i32 0
}
define linkonce_odr fastcc i32 @helper(i32 %n) unnamed_addr #1 comdat personality ptr @g {
  store i32 %n, ptr @other
  ret i32 0
}
define internal void @aliased() { ret void }
define void @g() #1 { ret void }
attributes #0 = { nounwind memory(read) "target-cpu"="x86-64-v2" }
attributes #1 = { cold }
!0 = !{i32 0, i32 9}
!1 = !{!"unreached"}
"""
FUNCTIONS = """\
---
name: f
body: |
  bb.0.entry:
    $eax = MOV32rm $rdi, 1, $noreg, 4, $noreg :: (load (s32) from %ir.q + 2, !range !0)
    $rax = MOV64ri @pairs
    $rax = MOV64ri @text
    $rax = MOV64ri @helper
    $rax = MOV64ri @name
...
---
name: g
body: |
  bb.0:
...
"""


@pytest.fixture
def module():
    module = loads(f"--- |\n{textwrap.indent(IR, '  ')}...\n{FUNCTIONS}")
    edit.extract(module, ["f"])
    return module


def entity(module, name):
    index = IRIndex(module.ir)
    return index.text_of(index.globals[name])


def test_extract_keeps_what_is_reached(module, llc):
    assert [function.name for function in module.functions] == ["f"]
    names = [each.name for each in IRIndex(module.ir).entities]
    assert names == ["pair", "pairs", "text", "name", "f", "helper", "aliased", 0, 1, 0, 1]
    assert entity(module, "helper") == "declare fastcc i32 @helper(i32 %n) unnamed_addr #1"
    assert "; A comment of the user's." in module.ir
    assert llc.reprint(dumps(module), "-mtriple=x86_64").complaints == ()


def test_extract_names_a_missing_function(module):
    with pytest.raises(MirtoolError, match="there is no function 'h'"):
        edit.extract(module, ["h"])


def test_a_body_stays_while_machine_code_names_its_values(module):
    edit.stub_ir(module)
    assert "%q = getelementptr" in module.ir
    assert entity(module, "pairs") == "@pairs = external dso_local global [1 x %pair], align 8"
    edit.drop_ir_references(module.functions[0])
    edit.stub_ir(module)
    assert entity(module, "f") == "define i32 @f(ptr %p) #0 { unreachable }"
    assert "unreached" not in module.ir


def test_a_dropped_offset_leaves_the_alignment_that_it_implied(module):
    edit.drop_ir_references(module.functions[0])
    load = format_instruction(module.functions[0].blocks[0].instructions[0])
    assert load.endswith(":: (load (s32), align 2, !range !0)")


def test_every_step_together(module, llc):
    edit.drop_ir_references(module.functions[0])
    edit.drop_metadata(module)
    edit.drop_attributes(module, keep=["target-cpu"])
    edit.drop_signatures(module)
    assert entity(module, "f") == "define void @f() #0 { ret void }"
    assert entity(module, "helper") == "declare fastcc void @helper() unnamed_addr"
    assert module.ir.endswith('attributes #0 = { "target-cpu"="x86-64-v2" }\n')
    assert llc.reprint(dumps(module), "-mtriple=x86_64").complaints == ()


@pytest.mark.parametrize("name", ["aarch64-loop-debug-irtranslator", "x86_64-loop-debug-emission"])
def test_drop_debug_info_leaves_no_trace(llc_of, corpus, name):
    llc = llc_of(22)  # The one that printed the corpus.
    module = load(corpus / "valid" / f"{name}.mir")
    edit.drop_debug_info(module)
    text = dumps(module).partition("--- |")[2]
    assert not [word for word in ("dbg", "DBG", "!DI", "debug-", "Dwarf") if word in text]
    assert "!llvm.loop" in text
    result = llc.reprint(dumps(module))
    assert (result.ok, result.stderr) == (True, "")
