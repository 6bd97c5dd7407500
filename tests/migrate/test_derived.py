"""What `migrate` derives from two sets of tables, and what it makes of the IR. llc is the judge."""

import re
import subprocess
from textwrap import dedent, indent

import pytest

from mirtool import MirtoolError
from mirtool.migrate import migrate
from mirtool.migrate.counterparts import Counterparts
from mirtool.target import load_tables


def lit_test(flags, body, ir="", header=""):
    module = f"--- |\n{indent(dedent(ir).strip(), '  ')}\n...\n" if ir else ""
    code = indent(dedent(body).strip(), "    ")
    run = f"# RUN: llc {flags} %s -o - | FileCheck %s\n"
    return f"{run}{module}---\nname: f\n{header}body: |\n  bb.0:\n{code}\n...\n"


def codes(updated):
    return [(each.severity, each.code) for each in updated.diagnostics]


@pytest.fixture
def passes(llc_of, llvm_tool, tmp_path):
    """Whether a test's one RUN line succeeds with some llc."""

    def run(text, version):
        path = tmp_path / "test.mir"
        path.write_text(text)
        result = llc_of(version).run(text, *text.partition(" %s")[0].split()[3:])
        command = [llvm_tool("FileCheck"), path]
        checked = subprocess.run(
            command, input=result.output, text=True, capture_output=True, check=False
        )
        return result.ok and checked.returncode == 0

    return run


TESTS_OF_21 = {
    "subreg-to-reg": lit_test(
        "-mtriple=aarch64 -run-pass=none",
        """
        ; CHECK: [[W:%[0-9]+]]:gpr32 = COPY $w0
        ; CHECK: SUBREG_TO_REG {{[0-9]+}}, [[W]], %subreg.sub_32
        %0:gpr32 = COPY $w0
        %1:gpr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32
        """,
    ),
    "generic-opcode": lit_test(
        "-mtriple=aarch64 -run-pass=none",
        """
        ; CHECK: G_CTLZ_ZERO_UNDEF %0
        %0:_(s32) = COPY $w0
        %1:_(s32) = G_CTLZ_ZERO_UNDEF %0
        """,
    ),
    "target-opcode": lit_test(
        "-mtriple=riscv64 -mattr=+a -run-pass=none",
        "; CHECK: LR_D_AQ_RL $x10\n$x10 = LR_D_AQ_RL $x10",
    ),
    "pass-renamed-in-22": lit_test(
        "-mtriple=x86_64 -run-pass=x86-fixup-LEAs", "; CHECK: RET64\nRET64"
    ),
    "pass-renamed-in-23": lit_test(
        "-mtriple=x86_64 -run-pass=prologepilog", "; CHECK: RET64\nRET64"
    ),
    "pass-known-by-title": lit_test(
        "-mtriple=x86_64 -run-pass=x86-pseudo", "; CHECK: RET64\nRET64"
    ),
    "explicit-operand": lit_test(
        "-mtriple=amdgcn -mcpu=gfx942 -run-pass=none",
        """
        ; CHECK: GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 4, 1, implicit $exec
        GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 4, 1, implicit $exec, implicit $m0
        """,
    ),
    "implicit-operand": lit_test(
        "-mtriple=armv7 -mattr=+vfp3 -run-pass=none",
        """
        ; CHECK: VADDS $s0, $s1, 14 /* CC::al */, $noreg{{$}}
        $s0 = VADDS $s0, $s1, 14, $noreg
        """,
    ),
    "narrower-class": lit_test(
        "-mtriple=riscv64 -mattr=+v -run-pass=none",
        """
        ; CHECK: {{%[0-9]}}:vr = COPY $v8
        ; CHECK: {{%[0-9]}}:vr = COPY $v9
        %0:vr = COPY $v8
        %1 = COPY $v9
        %2:vrnov0 = PseudoVMERGE_VIM_M1 $noreg, %1, 1, $v0, 1, 6
        """,
        header="registers:\n  - { id: 1, class: vr }\n",
    ),
    "inline-assembly": lit_test(
        "-mtriple=aarch64 -run-pass=none",
        """
        ; CHECK: INLINEASM &"", 1 /* sideeffect attdialect */, {{[0-9]+}} /* regdef */, def $x0
        INLINEASM &"", 1, 10, def $x0
        """,
    ),
    "typed-registers": lit_test(
        "-mtriple=aarch64 -run-pass=instruction-select",
        """
        ; CHECK: FADDSrr
        ; CHECK: FCVTZSUWSr
        ; CHECK: ADDWrr
        %0:fpr(s32) = COPY $s0
        %1:fpr(s32) = G_FADD %0, %0
        %2:gpr(s32) = G_FPTOSI %1(s32)
        %3:gpr(s32) = G_ADD %2, %2
        $w0 = COPY %3
        """,
        header="legalized: true\nregBankSelected: true\n",
    ),
    "ir": lit_test(
        "-mtriple=amdgcn -run-pass=none",
        "; CHECK: S_NOP\nS_NOP 0",
        ir="""
        declare i64 @llvm.amdgcn.else.break(i64, i64)
        define void @f() unnamed_addr #0 !reqd_work_group_size !0 {
          ret void, !dbg !0
        }
        attributes #0 = { "target-features"=",+wavefrontsize64" }
        !0 = !{i32 8, i32 4, i32 2}
        !1 = distinct !DISubprogram(name: "f",
                                    line: 1)
        """,
    ),
}


