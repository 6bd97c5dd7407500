"""Selecting generic MIR with a target's patterns. Every output has to verify."""

import textwrap

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.patterns import select_module
from mirtool.syntax import format_instruction

INPUTS = "%a:intb(s32) = COPY $r0\n%b:intb(s32) = COPY $r1\n"
KEYS = "legalized: true\nregBankSelected: true\n"


def selected(text, **given):
    """The module as it reads back, with the warnings."""
    module, options = mirtool.loads(text), TargetOptions(**given)
    warnings = select_module(module, options)
    module = mirtool.loads(mirtool.dumps(module))
    assert [each for each in mirtool.verify(module, options) if each.severity == "error"] == []
    return module, warnings


def lines(module):
    return [format_instruction(each) for each in module.functions[0].instructions()]


@pytest.fixture
def select(toy, function):
    """What stands between the copies of `%a` and `%b` and that of `%r`; None for failedISel."""

    def run(body, result="$r0", **options):
        text = function(f"{INPUTS}{textwrap.dedent(body).strip()}\n{result} = COPY %r", KEYS)
        module, warnings = selected(text, target_file=toy, **options)
        assert bool(warnings) == bool(module.functions[0].failed_isel)
        assert bool(warnings) != bool(module.functions[0].selected)
        return None if warnings else [line for line in lines(module)[:-1] if "COPY $" not in line]

    return run


def test_a_nested_result_with_one_implicit_definition(select):
    assert select("%r:intb(s32) = G_ABS %a") == [
        "%0:gpr = NEG %a, implicit-def dead $flags",
        "%r:gpr = MAX %a, %0",
    ]


def test_nested_results_with_two_implicit_definitions(select):
    assert select("%d:intb(s32) = G_SUB %a, %b\n%r:intb(s32) = G_ABS %d") == [
        "%0:gpr = SUBC %b, %a, implicit-def dead $flags, implicit-def dead $carry",
        "%1:gpr = SUBC %a, %b, implicit-def dead $flags, implicit-def dead $carry",
        "%r:gpr = MAX %1, %0",
    ]


@pytest.mark.parametrize("operands", ["%b, %m", "%m, %b"])
def test_a_nested_source_in_either_order_where_its_predicates_hold(select, operands):
    body = f"%m:intb(s32) = G_MUL %a, %a\n%r:intb(s32) = G_ADD {operands}"
    assert select(body, mcpu="t2") == ["%r:gpr = MAC %b, %a, %a"]
    assert select(body, mcpu="t1") == ["%m:gpr = MUL %a, %a", f"%r:gpr = ADDrr {operands}"]
    assert select(body, mcpu="t0") is None


def test_a_folded_instruction_stays_for_its_other_users(select):
    body = "%m:intb(s32) = G_MUL %a, %b\n%r:intb(s32) = G_ADD %m, %m"
    assert select(body, mcpu="t2") == ["%m:gpr = MUL %a, %b", "%r:gpr = MAC %m, %a, %b"]


@pytest.mark.parametrize(
    ("value", "operation", "expected"),
    [
        (-2048, "G_ADD %a, %c", ["%r:gpr = ADDri %a, -2048"]),
        (7, "G_ADD %c, %a", ["%r:gpr = ADDri %a, 7"]),
        (2048, "G_ADD %a, %c", None),
        (31, "G_SHL %a, %c", ["%r:gpr = SHLri %a, 31"]),
        (32, "G_SHL %a, %c", ["%c:gpr = MOVI 32", "%r:gpr = SHLrr %a, %c"]),
        (3, "G_SHL %c, %a", ["%c:gpr = MOVI 3", "%r:gpr = SHLrr %c, %a"]),
        (0, "G_SUB %c, %a", ["%r:gpr = NEG %a, implicit-def dead $flags"]),
        (2, "G_MUL %a, %c", ["%r:gpr = ADDrr %a, %a"]),
        (3, "G_OR %a, %c", None),
    ],
)
def test_immediates(select, value, operation, expected):
    assert select(f"%c:intb(s32) = G_CONSTANT i32 {value}\n%r:intb(s32) = {operation}") == expected


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("G_XOR %a, %a", "%r:gpr = MOVI 0"),
        ("G_XOR %a, %b", "%r:gpr = XOR %a, %b, 0"),
        ("G_SMIN %a, %b", "%r:low = MIN %a, %b"),
        ("G_UMIN %a, %b", "%r:low = MIN %a, %b"),
        ("G_ICMP intpred(slt), %a, %b", "%r:gpr = SLT %a, %b"),
        ("G_ICMP intpred(ult), %a, %b", None),
        ("nsw G_SUB %a, %b", "%r:gpr = nsw SUB %a, %b"),
    ],
)
def test_single_instructions(select, operation, expected):
    assert select(f"%r:intb(s32) = {operation}") == (expected and [expected])


