"""`migrate`: each change both ways, and whole tests judged by llc."""

import re

import pytest

from mirtool import MirtoolError, ParseError
from mirtool.migrate import migrate

RUN = "# RUN: llc -mtriple=x86_64-- -run-pass=none %s -o - | FileCheck %s\n"


def function(body="RET 0", header="", run=RUN):
    return f"{run}---\nname: f\n{header}body: |\n  bb.0:\n    {body}\n...\n"


def reports(updated):
    return [(d.line, d.severity, d.code) for d in updated.diagnostics if d.line]


# The version that brought the change, and a line before and after it.
BOTH_WAYS = [
    (9, "JE_1 %bb.0, implicit $eflags", "JCC_1 %bb.0, 4, implicit $eflags"),
    (9, "$al = SETAEr implicit $eflags", "$al = SETCCr 3, implicit $eflags"),
    (9, "SETGm $rdi, 1, $noreg, 0, $noreg", "SETCCm $rdi, 1, $noreg, 0, $noreg, 15"),
    (9, "%0 = CMOVNE32rr %1, %2, implicit $eflags", "%0 = CMOV32rr %1, %2, 5, implicit $eflags"),
    (9, "%0 = MOVSDrm $rip", "%0 = MOVSDrm_alt $rip"),
    (10, "bb.1.a (address-taken, align 4):", "bb.1.a (address-taken, align 16):"),
    (10, "%2:_(p0) = G_GEP %0, %1", "%2:_(p0) = G_PTR_ADD %0, %1"),
    (12, "X :: (load 4 from %ir.p + 4, align 8)", "X :: (load 4 from %ir.p + 4, basealign 8)"),
    (12, "X :: (load 4 from %ir.p + 8, align 8)", "X :: (load 4 from %ir.p + 8, align 8)"),
    (13, "X :: (volatile load 4), (store 1)", "X :: (volatile load (s32)), (store (s8))"),
    (
        13,
        'X :: (load store syncscope("a") seq_cst monotonic 8 on %ir.p)',
        'X :: (load store syncscope("a") seq_cst monotonic (s64) on %ir.p)',
    ),
    (13, 'INLINEASM &"load 4", 0 ; load 4', 'INLINEASM &"load 4", 0 ; load 4'),
    (14, "RETQ @RETQ", "RET64 @RETQ"),
    (16, "bb.1 (address-taken):", "bb.1 (machine-block-address-taken):"),
    (
        18,
        "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier)",
        "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier)",
    ),
    (18, "G_INTRINSIC intrinsic(@llvm.fabs)", "G_INTRINSIC intrinsic(@llvm.fabs)"),
    (23, "%1 = SUBREG_TO_REG 0, killed %0, %subreg.a", "%1 = SUBREG_TO_REG killed %0, %subreg.a"),
]
HEADERS = [
    (
        9,
        "stack: [{id: 0, size: 4, stack-id: 1}]",
        "stack: [{id: 0, size: 4, stack-id: sgpr-spill}]",
    ),
    (
        10,
        "alignment:   4 # why\nstack: [{id: 0, size: 4, alignment: 4}]",
        "alignment:   16 # why\nstack: [{id: 0, size: 4, alignment: 4}]",
    ),
    (21, "hasEHCatchret: true", "hasEHContTarget: true"),
    (22, "frameInfo:\n  savePoint: ''", "frameInfo:\n  savePoint: []"),
    (
        22,
        "frameInfo:\n  savePoint: '%bb.0' # why\n  stackSize: 8",
        "frameInfo:\n  savePoint: # why\n    - point: '%bb.0'\n  stackSize: 8",
    ),
    (22, "frameInfo: { savePoint: '%bb.0' }", "frameInfo: { savePoint: [ { point: '%bb.0' } ] }"),
]


@pytest.mark.parametrize(("version", "old", "new"), BOTH_WAYS)
@pytest.mark.parametrize("lead", ["", "; CHECK-NEXT: "], ids=["code", "check"])
def test_a_line_goes_both_ways(version, old, new, lead):
    assert migrate(function(lead + old), version - 1, version).text == function(lead + new)
    assert migrate(function(lead + new), version, version - 1).text == function(lead + old)