@pytest.mark.parametrize("name", TESTS_OF_21)
def test_a_test_that_23_fails_passes_once_it_is_migrated(name, passes):
    old = TESTS_OF_21[name]
    assert passes(old, 21)
    assert not passes(old, 23)
    updated = migrate(old, 21, 23)
    assert set(codes(updated)) <= {("warning", "derived-change")}
    assert passes(updated.text, 23)


@pytest.mark.parametrize("name", ["subreg-to-reg", "generic-opcode", "pass-renamed-in-23"])
def test_the_way_back_restores_the_test(name):
    new = migrate(TESTS_OF_21[name], 21, 23).text
    assert migrate(new, 21, 23).text == new
    assert migrate(new, 23, 21).text == TESTS_OF_21[name].replace("{{[0-9]+}}, [[W", "0, [[W")


TEST_OF_23 = lit_test(
    "-mtriple=aarch64 -run-pass=none",
    """
    ; CHECK: INLINEASM &"", sideeffect attdialect, regdef:GPR32, def %1, reguse tiedto:$0
    %4:gpr32 = COPY $w0
    INLINEASM &"", sideeffect, regdef:GPR32, def %0:gpr32, reguse tiedto:$0, %4(tied-def 3)
    %1:_(f32) = G_FCONSTANT float 0.1
    %3:_(i32) = COPY $w0
    %2:_(i1) = samesign G_ICMP intpred(eq), %3, %3
    """,
    ir="""
    define range(i8 0, 2) i8 @f(ptr captures(none) dead_on_return %p) #0 !dbg !0 {
      %a = alloca i8
      call void @llvm.lifetime.start.p0(ptr %a)
      call void @llvm.masked.store.v1i8.p0(<1 x i8> undef, ptr align 4 %p, <1 x i1> undef)
      %q = getelementptr inbounds nuw i8, ptr %p, i64 1
      %v = fadd <2 x float> splat (float +inf), <float 0.1, float f0x3F800000>
        #dbg_value(ptr %q, !3, !DIExpression(), !4)
      ret i8 0, !dbg !4
    }
    declare void @llvm.lifetime.start.p0(ptr captures(none))
    attributes #0 = { memory(read, errnomem: none, target_mem: none) }
    attributes #1 = { denormal_fpenv(float: preservesign) }
    !llvm.dbg.cu = !{!1}
    !llvm.module.flags = !{!5}
    !0 = distinct !DISubprogram(type: !6, unit: !1, keyInstructions: true)
    !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
    !2 = !DIFile(filename: "f.c", directory: "")
    !3 = !DILocalVariable(name: "q", scope: !0)
    !4 = !DILocation(line: 1, scope: !0, atomGroup: 1, atomRank: 1)
    !5 = !{i32 2, !"Debug Info Version", i32 3}
    !6 = !DISubroutineType(types: null)
    """,
)


@pytest.mark.parametrize("goal", [19, 22])
def test_what_23_writes_goes_back(goal, passes):
    assert passes(TEST_OF_23, 23)
    updated = migrate(TEST_OF_23, 23, goal)
    assert codes(updated) == []
    assert passes(updated.text, goal)