def test_a_fragment_of_fragments(select):
    body = """
        %x:intb(s32) = G_AND %a, %b
        %c:intb(s32) = G_CONSTANT i32 -1
        %r:intb(s32) = G_XOR %x, %c"""
    assert select(body) == ["%r:gpr = NAND %a, %b"]


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        ("G_LOAD %p :: (load (s32))", "%r:gpr = LW %p :: (load (s32))"),
        ("G_SEXTLOAD %p :: (load (s8))", "%r:gpr = LB %p :: (load (s8))"),
        ("G_SEXTLOAD %p :: (load (s16))", None),
        ("G_LOAD %p :: (load (s8))", None),
        ("G_LOAD %p :: (load acquire (s32))", None),
    ],
)
def test_loads_by_their_size_and_ordering(select, load, expected):
    assert select(f"%p:intb(p0) = COPY $r2\n%r:intb(s32) = {load}") == (expected and [expected])


def test_subregister_operations(select):
    assert select("%w:intb(s64) = G_ANYEXT %a\n%r:intb(s32) = G_TRUNC %w") == [
        "%0:pair = IMPLICIT_DEF",
        "%w:pair = INSERT_SUBREG %0, %a, %subreg.lo",
        "%r:gpr = COPY %w.lo",
    ]
    assert select("%r:intb(s64) = G_ZEXT %a", "$r0_r1") == [
        "%0:gpr = MOVI 0",
        "%r:pair = REG_SEQUENCE %a, %subreg.lo, %0, %subreg.hi",
    ]


def test_copies_between_classes_and_the_bank_of_an_operand(select):
    assert select("%f:floatb(s32) = COPY $f0\n%r:floatb(s32) = G_FNEG %f", "$f0") == [
        "%2:gpr = MOVI 1",
        "%1:gpr = SHLri %2, 31",
        "%3:gpr = COPY %f",
        "%0:gpr = XOR %3, %1, 0",
        "%r:fpr = COPY %0",
    ]
    assert select("%r:floatb(s32) = G_FNEG %a", "$f0") is None


def test_a_predicate_in_cpp_counts_only_once_it_is_given(select):
    assert select("%r:intb(s32) = G_BSWAP %a") is None
    assert select("%r:intb(s32) = G_BSWAP %a", predicates=(("ForSize", True),)) == [
        "early-clobber %r:gpr = SWAP %a"
    ]


def test_a_loop_keeps_its_comments_and_its_table(toy, function):
    body = """
        bb.0:
          %0(s32) = G_CONSTANT i32 5 ; start
          %unused:intb(s32) = G_BSWAP %0
        bb.1:
          %1:intb(s32) = G_PHI %0, %bb.0, %3, %bb.1
          ; step
          %2:intb(s32) = G_CONSTANT i32 1
          %3:intb(s32) = G_ADD %1, %2
          G_BR %bb.1"""
    header = KEYS + "tracksRegLiveness: true\n"
    header += "registers:\n  - { id: 0, class: intb }\n  - { id: 2, class: intb }\n"
    module, _ = selected(function(body, header), target_file=toy)
    assert lines(module) == [
        "%0:gpr = MOVI 5",
        "%1:gpr = PHI %0, %bb.0, %3, %bb.1",
        "%3:gpr = ADDri %1, 1",
        "JMP %bb.1",
    ]
    assert [(each.id, each.register_class) for each in module.functions[0].registers] == [
        (0, "gpr")
    ]
    assert "; start" in mirtool.dumps(module) and "; step" in mirtool.dumps(module)


def test_copies_within_a_class_go_even_in_a_circle(toy, function):
    body = """
        bb.0:
          %a:intb(s32) = COPY $r0
          %b:intb(s32) = COPY %a
          %c:intb(s32) = G_ASSERT_ZEXT %b, 8
          RET implicit %c
        bb.1:
          %x:intb(s32) = COPY %y
          %y:intb(s32) = COPY %x
          RET implicit %y"""
    module = mirtool.loads(function(body))
    assert select_module(module, TargetOptions(target_file=toy)) == []
    assert lines(module) == [
        "%a:gpr = COPY $r0",
        "RET implicit %a",
        "%y:gpr = COPY %y",
        "RET implicit %y",
    ]


