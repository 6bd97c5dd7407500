"""LLVM judges the meanings: the IR translator writes each operation as generic MIR, SelectionDAG
compiles the same IR, and the interpreter must agree with that code in the emulator."""

import random
import re

import pytest

from mirtool.execution import compare_with_reference, finish
from mirtool.selection import TargetOptions, select_target
from mirtool.semantics import OPCODES, Effort, Verdict, evaluate
from mirtool.syntax import loads

INTEGERS = ("i7", "i100", "<4 x i16>")
FLOATS = ("half", "double", "<2 x float>")

# T is the type, B its booleans, and W a wider type. An intrinsic is named without its suffixes.
ON_INTEGERS = [
    *(f"{op} T %a, %b" for op in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")),
    *(f"{op} T %a, %b" for op in ("udiv", "sdiv", "urem", "srem")),
    *(f"icmp {p} T %a, %b -> B" for p in ("eq", "ne", "ult", "ule", "ugt", "uge")),
    *(f"icmp {p} T %a, %b -> B" for p in ("slt", "sle", "sgt", "sge")),
    *(f"@{name}(T %a, T %b)" for name in ("smin", "smax", "umin", "umax", "scmp", "ucmp")),
    *(f"@{s}{op}.sat(T %a, T %b)" for s in "su" for op in ("add", "sub", "shl")),
    *(f"@{name}(T %a, T %b, T %c)" for name in ("fshl", "fshr")),
    *(f"@{name}(T %a, i1 {flag})" for name in ("ctlz", "cttz") for flag in ("true", "false")),
    *(f"@{s}mul.fix{sat}(T %a, T %b, i32 3)" for s in "su" for sat in ("", ".sat")),
    *("@abs(T %a, i1 false)", "@ctpop(T %a)", "@bitreverse(T %a)", "freeze T %a"),
]
ON_FLOATS = [
    *(f"{op} T %a, %b" for op in ("fadd", "fsub", "fmul", "fdiv")),
    *(f"fcmp {o}{p} T %a, %b -> B" for o in "ou" for p in ("eq", "ne", "lt", "le", "gt", "ge")),
    *("fcmp ord T %a, %b -> B", "fcmp uno T %a, %b -> B", "fneg T %a", "@fma(T %a, T %b, T %c)"),
    *(f"@{name}(T %a)" for name in ("sqrt", "fabs", "floor", "ceil", "trunc", "round")),
    *(f"@{name}(T %a)" for name in ("rint", "nearbyint", "roundeven", "canonicalize")),
    *(f"@{name}(T %a, T %b)" for name in ("copysign", "minnum", "maxnum", "minimum", "maximum")),
    *(f"@{name}(T %a, T %b)" for name in ("minimumnum", "maximumnum")),
    *(f"@is.fpclass(T %a, i32 {mask}) -> B" for mask in (0x155, 0x0F2, 0x30C)),
]
OTHERS = [
    *(
        (f"@{s}{op}.with.overflow(T %a, T %b) -> {{T, i1}}", type)
        for s in "su"
        for op in ("add", "sub", "mul")
        for type in ("i7", "i64")
    ),
    *((f"{op} T %a to i40 -> i40", "i13") for op in ("sext", "zext")),
    *((f"{op} T %a to i13 -> i13", "float") for op in ("fptosi", "fptoui")),
    *((f"@fpto{s}i.sat(T %a) -> {to}", "double") for s in "su" for to in ("i13", "i64")),
    *((f"@{name}(T %a) -> i64", "double") for name in ("lround", "llround", "lrint", "llrint")),
    *((f"{s}itofp T %a to {to} -> {to}", "i64") for s in "su" for to in ("half", "float")),
    *((f"fptrunc T %a to {to} -> {to}", "double") for to in ("half", "float")),
    *(
        (f"@vector.reduce.{op}(T %a) -> i16", "<4 x i16>")
        for op in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
    ),
    *(
        (f"@vector.reduce.{op}(T %a) -> float", "<4 x float>")
        for op in ("fmin", "fmax", "fminimum", "fmaximum")
    ),
    *((f"@vector.reduce.{op}(float 3.0, T %a) -> float", "<4 x float>") for op in ("fadd", "fmul")),
    ("fpext T %a to double -> double", "half"),
    ("trunc T %a to i13 -> i13", "i64"),
    ("@bswap(T %a)", "i48"),
    ("bitcast T %a to <2 x i32> -> <2 x i32>", "<8 x i8>"),
    ("shufflevector T %a, T %b, <4 x i32> <i32 7, i32 0, i32 poison, i32 5>", "<4 x i16>"),
    ("extractelement <4 x i16> <i16 1, i16 2, i16 3, i16 4>, T %a -> i16", "i3"),
    ("insertelement <4 x i16> zeroinitializer, i16 9, T %a -> <4 x i16>", "i3"),
    ("%t = trunc T %a to i1; select i1 %t, i8 3, i8 5 -> i8", "i8"),
    ("getelementptr i24, T %a, i8 -3", "ptr"),
    ("@ptrmask(T %a, i64 -250)", "ptr"),
    *((f"load {type}, T %a -> {type}", "ptr") for type in ("i24", "<4 x i16>")),
    *(
        (f"atomicrmw {op} T %a, i16 515 monotonic -> i16", "ptr")
        for op in ("xchg", "add", "sub", "and", "nand", "or", "xor", "min", "max", "umin", "umax")
    ),
    ("cmpxchg T %a, i8 0, i8 7 monotonic monotonic -> {i8, i1}", "ptr"),
]
CASES = [
    *(
        (text, type)
        for text in ON_INTEGERS
        for type in INTEGERS
        if (".fix" in text) <= (type != "i100")
    ),
    *((text, type) for text in ON_FLOATS for type in FLOATS),
    *OTHERS,
]
LATER = {
    "aarch64": [
        *(
            (f"@{s}{op}.with.overflow(T %a, T %b) -> {{T, i1}}", "i128")
            for s in "su"
            for op in ("add", "sub")
        ),
        *((f"@{s}mul.with.overflow(T %a, T %b) -> {{T, i1}}", "i64") for s in "su"),
        ("@fshr(T %a, T %a, T %b)", "i64"),
        *((f"%t = shl T %a, 5; {op} T %t, 9", "i32") for op in ("lshr", "ashr")),
        ("ashr T %a, splat (i16 3)", "<4 x i16>"),
        *(
            (
                f"shufflevector T %a, T %b, <4 x i32> <{', '.join(f'i32 {n}' for n in mask)}>",
                "<4 x i16>",
            )
            for mask in ("2637", "0246", "1537", "1032", "1234", "2222")
        ),
    ],
    "riscv64": [
        (f"{op} T %a, %b", "i32") for op in ("shl", "ashr", "lshr", "sdiv", "udiv", "urem")
    ],
}


def spell(text, type):
    """An operation's instructions, and the type of its result."""
    booleans = re.sub(r"\w+(?=>?$)", "i1", type)
    text = re.sub(r"\b[TB]\b", lambda letter: type if letter[0] == "T" else booleans, text)
    operation, _, result = text.partition(" -> ")
    result = result or type
    *earlier, last = operation.replace("@", f"call {result} @llvm.").split("; ")
    return "\n".join((*earlier, f"%r = {last}")), result


def module(cases):
    return "".join(
        f"define {result} @f{at}({type} %a, {type} %b, {type} %c) {{\n"
        f"{operation}\n  ret {result} %r\n}}\n"
        for at, (text, type) in enumerate(cases)
        for operation, result in [spell(text, type)]
    )


def translated(llc, ir, last="irtranslator"):
    result = llc.run(ir, "-global-isel", f"-stop-after={last}", language="ir")
    assert result.ok, result.stderr
    generic = loads(result.output)
    return generic.functions, select_target(generic, TargetOptions(llvm=llc.version))


@pytest.fixture(scope="module")
def aarch64(llc):
    return llc.with_flags(["-mtriple=aarch64", "-mattr=+fullfp16"])


def disagreements(llc, cases, last, samples):
    """The cases that differ from SelectionDAG's code after a pass, and the opcodes in use."""
    ir = module(cases)
    # With LSE, atomic operations stay whole. The emulator gets some of its instructions wrong.
    is_aarch64 = "-mtriple=aarch64" in llc.flags
    functions, selection = translated(llc.with_flags(["-mattr=+lse"] * is_aarch64), ir, last)
    code = finish(llc, ir, "-global-isel=0", language="ir")
    proofs = (
        compare_with_reference(function, selection, code, effort=Effort(samples=samples, seed=seed))
        for seed, function in enumerate(functions)
    )
    outcomes = zip(cases, proofs, strict=True)
    used = {each.opcode for function in functions for each in function.instructions()}
    return [(case, p.reason) for case, p in outcomes if p.verdict is not Verdict.UNDECIDED], used


def test_the_interpreter_agrees_with_selection_dag(aarch64):
    faults, used = disagreements(aarch64, CASES, "irtranslator", samples=12)
    assert faults == []
    assert {opcode for opcode in used if opcode.startswith("G_")} <= OPCODES


@pytest.mark.parametrize(
    ("flags", "last", "opcodes"),
    [
        (
            ("-mtriple=aarch64",),
            "aarch64-postlegalizer-lowering",
            "UADDE USUBE SADDE SSUBE UMULH SMULH ROTR UBFX SBFX "
            "ZIP2 UZP1 TRN2 REV32 EXT DUPLANE16 VASHR",
        ),
        (("-mtriple=riscv64", "-mattr=+m"), "legalizer", "SLLW SRAW SRLW DIVW DIVUW REMUW"),
    ],
)
def test_so_does_what_later_passes_make(llc, flags, last, opcodes):
    cases = LATER[flags[0].partition("=")[2]]
    faults, used = disagreements(llc.with_flags(flags), cases, last, samples=16)
    assert faults == []
    assert {f"G_{name}" for name in opcodes.split()} <= used


def quad(dice):
    exponent = dice.choice((0, 1, 0x3FFF, 0x4003, 0x3FC0, 0x7FFE))
    high = (dice.getrandbits(1) << 15 | exponent) << 48 | dice.getrandbits(48)
    return f"0xL{dice.getrandbits(64):016X}{high:016X}"


def test_the_interpreter_agrees_with_constant_folding(llc_of):
    """These would be library calls, but LLVM folds them where the operands are constants."""
    dice = random.Random(0)
    makers = {
        "fp128": quad,
        "bfloat": lambda dice: f"0xR{dice.getrandbits(16) & 0xC3FF:04X}",
        "double": lambda dice: f"{dice.randrange(-999, 999) / 8:.3f}",
    }
    cases = [
        (f"{op} T {make(dice)}, {make(dice)}", type)
        for type, make in makers.items()
        for op in ("fadd", "fsub", "fmul", "fdiv", "frem") * 4
    ]
    ir = module(cases)
    aarch64 = llc_of(23).with_flags(["-mtriple=aarch64"])  # No earlier GlobalISel has bfloat.
    functions, selection = translated(aarch64.with_flags(["-enable-cse-in-irtranslator=0"]), ir)
    code = finish(aarch64, ir, "-global-isel=0", language="ir")
    for case, function in zip(cases, functions, strict=True):
        steps = evaluate(function, selection, {}).steps
        assert f"G_{case[0][:4].upper()}" in {step.instruction.opcode for step in steps}
        proof = compare_with_reference(function, selection, code, effort=Effort(samples=1))
        assert proof.verdict is Verdict.UNDECIDED, (case, proof.reason)