@pytest.mark.parametrize(("version", "old", "new"), HEADERS)
def test_a_header_goes_both_ways(version, old, new):
    old, new = function(header=f"{old}\n"), function(header=f"{new}\n")
    assert migrate(old, version - 1, version).text == new
    assert migrate(new, version, version - 1).text == old


@pytest.mark.parametrize(
    ("source", "goal", "old", "new"),
    [
        (6, 7, 'CALL $memcpy, $"a b", @a$b, %eax, %0', 'CALL &memcpy, &"a b", @a$b, $eax, %0'),
        (6, 7, "X %bb.0, %stack.0, %const.1, %st0", "X %bb.0, %stack.0, %const.1, $st0"),
        (6, 7, "; CHECK: [[R:%r[0-9]+]] = X %eax{{$}}", r"; CHECK: [[R:\$r[0-9]+]] = X $eax{{$}}"),
        (
            8,
            9,
            "; CHECK: CMOVE16rr [[A]], {{%[0-9,]+}}",
            "; CHECK: CMOV16rr [[A]], {{%[0-9,]+}}, 4",
        ),
        (9, 10, "%0 = fpexcept ADD %1", "%0 = ADD %1"),
        (11, 10, 'INLINEASM &"/*", 1 /* sideeffect */', 'INLINEASM &"/*", 1 ; sideeffect'),
        (13, 12, "X :: (load (p0)), (load (s1))", "X :: (load 8), (load 1)"),
        (13, 12, "X :: (store (<4 x s16>))", "X :: (store 8)"),
        (17, 18, "X target-flags(riscv-plt) @g", "X target-flags(riscv-call) @g"),
        (23, 22, "%0:_(<2 x bf16>) = X %1(f32), i32 7", "%0:_(<2 x s16>) = X %1(s32), i32 7"),
    ],
)
def test_a_line_goes_one_way(source, goal, old, new):
    assert migrate(function(old), source, goal).text == function(new)


@pytest.mark.parametrize(
    ("source", "goal", "old", "new"),
    [
        (
            10,
            11,
            "machineFunctionInfo:\n  mode:\n    fp32-denormals: false\n",
            "machineFunctionInfo:\n  mode:\n    fp32-input-denormals: false\n"
            "    fp32-output-denormals: false\n",
        ),
        (
            12,
            13,
            "debugValueSubstitutions:\n- {srcinst: 1, srcop: 0, dstinst: 2, dstop: 0}\n",
            "debugValueSubstitutions:\n- {srcinst: 1, srcop: 0, dstinst: 2, dstop: 0, subreg: 0}\n",
        ),
        (
            22,
            19,
            "isSSA: true # why\ncalledGlobals:\nlegalized: true\n",
            "# why\nlegalized: true\n",
        ),
        (
            22,
            19,
            "registers:\n  - { id: 0, class: gr8, flags: [  ] }\n",
            "registers:\n  - { id: 0, class: gr8 }\n",
        ),
    ],
)
def test_a_header_goes_one_way(source, goal, old, new):
    assert migrate(function(header=old), source, goal).text == function(header=new)


def test_debug_instruction_references():
    old = function("DBG_INSTR_REF 1, 0, !7, !DIExpression(DW_OP_deref), debug-location !9")
    new = function(
        "DBG_INSTR_REF !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_deref), dbg-instr-ref(1, 0), "
        "debug-location !9",
        header="debugInstrRef: true\n",
    )
    assert migrate(old, 15, 16).text == new
    assert migrate(new, 16, 15).text.replace("# debugInstrRef: true\n", "") == old


@pytest.mark.parametrize(
    "header",
    [
        "",
        "frameInfo:\n",
        "frameInfo: {}\n",
        "frameInfo: { hasCalls: true }\n",
        "frameInfo:\n    hasCalls: true\n",
        "frameInfo:\n  adjustsStack: false\n",
    ],
)
def test_a_call_frame_gets_adjusts_stack(llc, header):
    implicit = "implicit-def $rsp, implicit-def $eflags, implicit-def $ssp"
    implicit += ", implicit $rsp, implicit $ssp"
    body = f"ADJCALLSTACKDOWN64 0, 0, 0, {implicit}\n    ADJCALLSTACKUP64 0, 0, {implicit}"
    result = llc.reprint(migrate(function(body, header), 18, 22).text, "-mtriple=x86_64--")
    assert "adjustsStack:    true" in result.output


