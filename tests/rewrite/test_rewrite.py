"""`rewrite`: each change on code and on CHECK lines, and what it says of those it cannot follow."""

import subprocess

import pytest

from mirtool import MirtoolError, ParseError
from mirtool.rewrite import (
    DropOperand,
    InsertOperand,
    RenameClass,
    RenameOpcode,
    RenamePass,
    RenameRegister,
    rewrite,
)

RUN = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s\n"


def function(*lines, header="", run=RUN):
    body = "".join(f"    {line}\n" for line in lines)
    return f"{run}---\nname: f\n{header}body: |\n  bb.0:\n{body}...\n"


def reports(updated):
    return [(each.line, each.severity, each.code) for each in updated.diagnostics]


def assert_both_ways(old, new, change, inverse):
    assert rewrite(old, [change]) == rewrite(new, [])
    assert rewrite(new, [inverse]) == rewrite(old, [])


@pytest.mark.parametrize(
    ("kind", "old", "new", "line"),
    [
        (
            RenameOpcode,
            "ADD",
            "SUM",
            "%0 = nsw {} %ADD, @ADD, &ADD, %bb.0.ADD, <mcsymbol ADD> ; ADD",
        ),
        (RenameOpcode, "ADD", "SUM", 'INLINEASM &"ADD", 0 /* ADD */'),
        (RenameOpcode, "ADD", "SUM", "; CHECK: [[ADD:%[0-9]+]]:gpr = {} [[ADD]], ADDI"),
        (RenameOpcode, "ADD", "SUM", "; CHECK-NOT: {{{{.*}}}}{}{{{{$}}}}"),
        (RenameOpcode, "ADD", "SUM", "; CHECK: = {{{{({}|SUB)}}}} %0"),
        (RenameOpcode, "ADD", "SUM", "; CHECK: ADD{{{{[WX]}}}}rr"),
        (RenameOpcode, "ADD", "SUM", "; CHECK-LABEL: name: ADD"),
        (RenameOpcode, "ADD", "SUM", "; FIXME: an ADD would do"),
        (RenameOpcode, "ADD", "SUM", "; CHECK{{LITERAL}}: [[ {}"),
        (RenameClass, "gpr", "core", "%gpr:{0}(s32) = X %1.sub:{0}, %2:gpr64, @gpr"),
        (RenameClass, "gpr", "core", "; CHECK: {{{{%[0-9]+}}}}:{} = X"),
        (RenameClass, "gpr", "core", "; CHECK: id: 0, class: {}"),
        (RenameRegister, "$x1", "$a1", "liveins: {0}, $x10, $x1_x2, {0}:0x1"),
        (RenameRegister, "$x1", "$a1", 'X &"$x1", @a$x1, CustomRegMask($x0,{})'),
        (RenameRegister, "$x1", "$a1", "; CHECK: X {{{{\\{}|\\$x2}}}}"),
    ],
)
def test_a_renaming(kind, old, new, line):
    before, after = function(line.format(old)), function(line.format(new))
    assert_both_ways(before, after, kind(old, new), kind(new, old))


def test_the_header_follows_but_not_the_ir_or_comments():
    text = (
        f"{RUN}--- |\n  define void @f() {{\n    ; CHECK: $REG\n    ret void ; $x1 class: gpr\n"
        "  }\n---\nname: f\nregisters:\n"
        "  - { id: 0, class: CLASS, preferred-register: '$REG' } # $x1\n"
        "body: |\n  bb.0:\n    X $REG\n"
    )
    old, new = (text.replace("REG", r).replace("CLASS", c) for r, c in (("x1", "gpr"), ("a", "b")))
    assert rewrite(old, [RenameRegister("X1", "A"), RenameClass("GPR", "B")]).text == new


def test_inline_assembly_spells_a_class_as_tablegen_does():
    line = '; CHECK: INLINEASM &"", 0, 10 /* regdef:{} */, def %0:{}'.format
    old = function(line("GPR32sp", "gpr32sp"))
    assert rewrite(old, [RenameClass("GPR32sp", "Wsp")]).text == function(line("Wsp", "wsp"))
    assert reports(rewrite(old, [RenameClass("gpr32sp", "wsp")])) == [
        (6, "warning", "check-not-followed")
    ]


def test_names_can_change_places():
    swap = [RenameOpcode("A", "B"), RenameOpcode("B", "A")]
    assert rewrite(function("A", "B", "; CHECK: A"), swap).text == function("B", "A", "; CHECK: B")


def test_passes():
    run = (
        "# DEFINE: %{{llc}} = llc -mtriple=aarch64 -run-pass={0},cse-x -print-after={0}\n"
        "# RUN: %{{llc}} %s -o cse\n# RUN: %{{llc}} %s | FileCheck %s --check-prefix=cse\n"
        "# RUN: llc -start-before {0},1 \\\n# RUN:   -passes='function({0}<cse>)' %s\n"
    ).format
    old, new = function("X", run=run("cse")), function("X", run=run("machine-cse"))
    assert_both_ways(old, new, RenamePass("cse", "machine-cse"), RenamePass("machine-cse", "cse"))


