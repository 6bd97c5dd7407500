"""Compiled code in the emulator, against the interpreter and against other code."""

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.execution import Code, can_execute, compare_code, compare_with_reference, finish
from mirtool.selection import TargetOptions, select_target
from mirtool.semantics import Effort
from mirtool.syntax import loads

TARGETS = {"aarch64": "+neon", "x86_64": "+sse2", "riscv64": "+m,+d"}
EFFORT = Effort(samples=10)

PROGRAM = """
@table = private constant [4 x i32] [i32 3, i32 1, i32 4, i32 15]
@count = global i64 7
@outside = external global i32
declare i64 @use(i64, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @globals(i64 %a) {
  %i = and i64 %a, 3
  %p = getelementptr i32, ptr @table, i64 %i
  %x = load i32, ptr %p
  %y = load i32, ptr @outside
  store i64 %a, ptr @count
  %r = add i32 %x, %y
  ret i32 %r
}
define i64 @calls(i64 %a, ptr %f) {
  %slot = alloca i64
  store i64 %a, ptr %slot
  %x = call i64 @use(i64 %a, ptr %slot)
  %y = call i64 %f(i64 %x)
  %z = load i64, ptr %slot
  %r = xor i64 %y, %z
  ret i64 %r
}
define i64 @tail(i64 %a, ptr %p) {
  %x = add i64 %a, 11
  %r = tail call i64 @use(i64 %x, ptr %p)
  ret i64 %r
}
define i64 @on_the_stack(i64, i64, i64, i64, i64, i64, i64, i64, i64 %a, i64 %b) {
  %r = sub i64 %a, %b
  ret i64 %r
}
define float @constant_pool(float %a) {
  %r = fmul float %a, 0x3FF3C0CA40000000
  ret float %r
}
define void @copies(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 300, i1 false)
  ret void
}
define i64 @switch(i64 %a) {
  %i = and i64 %a, 7
  switch i64 %i, label %e [i64 0, label %b0 i64 1, label %b1 i64 2, label %b2 i64 3, label %b3
                           i64 5, label %b4]
b0: ret i64 %a
b1: ret i64 21
b2: ret i64 -1
b3: store i64 0, ptr @count
    ret i64 4
b4: ret i64 99
e:  ret i64 %i
}
"""
# Each makes one function wrong.
FAULTS = {
    "globals": ("store i64 %a, ptr @count", ""),
    "calls": ("@use(i64 %a, ptr %slot)", "@use(i64 0, ptr %slot)"),
    "tail": ("%r = tail call i64 @use(i64 %x, ptr %p)", "%r = add i64 %x, 0"),
    "on_the_stack": ("sub i64 %a, %b", "sub i64 %b, %a"),
    "constant_pool": ("0x3FF3C0CA40000000", "0x3FF3C0CC40000000"),
    "copies": ("i64 300", "i64 280"),
    "switch": ("ret i64 %i", "br label %l\nl: br label %l"),
}


def generic(llc, ir, triple, features=None):
    result = llc.run(ir, "-global-isel", "-stop-after=irtranslator", language="ir")
    assert result.ok, result.stderr
    module = loads(result.output)
    return module, select_target(
        module, TargetOptions(mtriple=triple, mattr=features, llvm=llc.version)
    )


@pytest.mark.parametrize("triple", TARGETS)
def test_right_code_passes_and_wrong_code_does_not(llc, triple):
    llc = llc.with_flags([f"-mtriple={triple}-linux", f"-mattr={TARGETS[triple]}"])
    module, selection = generic(
        llc.with_flags(["-O0"]), PROGRAM, f"{triple}-linux", TARGETS[triple]
    )
    faulty = PROGRAM
    for right, wrong in FAULTS.values():
        faulty = faulty.replace(right, wrong)
    static, pic, wrong = (
        finish(llc, ir, "-global-isel=0", f"-relocation-model={model}", language="ir")
        for ir, model in ((PROGRAM, "static"), (PROGRAM, "pic"), (faulty, "static"))
    )
    for function in module.functions:
        proofs = [
            *(compare_with_reference(function, selection, c, effort=EFFORT) for c in (static, pic)),
            compare_code(function, selection, static, static, effort=EFFORT),
            compare_with_reference(function, selection, wrong, effort=EFFORT),
            compare_code(function, selection, static, wrong, effort=EFFORT),
        ]
        verdicts = [proof.verdict for proof in proofs]
        assert verdicts == ["undecided"] * 3 + ["wrong-value"] * 2, proofs