def test_a_function_that_fails_keeps_its_body(cli, toy, function):
    body = f"{INPUTS}%x:intb(s32) = G_UDIV %a, %b\n%r:intb(s32) = G_ADD %x, %a\n$r0 = COPY %r"
    status, out, err = cli("patterns", "select", "-", "--target", toy, stdin=function(body))
    assert status == 0
    assert lines(mirtool.loads(out)) == body.split("\n")
    assert mirtool.loads(out).functions[0].failed_isel
    assert "-:7:20:" in err and "no pattern selects '%x:intb(s32) = G_UDIV %a, %b'" in err


@pytest.mark.parametrize(
    ("operation", "given", "why"),
    [
        ("G_MUL %a, %b", (), "requires HasMul, which is false on the CPU 'generic'; +mul or +mac"),
        ("G_BSWAP %a", (), "requires ForSize, which features do not decide; give --predicate"),
        ("G_BSWAP %a", (("ForSize", False),), "requires ForSize, which is given as false"),
        ("G_ZEXTLOAD %p :: (load (s16))", (), "needs C++: the complex pattern Address"),
    ],
)
def test_a_failure_names_the_pattern_that_nearly_applies(toy, function, operation, given, why):
    body = f"{INPUTS}%p:intb(p0) = COPY $r2\n%r:intb(s32) = {operation}\n$r0 = COPY %r"
    _, (warning,) = selected(function(body), target_file=toy, predicates=given)
    assert "; that of Toy.td:" in warning.message
    assert f" fits, but {why}" in warning.message


def test_input_that_does_not_verify_is_refused(cli, toy, function):
    text = function("%r:intb(s32) = G_ADD %r")
    status, out, err = cli("patterns", "select", "-", "--target", toy, stdin=text)
    assert (status, out) == (1, "")
    assert "error:" in err


def test_it_is_a_pass_of_run(cli, toy, function, tmp_path):
    text = function(f"{INPUTS}%r:intb(s32) = G_SUB %a, %b\n$r0 = COPY %r", KEYS)
    path = tmp_path / "out.mir"
    status, _, _ = cli(
        "run", "-", "--target", toy, "--passes=patterns-select", "-o", path, stdin=text
    )
    assert status == 0
    assert "%r:gpr = SUB %a, %b" in lines(mirtool.load(path))


@pytest.fixture
def without_banks(modes, function):
    def run(body, **options):
        module, warnings = selected(function(body), target_file=modes, **options)
        return None if warnings else lines(module)[1:-1]

    return run


def test_types_follow_the_hardware_mode(without_banks):
    body = "%a:_(s64) = G_IMPLICIT_DEF\n%r:_(s64) = G_ADD %a, %a\n$a0 = COPY %r"
    assert without_banks(body, mattr="+wide") == ["%r:ints = ADD %a, %a"]
    assert without_banks(body.replace("s64", "s32")) == ["%r:ints = ADD %a, %a"]


@pytest.mark.parametrize(("turns", "expected"), [(7, ["%r:ints = TURN %a, 7"]), (8, None)])
def test_an_intrinsic_with_an_immediate(without_banks, turns, expected):
    call = f"%r:_(s32) = G_INTRINSIC intrinsic(@llvm.modes.turn), {turns}, %a"
    assert without_banks(f"%a:_(s32) = COPY $a0\n{call}\n$a0 = COPY %r") == expected


def test_without_banks_a_load_goes_by_its_user(without_banks):
    body = "%p:_(p0) = COPY $a0\n%v:_(s32) = G_LOAD %p :: (load (s32))\n%r:_(s32) = G_FNEG %v"
    assert without_banks(f"{body}\n$f0 = COPY %r") == [
        "%v:reals = LDR %p :: (load (s32))",
        "%r:reals = NEGR %v",
    ]


@pytest.mark.parametrize(
    ("kind", "between", "opcodes"),
    [
        ("", "", ["ADDM"]),
        ("volatile", "", ["LDI", "ADD"]),
        ("", "G_STORE %p, %p :: (store (p0))", ["LDI", "ST", "ADD"]),
    ],
)
def test_a_load_is_folded_only_where_that_is_safe(without_banks, kind, between, opcodes):
    body = f"""
        %p:_(p0) = COPY $a0
        %v:_(s32) = G_LOAD %p :: ({kind} load (s32))
        {between}
        %r:_(p0) = G_PTR_ADD %p, %v
        $a0 = COPY %r"""
    assert [line.split("= ")[-1].split()[0] for line in without_banks(body)] == opcodes
