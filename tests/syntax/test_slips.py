"""A common slip gets its own message, and a repair that gives what was meant."""

import pytest

import mirtool

SLIPS = [
    ("%2 = G_ICMP eq, %0, %1", "%2 = G_ICMP intpred(eq), %0, %1", "predicate"),
    ("%2 = G_ICMP ult %0, %1", "%2 = G_ICMP intpred(ult), %0, %1", "predicate"),
    ("%2 = G_FCMP ult, %0, %1", "%2 = G_FCMP floatpred(ult), %0, %1", "predicate"),
    ("%2 = G_ADD nsw %0, %1", "%2 = nsw G_ADD %0, %1", "before the opcode"),
    ("%2 = G_ADD nuw nsw %0, %1", "%2 = nuw nsw G_ADD %0, %1", "before the opcode"),
    ("%2 = fast G_FNEG %0", "%2 = nnan ninf nsz arcp contract afn reassoc G_FNEG %0", "'fast'"),
    ("$x0 = killed COPY $x1", "$x0 = COPY killed $x1", "just before the register"),
    ("$x0 = COPY $x1 killed", "$x0 = COPY killed $x1", "just before the register"),
    ("OP implicit_def $x1", "OP implicit-def $x1", "dash"),
    ("%0(s32):gpr = COPY $w0", "%0:gpr(s32) = COPY $w0", "class stands before"),
    ("%2 = G_ADD i32 %0, %1", "%2 = G_ADD %0, %1", "no type stands before"),
    ("G_BR label %bb.1", "G_BR %bb.1", "no type stands before"),
    ("%0 = G_CONSTANT s32 -1", "%0 = G_CONSTANT i32 -1", "type of LLVM IR"),
    ("%0 = G_FCONSTANT 1.5", "%0 = G_FCONSTANT double 1.5", "needs its type"),
    ("$w0 = MOVi32imm #4", "$w0 = MOVi32imm 4", "no '#'"),
    ("%0 = G_CONSTANT i32 0xff", "%0 = G_CONSTANT i32 255", "decimal"),
    ("%0 = G_PHI [ %1, %bb.1 ]", "%0 = G_PHI %1, %bb.1", "without brackets"),
    ("G_BR bb.1", "G_BR %bb.1", "starts with '%'"),
    ("%bb.1.loop:", "bb.1.loop:", "no '%'"),
    ("%0:_(ptr) = COPY $x0", "%0:_(p0) = COPY $x0", "address space"),
    ("%0:_(v4s32) = COPY $q0", "%0:_(<4 x s32>) = COPY $q0", "vector type"),
    ("%0:_(<4xs32>) = COPY $q0", "%0:_(<4 x s32>) = COPY $q0", "vector type"),
    ("G_STORE %0, %1 : (store (s8))", "G_STORE %0, %1 :: (store (s8))", "after '::'"),
    ("G_STORE %0, %1 (store (s8))", "G_STORE %0, %1 :: (store (s8))", "after '::'"),
    ("G_STORE %0, %1, (store (s8))", "G_STORE %0, %1 :: (store (s8))", "after '::'"),
    ("OP :: (load (s8) align 4)", "OP :: (load (s8), align 4)", "follow a comma"),
    ("liveins $x0", "liveins: $x0", "colon"),
    ("RET 0 // done", "RET 0 ; done", "starts with ';'"),
]


def parse(line):
    return mirtool.parse(f"name: f\nbody: |\n  bb.0:\n    {line}\n")[1]


@pytest.mark.parametrize(("wrong", "right", "rule"), SLIPS)
def test_a_slip(wrong, right, rule):
    [found] = parse(wrong)
    assert rule in found.message
    start = found.fix.column - 5
    repaired = wrong[:start] + found.fix.text + wrong[start + found.fix.length :]
    assert repaired.split() == right.split()
    assert parse(right) == []


def test_another_mistake_on_the_line_keeps_its_own_message():
    [found] = parse("%2 = G_ICMP intpred(eq), %0, ?")
    assert (found.message, found.fix) == ("expected an operand, found '?'", None)