@pytest.mark.parametrize("triple", ["aarch64", "x86_64"])
def test_a_memory_operand_of_inline_assembly_gets_its_number(llc_of, triple):
    ir = 'define void @f(ptr %p) { call void asm "", "*m"(ptr elementtype(i8) %p)\n ret void }'
    flags = f"-mtriple={triple}", "-stop-after=finalize-isel"
    old, new = (llc_of(version).run(ir, *flags, language="ir").output for version in (22, 23))
    group = re.search(r"\d+ /\* mem:m \*/", old)[0]
    assert group not in new
    assert group in migrate(new, 23, 22).text


def test_memory_effects_become_the_attributes_that_they_replaced():
    ir = "define void @f() memory(argmem: read) { ret void }\ndeclare void @g() memory(none)"
    text = migrate(lit_test("-mtriple=x86_64", "RET64", ir), 16, 15).text
    assert "@f() argmemonly readonly {" in text and "@g() readnone\n" in text


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        (lit_test("-mtriple=x86_64 -run-pass=finalize-mi-bundles", "RET64"), 1, "unknown-pass"),
        (lit_test("-mtriple=aarch64", "$x0 = TSTART"), 6, "unknown-opcode"),
        (
            lit_test(
                "-mtriple=x86_64",
                "RET64",
                "@g = global i8 mul (i8 1, i8 2)\ndefine void @f() { ret void }",
            ),
            3,
            "ir-unsupported-form",
        ),
    ],
)
def test_what_is_gone_for_good_is_an_error(text, line, code):
    updated = migrate(text, 19, 23)
    assert [(each.line, each.code) for each in updated.diagnostics] == [(line, code)]


def test_llc_finds_what_the_tables_cannot(llc_of):
    text = lit_test("-mtriple=x86_64 -run-pass=none -no-such-flag", "RET64")
    assert codes(migrate(text, 21, 22)) == []
    assert codes(migrate(text, 21, 22, llc=llc_of(22))) == [("error", "unknown-llc-flag")]
    crashes = lit_test(
        "-mtriple=aarch64 -run-pass=legalizer",
        "$w0 = COPY $w1\nG_BRJT undef %0:_(p0), %jump-table.0, undef %1:_(s1)",
        header="jumpTable: {kind: inline, entries: [{id: 0}]}\n",
    )
    (error,) = migrate(crashes, 21, 22, llc=llc_of(22)).diagnostics
    assert (error.line, error.code) == (1, "llc")
    with pytest.raises(MirtoolError, match="is LLVM 22, but the tests are to be for LLVM 23"):
        migrate(text, 21, 23, llc=llc_of(22))


@pytest.mark.parametrize(
    ("gone", "come", "expected"),
    [
        (["ADD_AQ_RL", "SUB_AQ_RL"], ["SUB_AQRL", "ADD_AQRL"], "ADD_AQRL"),
        (["VDOTm", "VDOTmk"], ["VDOTrm", "VDOTrmk"], "VDOTrm"),
        (["PseudoVQDOT_VV"], ["PseudoVABD_VV"], None),
        (["SEH_Epilogue"], ["SEH_BeginEpilogue", "SEH_EndEpilogue"], None),
        (["LOAD_B32"], ["LOAD_B321"], None),
    ],
)
def test_a_name_is_derived_only_beyond_doubt(gone, come, expected):
    tables = dict.fromkeys(gone), dict.fromkeys(come)
    assert Counterparts(*tables, lambda _: "alike", False).find(gone[0]) == expected


def test_within_one_release_an_equal_description_is_enough():
    assert Counterparts({"SUB": 2, "NEG": 1}, {"MINUS": 2}, int, True).find("SUB") == "MINUS"


def test_the_versions_can_be_target_files(cli):
    old = TESTS_OF_21["explicit-operand"]
    versions = "--from", load_tables(21).path, "--to", load_tables(23).path
    status, out, err = cli("migrate", *versions, "-", stdin=old)
    assert (status, out) == (0, old.replace("4, 1,", "4, 1, 0,"))
    assert "has gained operand 3" in err
    assert cli("migrate", "--from", "21", "--to", "nowhere.target", "-").status == 2


def test_checks_before_selection_take_either_type(passes):
    old = TESTS_OF_21["typed-registers"].replace("; CHECK: FADDSrr", "; EARLY: :fpr(s32) = G_FADD")
    early = (
        "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s --check-prefix=EARLY\n"
    )
    new = migrate(early + old, 21, 23).text
    assert "; EARLY: :fpr({{[sif]}}32) = G_FADD" in new
    assert passes(new.replace("CHECK:", "LATE:").replace("EARLY:", "CHECK:"), 23)
