"""Importing llc's debug dumps."""

import re

import pytest

from mirtool import loads
from mirtool.diagnostics import MirtoolError
from mirtool.dump import import_dump
from mirtool.dump.constants import typed_constant
from mirtool.selection import TargetOptions
from mirtool.syntax import dumps, format_instruction

IR = """
@counter = global i32 0
@0 = private constant [2 x i8] c"a\\00"
declare void @callee(ptr, ptr)

define float @f(i32 %n, float %x, ptr %0, i64, i64, i64, i64, i64, i64, i64 %late) {
entry:
  %buffer = alloca [8 x i32]
  store i64 %late, ptr %0, !tbaa !0
  call void @callee(ptr %buffer, ptr @0)
  %r = call i32 asm sideeffect "; $0", "=r,0,i,~{memory}"(i32 %n, i32 3)
  switch i32 %r, label %end [ i32 0, label %a  i32 1, label %b  i32 2, label %c
                              i32 3, label %7  i32 4, label %a  i32 5, label %b ]
a:
  store volatile i32 1, ptr @counter
  br label %end
b:
  store volatile ptr blockaddress(@f, %b), ptr @counter
  br label %end
c:
  store volatile i32 3, ptr %buffer
  br label %end
7:
  call void @callee(ptr null, ptr null)
  br label %end
end:
  %y = fmul float %x, 1.25e3
  ret float %y
}
define void @g() "frame-pointer"="all" {
  %slot = alloca i32
  store volatile i32 0, ptr %slot
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!"long", !2, i64 0}
!2 = !{!"root"}
"""

REPORT = """\
It fails for me with llc -mtriple=aarch64 -O2 a.ll:

# After Machine Common Subexpression Elimination
# Machine code for function broken: IsSSA, TracksLiveness
Function Live Ins: $w0 in %0, $w1 in %7

0B\tbb.0 (%ir-block.1):
\t  liveins: $w0
16B\t  %0:gpr32 = COPY $w0
\t  DBG_VALUE %0:gpr32, $noreg, !"x;y", !DIExpression(), debug-location !9; a.c:1:2 line no:1
32B\t  %1:gpr64 = ADDWrr %0:gpr32, %0:gpr32, debug-location \
!DILocation(line: 2, scope: !3, inlinedAt: !DILocation(line: 0, scope: !4)); a.c:2:3
48B\t  RET_ReallyLR

# End machine code for function broken.

*** Bad machine code: Illegal virtual register for instruction ***
- function:    broken
- instruction: 32B\t%1:gpr64 = ADDWrr %0:gpr32, %0:gpr32
"""


def log_of(*places):
    return "".join(
        f"# *** IR Dump After Some Pass ({name}) ***:\n"
        f"# Machine code for function {function}: NoPHIs\n\nbb.0:\n  $x0 = MOVi64imm {value}\n\n"
        f"# End machine code for function {function}.\n\n"
        for value, (function, name) in enumerate(places)
    )


LOG = log_of(("f", "one"), ("f", "two"), ("f", "one"), ("f", "last"), ("g", "one"), ("g", "two"))


def shape(function):
    """All that a dump holds of the code, less the names of IR values and the numbering."""
    lines = [
        [
            len(block.successors or ()),
            len(block.liveins),
            *map(format_instruction, block.instructions),
        ]
        for block in function.blocks
    ]
    text = re.sub(r", !tbaa !\d+|%ir\.[\w.]+|unnamed\.|%\d+", "", str(lines))
    objects = [*function.fixed_stack, *function.stack]
    tables = function.jump_table.entries if function.jump_table else []
    return (
        text,
        [(each.offset, each.size, each.alignment) for each in objects],
        [each.value for each in function.constants],
        [each.blocks for each in tables],
        function.tracks_reg_liveness,
    )


@pytest.mark.parametrize(
    ("triple", "last_pass"),
    [
        ("x86_64", "finalize-isel"),
        ("x86_64", "machine-cp"),
        ("x86_64", "livedebugvalues"),
        ("aarch64", "machine-scheduler"),
        ("riscv64", "finalize-isel"),
    ],
)
def test_a_dump_gives_the_mir_that_llc_would_have_written(llc, triple, last_pass):
    on_target = llc.with_flags([f"-mtriple={triple}"])
    flags = f"-print-after={last_pass}", f"-stop-after={last_pass}"
    stopped = on_target.run(IR, *flags, language="ir")
    assert stopped.ok, stopped.stderr
    options = TargetOptions(mtriple=triple, llvm=llc.version)
    again = on_target.reprint(dumps(import_dump(stopped.stderr, options).module))
    assert again.ok, again.stderr
    expected = loads(on_target.reprint(stopped.output).output).functions
    assert list(map(shape, loads(again.output).functions)) == list(map(shape, expected))