@pytest.mark.parametrize(
    ("index", "old", "new"),
    [
        (0, "OP", "OP 7"),
        (0, "OP debug-location !1", "OP 7, debug-location !1"),
        (1, "%0 = OP  %1,%2", "%0 = OP  7, %1,%2"),
        (2, "%0, %1 = nsw OP %2 ; a, b", "%0, %1 = nsw OP 7, %2 ; a, b"),
        (2, "%0 = OP %1 /* a, b */ :: (load 4)", "%0 = OP %1 /* a, b */, 7 :: (load 4)"),
        (
            2,
            'OP &"a,b", liveout($a, $b), implicit $x',
            'OP &"a,b", liveout($a, $b), 7, implicit $x',
        ),
        (1, "OP implicit $x {", "OP implicit $x, 7 {"),
        (0, "OP def %0, %1(tied-def 0)", "OP 7, def %0, %1(tied-def 1)"),
        # ADDWri has a definition and three more operands.
        (2, "; CHECK: [[A:%.]]:a = ADDWri [[B]], 1", "; CHECK: [[A:%.]]:a = ADDWri [[B]], 7, 1"),
        (2, "; CHECK: ADDWri $w0, 1", "; CHECK: ADDWri $w0, 7, 1"),
        (2, "; CHECK: = ADDWri {{[^,]+}}, 1", "; CHECK: = ADDWri {{[^,]+}}, 7, 1"),
        (3, "; CHECK: ADDWri {{.*}}, 1, 0", "; CHECK: ADDWri {{.*}}, 1, 7, 0"),
        (4, "; CHECK: ADDWri $w0, 1, 0", "; CHECK: ADDWri $w0, 1, 0, 7"),
        (4, "; CHECK: ADDWri $w0, 1, 0{{$}}", "; CHECK: ADDWri $w0, 1, 0, 7{{$}}"),
        (2, "; CHECK: ADDWri $w", "; CHECK: ADDWri $w"),
        (2, "; CHECK: ADDWri $w0,", "; CHECK: ADDWri $w0,"),
        (3, "; CHECK: ADDWri {{.*}}", "; CHECK: ADDWri {{.*}}"),
        (1, "; CHECK-NOT: ADDWri", "; CHECK-NOT: ADDWri"),
    ],
)
def test_an_operand_comes_and_goes(index, old, new):
    opcode = "ADDWri" if "ADDWri" in old else "OP"
    change, inverse = InsertOperand(opcode, index, "7"), DropOperand(opcode, index)
    assert_both_ways(function(old), function(new), change, inverse)


@pytest.mark.parametrize(
    ("index", "text", "old", "new"),
    [
        (0, "dead $r", "%0 = OP 1", "dead $r, %0 = OP 1"),
        (1, "def $r", "%0 = OP 1", "%0, $r = OP 1"),
        (0, "def $r", "frame-setup OP 1", "$r = frame-setup OP 1"),
    ],
)
def test_a_definition_comes_and_goes(index, text, old, new):
    change, inverse = InsertOperand("OP", index, text), DropOperand("OP", index)
    assert_both_ways(function(old), function(new), change, inverse)


def test_the_code_tells_the_shape_of_an_opcode_that_no_table_has():
    old = function("; CHECK: OURS %1, 2", "%0 = OURS %1, 2")
    changes = [RenameOpcode("OURS", "MINE"), InsertOperand("MINE", 2, "0")]
    assert rewrite(old, changes).text == function("; CHECK: MINE %1, 0, 2", "%0 = MINE %1, 0, 2")


@pytest.mark.parametrize(
    ("change", "lines"),
    [
        (RenameOpcode("ADDWrr", "SUM"), ["; CHECK: ADD{{[WX]}}rr"]),
        (RenameOpcode("ADDWrr", "SUM"), ["; CHECK-NOT: ADDW"]),
        (RenameRegister("x1", "a1"), ["; CHECK: $x{{[0-9]+}} = COPY"]),
        (InsertOperand("ADDWri", 3, "7"), ["; CHECK: ADDWri {{.*}}, 0"]),
        (InsertOperand("ADDWri", 2, "7"), ["; CHECK: ADD{{[WX]}}ri $w0, 1"]),
        (InsertOperand("ADDWri", 3, "7"), ["; CHECK: ADDWri $w0,", "; CHECK-SAME: 1, 0"]),
        (InsertOperand("OURS", 1, "7"), ["; CHECK: OURS $w0, 1"]),
        (DropOperand("ADDWri", 1), ["; CHECK: ADDWri [[R:.w[0-9]]], 1", "; CHECK: COPY [[R]]"]),
    ],
)
def test_a_check_line_that_cannot_be_followed_is_left_and_named(change, lines):
    updated = rewrite(function(*lines), [change])
    assert updated.text == function(*lines)
    assert reports(updated) == [(6, "warning", "check-not-followed")]