def test_a_callee_saved_register_must_be_kept(llc):
    llc = llc.with_flags(["-mtriple=aarch64"])
    ir = "define void @f() {{\n{}\nret void\n}}".format
    module, selection = generic(llc, ir(""), "aarch64")
    code = finish(llc, ir('call void asm sideeffect "mov x20, #1", ""()'), language="ir")
    assert "$x20" in compare_with_reference(module.functions[0], selection, code).reason


def test_promises_that_only_the_ir_holds_raise_no_alarm(llc):
    llc = llc.with_flags(["-mtriple=aarch64"])
    ir = """
    declare range(i32 0, 4) i32 @small()
    declare i32 @other()
    define i32 @f(i32 range(i32 0, 4) %a) {
      %b = call i32 @small()
      %c = tail call i32 @other(), !range !0
      %x = lshr i32 %a, 2
      %y = lshr i32 %b, 2
      %z = lshr i32 %c, 2
      %xy = add i32 %x, %y
      %r = add i32 %xy, %z
      ret i32 %r
    }
    !0 = !{i32 0, i32 4}"""
    module, selection = generic(llc, ir, "aarch64")
    code = finish(llc, ir, language="ir")
    proof = compare_with_reference(module.functions[0], selection, code, effort=EFFORT)
    assert proof.verdict == "undecided"


def test_a_call_that_becomes_an_instruction_raises_no_alarm(llc):
    llc = llc.with_flags(["-mtriple=x86_64-linux"])
    ir = """
    declare double @fabs(double) memory(none)
    define double @f(double %a) {
      %r = call double @fabs(double %a)
      ret double %r
    }"""
    module, selection = generic(llc, ir, "x86_64")
    proof = compare_with_reference(module.functions[0], selection, finish(llc, ir, language="ir"))
    assert (proof.verdict, "'fabs'" in proof.reason) == ("unsupported", True)


def test_an_unknown_library_call_is_named(llc):
    llc = llc.with_flags(["-mtriple=aarch64"])
    ir = "define float @f(float %a) {\n%r = frem float %a, 3.0\nret float %r\n}"
    module, selection = generic(llc, ir, "aarch64")
    proof = compare_with_reference(module.functions[0], selection, finish(llc, ir, language="ir"))
    assert (proof.verdict, "fmodf" in proof.reason) == ("unsupported", True)


@pytest.mark.parametrize(("version", "verdict"), [(22, "wrong-value"), (23, "undecided")])
def test_the_inverted_carry(llc_of, corpus, version, verdict):
    llc = llc_of(version).with_flags(["-mtriple=x86_64"])
    ir = (corpus / "miscompiles" / "x86-carry-inverted.ll").read_text()
    module, selection = generic(llc, ir, "x86_64")
    code = finish(llc, ir, "-global-isel", language="ir")
    assert compare_with_reference(module.functions[0], selection, code).verdict == verdict


@pytest.mark.parametrize(("version", "verdict"), [(22, "wrong-value"), (23, "undecided")])
def test_the_dropped_symbol(llc_of, corpus, version, verdict):
    llc = llc_of(version).with_flags(["-mtriple=x86_64", "-mattr=+slow-3ops-lea"])
    text = (corpus / "miscompiles" / "lea-symbol-dropped.mir").read_text()
    module = loads(text)
    codes = (finish(llc, text, f"-start-{when}=x86-fixup-leas") for when in ("after", "before"))
    selection = select_target(module, TargetOptions(llvm=version))
    assert compare_code(module.functions[0], selection, *codes).verdict == verdict


@pytest.mark.parametrize("triple", ["aarch64_be", "arm64-apple-macos", "i386", "riscv32", "mips"])
def test_other_targets_cannot_be_run(triple):
    assert not can_execute(select_target(loads(""), TargetOptions(mtriple=triple)))


def test_a_file_that_is_no_object():
    with pytest.raises(MirtoolError, match="not an ELF object"):
        Code.from_object(b"text")
