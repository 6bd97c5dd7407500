"""Each mistake in the IR is reported on its line, and llc agrees on what is a mistake."""

import re
from textwrap import dedent, indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mirtool
from mirtool.ir import IRIndex
from mirtool.ir.checks import find_faults

# In these samples a comment `; CODE` marks the one line that has an error.
BROKEN = """
define void @f(i32 %a { ret void } ; ir-syntax
====
define void @f() {
  call void @f()) ; ir-syntax
  ret void
}
====
define void @f() {
  ret void
declare void @g() ; ir-syntax
====
define void @f() { ret void }
} ; ir-syntax
====
@s = global [1 x i8] c"a ; ir-syntax
@t = global [1 x i8] c"b"
====
defined void @f() { ret void } ; ir-syntax
====
define void @f() { ret void }
decalre void @g() ; ir-syntax
====
declare void @f()
# CHECK: it's (not a comment ; ir-syntax
====
define void @f() ; ir-syntax
====
define void @f { ret void } ; ir-syntax
====
define void @f() personality ptr @f {
  invoke void @f() ; ir-syntax
}
====
define i32 @f(ptr %p) {
  %0 = loadd i32, ptr %p ; ir-unknown-instruction
  ret i32 %0
}
====
define void @f(ptr %p) {
  %a = alloca i32
  stored volatile i32 0, ptr %p ; ir-unknown-instruction
  ret void
}
====
define void @f() {
  call void @f() nounwind
  retd void ; ir-unknown-instruction
}
====
define void @f() {
  call void @f()
  unreachabled ; ir-unknown-instruction
}
====
define void @f() {
  call void @f()
  tail calld void @f() ; ir-unknown-instruction
  ret void
}
====
define void @f() {
} ; ir-missing-terminator
====
define void @f() {
  call void @f()
next: ; ir-missing-terminator
  ret void
}
====
define void @f() {
  br label %last
last:
} ; ir-missing-terminator
====
define i32 @f(i32 %a) {
  %b = add i32 %a, %gone ; ir-undefined-name
  ret i32 %gone
}
====
define void @f() {
  br label %gone ; ir-undefined-name
}
====
define i32 @f() {
a:
  br label %b
b:
  %p = phi i32 [ 0, %gone ] ; ir-undefined-name
  ret i32 %p
}
====
define void @f(i32 %only) { ret void }
define i32 @g() { ret i32 %only } ; ir-undefined-name
====
@p = global ptr @"no such" ; ir-undefined-name
====
@p = global ptr blockaddress(@f, %gone) ; ir-undefined-name
define void @f() { ret void }
====
@g = global i32 0, comdat ; ir-undefined-name
====
declare void @f() #0
atributes #0 = { nounwind } ; ir-syntax
====
!0 = !{!1} ; ir-undefined-name
====
@g = external global %gone ; ir-undefined-name
====
declare void @f(ptr byval(%gone) %p) ; ir-undefined-name
====
@g = global i32 0, comdat($gone) ; ir-undefined-name
====
define void @f(i32 %a) {
  %a = add i32 1, 1 ; ir-redefinition
  ret void
}
====
define void @f(i32 %a, i32 %"a") { ret void } ; ir-redefinition
====
define void @f() {
  br label %a
a:
  ret void
a: ; ir-redefinition
  ret void
}
====
@f = global i32 0
declare void @f() ; ir-redefinition
====
!0 = !{}
!0 = !{} ; ir-redefinition
====
%t = type { i32 }
%t = type { i32 } ; ir-redefinition
====
define void @f(i32) {
  %1 = alloca i32 ; ir-numbering
  ret void
}
====
define i32 @f() {
entry:
  call i32 @f()
  %0 = call i32 @f() ; ir-numbering
  ret i32 0
}
====
@1 = global i32 0
@0 = global i32 0 ; ir-numbering
====
define i32 @f() { ret void } ; ir-wrong-type
====
define <2 x i32> @f() { ret <4 x i32> undef } ; ir-wrong-type
====
define ptr addrspace(1) @f() { ret ptr null } ; ir-wrong-type
====
define i32 @f(ptr sret(i32) %p) { ret i32 0 } ; ir-wrong-type
====
define void @f() {
  %x = call void @f() ; ir-wrong-type
  ret void
}
====
define i32 @f() {
a:
  ret i32 %a ; ir-wrong-type
}
====
define void @f(i32 %a) { br label %a } ; ir-wrong-type
====
@s = global [3 x i8] c"abc\\00" ; ir-wrong-type
"""