def test_assembly_and_arguments_are_left_and_named():
    run = "# RUN: llc -mtriple=mips %s -o - | FileCheck %s --implicit-check-not=KILL\n"
    text = function("; CHECK: move $sp, $fp # KILL", run=run)
    updated = rewrite(text, [RenameOpcode("KILL", "END"), RenameRegister("sp", "top")])
    assert updated.text == text
    assert [each.line for each in updated.diagnostics] == [1, 6]


@pytest.mark.parametrize("line", ["OP 1", "OP 1, shufflemask(1, 0"])
def test_code_without_that_operand_is_an_error(line):
    updated = rewrite(function(line), [DropOperand("OP", 1)])
    assert (updated.text, reports(updated)) == (function(line), [(6, "error", "untranslated")])


def test_a_test_in_llvm_ir_has_mir_in_its_check_lines():
    text = (
        "; RUN: llc -mtriple=aarch64 -stop-after=finalize-isel < %s | FileCheck %s\n"
        "define void @f() {{\nbody:\n  ; CHECK: {}\n  call void @ADDWri()\n  ret void\n}}\n"
    ).format
    changes = [InsertOperand("ADDWri", 2, "7")]
    assert rewrite(text("ADDWri %0, 1"), changes, path="a.ll").text == text("ADDWri %0, 7, 1")
    with pytest.raises(ParseError, match="LLVM IR, not MIR"):
        rewrite("define void @f() {\n  ret void\n}\n", changes)


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t.replace("\n", "\r\n"),
        lambda t: "\ufeff" + t,
        lambda t: t.removesuffix("\n...\n"),
    ],
    ids=["crlf", "bom", "no-last-newline"],
)
def test_a_file_keeps_the_way_it_was_saved(saved):
    changes = [InsertOperand("OP", 1, "7"), RenamePass("none", "cse")]
    old = function("; CHECK: OP 1", "OP 1")
    assert rewrite(saved(old), changes).text == saved(rewrite(old, changes).text) != saved(old)


def test_text_stays_text():
    assert rewrite(function("OP"), [InsertOperand("OP", 0, r'&"\5C1"')]).text == function(
        r'OP &"\5C1"'
    )
    for make in (lambda: RenameOpcode("A.*", "B"), lambda: InsertOperand("A", 0, "1, 2")):
        with pytest.raises(MirtoolError):
            make()


def test_a_slow_regular_expression_is_not_run():
    text = function("; CHECK: {{(A+)+(A+)+B}}")
    assert rewrite(text, [RenameOpcode("A" * 40, "C")]).text == text


def test_a_real_change_of_llvm_passes_filecheck(llc_of, llvm_tool, tmp_path):
    old = function(
        "; CHECK: [[W:%[0-9]+]]:gpr32 = COPY $w0",
        "; CHECK-NEXT: SUBREG_TO_REG 0, [[W]], %subreg.sub_32{{$}}",
        "%0:gpr32 = COPY $w0",
        "%1:gpr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32",
    )
    path = tmp_path / "test.mir"
    path.write_text(rewrite(old, [DropOperand("SUBREG_TO_REG", 1)]).text)
    printed = llc_of(23).reprint(path.read_text(), "-mtriple=aarch64").output
    subprocess.run([llvm_tool("FileCheck"), path], input=printed, text=True, check=True)


def test_the_command(cli, tmp_path):
    path = tmp_path / "a.mir"
    path.write_text(function("OLD 1"))
    changes = "--rename-opcode", "OLD=NEW", "--insert-operand", "OLD:1=implicit $x0"
    new = function("NEW 1, implicit $x0")
    assert cli("rewrite", *changes, path) == (0, new, "")
    status, out, _ = cli("rewrite", *changes, "--diff", tmp_path)
    assert status == 0 and "-    OLD 1\n+    NEW 1, implicit $x0\n" in out
    assert cli("rewrite", *changes, "-i", tmp_path) == (0, "", "")
    assert path.read_text() == new
    assert cli("rewrite", "--drop-operand", "NEW:5", path).status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give a change"),
        (("--rename-opcode", "A"), "does not have the form OLD=NEW"),
        (("--drop-operand", "A:x"), "does not have the form OPCODE:INDEX"),
        (("--insert-operand", "A:1=1, 2"), "is not one operand"),
        (("--rename-opcode", "A=B", "--rename-opcode", "A=C"), "both 'B' and 'C'"),
    ],
)
def test_wrong_calls(cli, arguments, message):
    status, _, err = cli("rewrite", *arguments, "-")
    assert status == 2 and message in err