def test_amdgpu_gets_the_state_that_reserves_its_stack_registers(llc):
    on_target = llc.with_flags(["-mtriple=amdgcn", "-mcpu=gfx900"])
    ir = IR[IR.index("define void @g") : IR.index("!0 =")]
    ir = ir.replace("i32\n", "i32, addrspace(5)\n").replace("ptr %", "ptr addrspace(5) %")
    flags = "-print-after=livedebugvalues", "-stop-after=livedebugvalues"
    log = on_target.run(ir, *flags, language="ir").stderr
    imported = import_dump(log, TargetOptions(mtriple="amdgcn", mcpu="gfx900", llvm=llc.version))
    assert imported.module.functions[0].machine_function_info.stack_ptr_offset_reg == "$sgpr32"
    assert on_target.reprint(dumps(imported.module)).ok


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: re.sub("(?m)^", "2026-01-02T03:04:05.678Z ", text),
        lambda text: re.sub("(?m)^", "> ", text).replace("\t", "    "),
        lambda text: text.replace(" ", "\xa0"),
    ],
    ids=["plain", "windows", "ci", "mail", "web"],
)
def test_a_report_keeps_its_fault_and_names_its_own_target(cli, disguise):
    imported = cli("import", "-", stdin=disguise(REPORT))
    assert imported.out.startswith("# RUN: llc -mtriple=aarch64 -run-pass=none")
    assert "    %1:gpr64 = ADDWrr %0, %0\n" in imported.out
    assert "note: debug locations and DBG_ instructions are left out" in imported.err
    checked = cli("check", "-", stdin=imported.out)
    assert checked.status == 1
    assert "1 error" in checked.out + checked.err


@pytest.mark.parametrize(
    ("choice", "values"),
    [
        ({}, [3, 5]),
        ({"functions": ["g"]}, [5]),
        ({"after": "one"}, [0, 4]),
        ({"after": "one,1"}, [2]),
        ({"before": "two", "functions": ["f"]}, [0]),
        ({"after": "Some Pass", "functions": ["g"]}, [4]),
    ],
)
def test_choosing_a_function_and_a_pass(choice, values):
    functions = import_dump(LOG, TargetOptions(mtriple="aarch64"), **choice).module.functions
    assert [next(each.instructions()).operands[1].value for each in functions] == values


def test_without_a_target_the_architecture_that_fits_is_taken():
    piece = "bb.0:\n  $r3 = LWZ 8, $zero\n  BLR implicit $lr, implicit $rm, implicit $r3\n"
    assert 'target triple = "powerpc"' in import_dump(piece).module.ir


def test_a_pass_that_changed_nothing_counts_as_a_run():
    unchanged = "*** IR Dump After Some Pass (two) on f omitted because no change ***\n"
    log = log_of(("f", "one")) + unchanged + log_of(("g", "one"), ("f", "two"))
    options = TargetOptions(mtriple="aarch64")
    found = (import_dump(log, options, after=place).module for place in ("two", "two,1"))
    assert [next(each.functions[0].instructions()).operands[1].value for each in found] == [0, 1]


def test_listing(cli):
    rows = cli("import", "-", "--list", "-f", "f", stdin=LOG).out.splitlines()
    assert [row.split() for row in rows[1:3]] == [
        ["10", "f", "after", "two"],
        ["18", "f", "after", "one,1"],
    ]
    assert len(rows) == 4


def test_a_pasted_piece_is_made_whole(llc):
    piece = """I see this after the combiner:
    ```
    bb.4.loop:
    ; predecessors: %bb.1, %bb.4
      successors: %bb.4(0x7c000000), %bb.9(0x04000000); %bb.4(96.88%), %bb.9(3.12%)

      %5:_(s64) = G_PHI %1:_(s64), %bb.1, %6:_(s64), %bb.4
      %6:_(s64) = G_ADD %5:_, %2:_
      ...
      %8:_(p0) = G_FRAME_INDEX %stack.2.buffer
      G_BRCOND %7:_(s1), %bb.4
      G_BR %bb.9
    ```
    Thanks
    """
    imported = import_dump(piece, TargetOptions(mtriple="aarch64", llvm=llc.version))
    result = llc.reprint(dumps(imported.module), "-mtriple=aarch64")
    assert result.ok, result.stderr
    assert "G_ADD" in result.output
    assert any("piece of a function" in note for note in imported.notes)


@pytest.mark.parametrize(
    ("text", "choice", "message"),
    [
        ("Hello\n", {}, "neither JSON .* nor a dump"),
        ("", {}, "neither JSON .* nor a dump"),
        ("name: f\nbody: |\n  bb.0:\n    RET 0\n", {}, "MIR already"),
        ("BB#0: derived from LLVM BB %entry\n", {}, "LLVM 5 or earlier"),
        (LOG.replace("imm 1", "imm 1 1"), {"after": "two"}, r"line 13: .*MOVi64imm 1 1"),
        (LOG, {"functions": ["h"]}, "no dump of 'h'"),
        (LOG, {"after": "lost"}, "no dump after 'lost'; did you mean 'last'"),
        (LOG, {"after": "two,1"}, "no dump after 'two,1'; --list shows them all"),
    ],
    ids=range(8),
)
def test_bad_input_is_named(text, choice, message):
    with pytest.raises(MirtoolError, match=message):
        import_dump(text, **choice)


@pytest.mark.parametrize(
    ("value", "size", "type"),
    [
        ("0x3FB99999A0000000", 4, "float"),
        ("0x3FB999999999999A", 4, "double"),
        ("0xK4000C000000000000000", 16, "x86_fp80"),
        ("-5000000000", 4, "i64"),
        ("<i8 1, i8 undef>", 16, "<2 x i8>"),
        ("splat (double 1.000000e+00)", 32, "<4 x double>"),
        ('c"a\\00"', 1, "[2 x i8]"),
        ("table(GOT_PREL)-(LPC0+8)", 4, None),
    ],
)
def test_constants_get_their_types_back(value, size, type):
    assert typed_constant(value, size) == (type and f"{type} {value}")