VALID = r"""
%pair = type { i32, ptr }
%int = type i32
$f = comdat any
@s = global [7 x i8] c"(%@!1\22\\" ; an unbalanced ( and a " in a comment
@"a(b" = global ptr blockaddress(@"f;", %"the end"), comdat($f)
declare i32 @vary(ptr %named, ...)
define void @one_line(ptr %p) { %a = alloca i32 store i32 0, ptr %a br label %b b: ret void }
define %int @alias() { ret i32 0 }
define i8* @typed() { ret i32* null }
define ptr addrspace(0) @zero() { ret ptr null }
define { i32, ptr } @braces() prefix { i32 } { i32 1 } !kind !{!0} {
  ret {i32,ptr} zeroinitializer
}
define void @"f;"(ptr, i32 %ret, %pair %pair) #7 personality ptr @vary {
  %2 = atomicrmw volatile add ptr %0, i32 1
       seq_cst
  %store = getelementptr i8, ptr getelementptr inbounds (i8, ptr @s, i64 1), i32 %ret
  call i32 (ptr, ...)
    @vary(ptr noundef %store,
          float nofpclass(nan sub) 1.0)
    nounwind
  call void (ptr) @one_line(ptr %0)
  %wide = zext i32 %3
    to i64
  switch i32 %ret, label %"the end" [
    i32 0, label %4
  ]
  invoke void @one_line(ptr %0)
    to label %"the end"
    unwind label %call
call:
  landingpad { ptr, i32 }
    cleanup
    catch ptr null
    filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %5
"the end":
  ret void
}
!0 = !{!"@none !9"}
!named = !{!0}
!named = !{!0}
"""


def file_of(ir):
    return f"--- |\n{indent(dedent(ir).strip(), '  ')}\n...\n"


def errors(text, llvm=22):
    options = mirtool.TargetOptions(mtriple="x86_64", llvm=llvm)
    return [
        each for each in mirtool.verify(mirtool.loads(text), options) if each.severity == "error"
    ]


def accepts(llc, text):
    return llc.run(text, "-mtriple=x86_64", "-run-pass=none").ok


each_mistake = pytest.mark.parametrize("text", [file_of(ir) for ir in BROKEN.split("====")])


@each_mistake
def test_a_mistake_gets_one_error_on_its_line(text):
    mark = re.search(r"; (ir-[\w-]+)", text)
    line = text.count("\n", 0, mark.start()) + 1
    text = text.replace(mark[0], "")
    assert [(each.code, each.line) for each in errors(text)] == [(mark[1], line)]


@each_mistake
def test_llc_refuses_it_too(text, llc):
    assert not accepts(llc, text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_unusual_ir_has_no_error(newline):
    assert errors(file_of(VALID).replace("\n", newline)) == []


def test_llc_accepts_the_unusual_ir(llc_of):
    assert accepts(llc_of(22), file_of(VALID))


@pytest.mark.parametrize(
    ("ir", "refusing"),
    [
        ("define i32 @f() { %5 = add i32 1, 1 ret i32 %5 }", {14}),
        ("@1 = global i32 0", {14, 18}),
        ("define void @f() { call void @llvm.trap() ret void }", {14}),
        ("define void @f() { call double @llvm.x86.sse2.sqrt.sd() ret void }", {14, 21}),
    ],
)
def test_what_only_some_versions_refuse(ir, refusing):
    assert {llvm for llvm in (14, 18, 21, 22) if errors(file_of(ir), llvm)} == refusing


def test_what_llvm_23_prints_is_read():
    ir = """
        @g = global [3 x double] [double +inf, double -qnan, double f0x3FF0000000000001]
        define b8 @f(ptr captures(ret: address) %p) denormal_fpenv(float: preservesign) {
          %a = ptrtoaddr ptr %p to i64
          %x = fadd double +inf, -nan(0x1)
          ret b8 0
        }
    """
    assert find_faults(IRIndex(dedent(ir))) == ()


def test_a_slip_gets_a_suggestion_and_a_fix():
    (error,) = errors(file_of("define i32 @f(i32 %count) { ret i32 %cuont }"))
    assert error.message == "the function has no value %cuont; did you mean '%count'?"
    assert (error.column, error.fix.text) == (39, "%count")


def test_a_body_without_its_last_brace_is_checked_all_the_same():
    found = errors(file_of("define i32 @f(i32 %a) {\n  ret i32 %gone"))
    assert {(each.line, each.message) for each in found} == {
        (3, "the function has no value %gone"),
        (3, "the IR ends here, but the body of @f has no closing '}'"),
    }


def test_references_into_an_unreadable_function_get_no_error_of_their_own():
    body = "bb.0.entry:\n    $eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.p)"
    text = (
        file_of("define void @f(ptr %p { entry: ret void }") + f"---\nname: f\nbody: |\n  {body}\n"
    )
    assert [each.code for each in errors(text)] == ["ir-syntax"]


@given(st.lists(st.sampled_from(re.findall(r"[\w%@!#.]+:?|\S|\n", VALID)), max_size=40))
def test_any_text_is_checked_without_a_crash(tokens):
    for text in ("{}", "define void @f(i32 %a) {{ {} }}", "define {}"):
        index = IRIndex(text.format(" ".join(tokens)))
        assert all(0 <= fault.offset <= len(index.code) for fault in find_faults(index))