LLVM_6 = """\
# RUN: llc -mtriple=x86_64-- -run-pass=expand-isel-pseudos %s -o - | FileCheck %s
# RUN: llc -mtriple=x86_64-- -start-after=greedy %s -o - | FileCheck %s --check-prefix=ASM
--- |
  define i8* @f(i32 %eax) {
  entry:
    br label %next
  next:
    ret i8* blockaddress(@f, %next)
  }
...
---
name: f
alignment: 4
tracksRegLiveness: true
liveins:
  - { reg: '%edi' }
stack:
  - { id: 0, size: 4, stack-id: 0, di-variable: '' }
body: |
  bb.0.entry:
    liveins: %edi
    ; The argument is in %edi.
    ; CHECK: TEST32rr %edi, %edi
    ; ASM: testl %edi, %edi
    TEST32rr %edi, %edi, implicit-def %eflags
    JE_1 %bb.1, implicit %eflags
  bb.1.next (address-taken):
    %xmm0 = MOVSDrm %stack.0, 1, _, 0, _ :: (load 8)
    %xmm0 = ADDSDrr %xmm0, %xmm0
    RETQ
...
"""


def test_llvm_6_to_today(each_llc):
    updated = migrate(LLVM_6, 6, each_llc.version)
    assert reports(updated) == []
    assert each_llc.reprint(updated.text, "-mtriple=x86_64--").ok
    for line in (
        "-run-pass=finalize-isel ",
        "define i8* @f(i32 %eax)",
        "alignment: 16\n",
        "; The argument is in %edi.\n    ; CHECK: TEST32rr $edi, $edi\n    ; ASM: testl %edi, %edi",
        "bb.1.next (ir-block-address-taken %ir-block.next):",
        "ADDSDrr $xmm0, $xmm0, implicit $mxcsr\n",
    ):
        assert line in updated.text


@pytest.mark.parametrize(
    "saved",
    [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t, lambda t: t.removesuffix("\n")],
    ids=["crlf", "bom", "no-last-newline"],
)
def test_a_file_keeps_the_way_it_was_saved(saved):
    assert migrate(saved(LLVM_6), 6, 22).text == saved(migrate(LLVM_6, 6, 22).text)


def test_field_report_save_point(corpus, llc_of):
    old = (corpus / "field-reports" / "save-point-scalar-form.mir").read_text()
    new = migrate(old, 19, 22)
    assert not new.diagnostics
    assert not llc_of(22).reprint(old, "-mtriple=x86_64--").ok
    assert llc_of(22).reprint(new.text, "-mtriple=x86_64--").output.count("'%bb.0'") == 2
    assert migrate(new.text, 22, 19).text == old


@pytest.mark.parametrize("triple", ["aarch64", "amdgcn-amd-amdhsa", "x86_64"])
def test_a_header_that_llc_22_prints_goes_back_to_19(llc_of, triple):
    run = RUN.replace("x86_64--", triple)
    printed = run + llc_of(22).reprint(function("", run=run), f"-mtriple={triple}").output
    assert "unknown key" in llc_of(19).reprint(printed, f"-mtriple={triple}").stderr
    assert llc_of(19).reprint(migrate(printed, 22, 19).text, f"-mtriple={triple}").ok


@pytest.mark.parametrize("end", ["/* a */ :: (load (s32))", ":: (load (s32) from `ptr poison`)"])
def test_syntax_that_llc_19_lacks(llc_of, end):
    test = function(f"$eax = MOV32rm $rdi, 1 /* b */, $noreg, 0, $noreg {end}")
    assert not llc_of(19).reprint(test, "-mtriple=x86_64").ok
    assert llc_of(19).reprint(migrate(test, 21, 19).text, "-mtriple=x86_64").ok


def test_inline_assembly_keeps_its_register_class(llc_of):
    ir = 'define void @f(i64 %a) {\n  call void asm sideeffect "", "r"(i64 %a)\n  ret void\n}'
    old, new = (
        llc_of(version)
        .run(ir, "-mtriple=aarch64", "-stop-after=finalize-isel", language="ir")
        .output
        for version in (19, 22)
    )
    old_flag, new_flag = (re.search(r", \d+(?= /\* reguse:)", text)[0] for text in (old, new))
    assert old_flag != new_flag
    assert f"{new_flag} /* reguse:" in migrate(old, 19, 22).text
    assert f"{new_flag}, " in migrate(re.sub(r" /\*.*?\*/", "", old), 19, 22).text


def test_a_subregister_index_gets_its_name_or_a_warning():
    test = function("%0:gr32 = MOV32ri 1\n    %1:gr64 = SUBREG_TO_REG 0, %0, 6")
    assert "SUBREG_TO_REG %0, %subreg.sub_32bit\n" in migrate(test, 19, 23).text
    assert reports(migrate(test, 14, 22)) == [(7, "warning", "stale-number")]


def test_what_cannot_be_translated_is_left_and_reported():
    points = "frameInfo:\n  savePoint:\n    - point: '%bb.0'\n    - point: '%bb.0'\n"
    updated = migrate(function(header=points), 22, 21)
    assert updated.text == function(header=points)
    assert reports(updated) == [(5, "error", "untranslated")]
    assert reports(migrate(function(header="alignment: 16\n"), 9, 10)) == [
        (4, "error", "untranslated")
    ]


def test_a_key_that_said_something_stays_as_a_comment():
    updated = migrate(function(header="isOutlined: true\n"), 19, 16)
    assert updated.text == function(header="# isOutlined: true\n")
    assert reports(updated) == [(4, "warning", "dropped-key")]


def test_an_opcode_that_is_gone_is_reported_at_its_old_line():
    test = function("$eax = MOV32ri_gone 1", header="frameInfo:\n  savePoint: '%bb.0'\n")
    assert [found[:2] for found in reports(migrate(test, 14, 22))] == [(8, "error")]
    assert reports(migrate(test, 21, 22)) == []  # It was wrong before, perhaps on purpose.


def test_an_edit_that_moves_a_counted_line_is_reported():
    header = "# A: [[@LINE+1]] [[@LINE+6]]\nframeInfo:\n  savePoint: '%bb.0'\n# B: [[#@LINE - 2]]\n"
    assert [(d.line, d.message) for d in migrate(function(header=header), 21, 22).diagnostics] == [
        (4, "this counts +6 to line 10, which has moved: the offset should now be +7"),
        (7, "this counts -2 to line 5, which has moved: the offset should now be -3"),
    ]
    gone = migrate(function(header="# A: [[@LINE+1]]\nisSSA: true\n"), 21, 19)
    assert gone.diagnostics[0].message == "this counts +1 to line 5, which is gone"


def test_wrong_calls():
    with pytest.raises(MirtoolError, match=r"line 6 has '\$' before a register"):
        migrate(function("$eax = COPY $ebx"), 6, 22)
    with pytest.raises(MirtoolError, match="writes the MIR of LLVM 7 to 23"):
        migrate(function(), 22, 6)
    inline = 'name: f\nbody: "bb.0:\\n RETQ"\n'
    assert reports(migrate(inline, 13, 22)) == [(2, "error", "untranslated")]
    assert [each.code for each in migrate("", 13, 22).diagnostics] == ["no-function"]
    with pytest.raises(ParseError, match="LLVM IR, not MIR"):
        migrate("define void @f() {\n  ret void\n}\n", 14, 22)


def test_the_command(cli, tmp_path):
    path = tmp_path / "old.mir"
    path.write_text(function("RETQ"))
    versions = "--from", 13, "--to", 22
    assert cli("migrate", *versions, path) == (0, function("RET64"), "")
    assert "-    RETQ\n+    RET64\n" in cli("migrate", *versions, "--diff", tmp_path).out
    assert cli("migrate", *versions, "-i", path) == (0, "", "")
    assert path.read_text() == function("RET64")
    status, out, err = cli("migrate", *versions, "-", stdin=function("GONE"))
    assert (status, out) == (1, function("GONE"))
    assert err.startswith("-:6:5: error: ")
