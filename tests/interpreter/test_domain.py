"""Terms: their rewriting, the tracking of unknown bits, the solver, and floating point."""

import math
import random
import struct
import time

import pytest

from mirtool.interpreter.domain import softfloat
from mirtool.interpreter.domain.evaluator import Evaluator
from mirtool.interpreter.domain.primitives import Op, function_of, ones
from mirtool.interpreter.domain.softfloat import DOUBLE, HALF, SINGLE, Rounding
from mirtool.interpreter.domain.terms import all_of, concat, constant, make, settle, variable
from mirtool.interpreter.literals import float_literal
from mirtool.semantics.proof.cases import fingerprint
from mirtool.semantics.proof.solver import solve
from mirtool.semantics.samples import Given

BINARY = [
    *(Op.ADD, Op.SUB, Op.MUL, Op.UDIV, Op.UREM, Op.SDIV, Op.SREM),
    *(Op.AND, Op.OR, Op.XOR, Op.SHL, Op.LSHR, Op.ASHR),
]


def grow(dice, kinds, count=40):
    """Random terms over four variables, each with its value as the bare primitives give it."""
    values = {name: dice.choice((0, 1, 0x80, 0xFF, dice.getrandbits(8))) for name in "abcd"}
    pool = [(variable(kind, n, 8), values[n]) for n, kind in zip("abcd", kinds, strict=True)]

    def pick(width):
        fitting = [each for each in pool if each[0].width == width]
        if fitting and dice.random() < 0.7:
            return dice.choice(fitting[-6:])
        value = dice.choice((0, 1, 2, 4, 15, -1, dice.getrandbits(width))) & ones(width)
        return constant(value, width), value

    def add(op, width, *args, data=None):
        terms, numbers = zip(*args, strict=True)
        value = function_of(op, tuple(term.width for term in terms), width, data)(*numbers)
        pool.append((make(op, width, terms, data), value))
        return pool[-1]

    for _ in range(count):
        first = term, value = dice.choice(pool[-8:])
        width, kind = term.width, dice.randrange(11)
        if kind < 4:
            add(dice.choice(BINARY), width, *dice.sample([first, pick(width)], 2))
        elif kind == 4:
            add(dice.choice((Op.EQ, Op.ULT, Op.SLT)), 1, first, pick(width))
        elif kind == 5:
            add(Op.ITE, width, pick(1), first, pick(width))
        elif kind == 6:
            low = dice.randrange(width)
            add(Op.EXTRACT, dice.randint(1, width - low), first, data=low)
        elif kind == 7 and width <= 8:
            add(Op.CONCAT, width + 8, *dice.sample([first, pick(8)], 2))
        elif kind == 8 and width < 16:
            add(Op.SEXT, 16, first)
        elif kind == 9 and width > 8:
            pool.append((term.resize(8), value & 0xFF))
        elif kind == 10:
            other = pick(width)
            quotient = add(dice.choice((Op.UDIV, Op.SDIV)), width, first, other)
            add(Op.SUB, width, first, add(Op.MUL, width, quotient, other))
    return values, pool


def test_rewriting_keeps_the_value():
    for seed in range(600):
        values, pool = grow(random.Random(seed), [Op.INPUT] * 4)
        evaluator = Evaluator([Given(values)])
        assert [evaluator.bits(term).value for term, _ in pool] == [v for _, v in pool], seed


def test_no_choice_changes_a_bit_that_is_called_certain():
    partly_known = 0
    for seed in range(400):
        values, pool = grow(random.Random(seed), [Op.INPUT, Op.CHOICE] * 2)
        evaluator = Evaluator([Given(values)])
        for term, expected in pool:
            value, unknown = evaluator.bits(term)
            assert not (value ^ expected) & ~unknown, seed
            partly_known += 0 < unknown < ones(term.width)
    assert partly_known > 500


def test_settling_gives_the_choices_their_values():
    values, pool = grow(random.Random(0), [Op.CHOICE] * 4, count=200)
    for term, expected in pool:
        assert settle(term, lambda choice: constant(values[choice.data], 8)).value == expected


def differs_for_the_solver(values, pairs):
    given = all_of(variable(Op.INPUT, name, width).eq(v) for (name, width), v in values.items())
    return solve(given & ~all_of(term.eq(v) for term, v in pairs), time.thread_time() + 60)


def test_the_solver_computes_as_the_interpreter_does():
    for seed in range(60):
        values, pool = grow(random.Random(seed), [Op.INPUT] * 4)
        assert not differs_for_the_solver({(n, 8): v for n, v in values.items()}, pool), seed


def test_the_solver_rounds_as_the_interpreter_does():
    dice = random.Random(0)
    a, b, c = (variable(Op.INPUT, name, 16) for name in "abc")
    terms = [
        *(make(op, 16, (a, b), HALF) for op in (Op.FADD, Op.FMUL, Op.FDIV)),
        *(make(Op.FROUND, 16, (a,), (HALF, rounding)) for rounding in Rounding),
        make(Op.FMA, 16, (a, b, c), HALF),
        make(Op.FSQRT, 16, (a,), HALF),
        make(Op.FROM_SIGNED, 16, (concat((a, b.slice(0, 2))),), HALF),
        make(Op.FCONVERT, 16, (concat((a, b)),), (SINGLE, HALF)),
    ]
    special = (0, 0x8000, 1, 0x3E00, 0x4100, 0x7BFF, 0x7C00, 0xFC00, 0x7D00)
    for _ in range(25):
        values = {n: dice.choice((dice.choice(special), dice.getrandbits(16))) for n in "abc"}
        evaluator = Evaluator([Given(values)])
        pairs = [(term, evaluator.bits(term).value) for term in terms]
        assert not differs_for_the_solver({(n, 16): v for n, v in values.items()}, pairs), values


def test_a_choice_is_quantified():
    x, free = variable(Op.INPUT, "x", 8), variable(Op.CHOICE, "free", 8)
    assert solve((free + 1).ne(x), time.thread_time() + 60) is None
    assert solve((free + free).ne(x), time.thread_time() + 60).input("x", 8) % 2 == 1


def test_lanes_have_one_fingerprint_unless_they_share_bits():
    a, b = (variable(Op.INPUT, name, 32).split(16) for name in "ab")
    assert fingerprint(a[0].below(b[0])) == fingerprint(a[1].below(b[1]))
    assert fingerprint(a[0].below(b[0] + 1)) != fingerprint(a[0].below(a[0] + 1))
    assert fingerprint(a[0].below(b[0] + 1)) != fingerprint(a[0].below(b[0] + 2))


def test_double_precision_is_that_of_the_host():
    dice = random.Random(0)

    def bits(number):
        return struct.unpack("<Q", struct.pack("<d", number))[0]

    for _ in range(500):
        x, y = (
            math.ldexp(dice.uniform(-1, 1), dice.choice((-1050, -520, 0, 9, 1023))) for _ in "xy"
        )
        assert softfloat.add(DOUBLE, bits(x), bits(y)) == bits(x + y)
        assert softfloat.multiply(DOUBLE, bits(x), bits(y)) == bits(x * y)
        assert softfloat.divide(DOUBLE, bits(x), bits(y)) == bits(x / y)
        assert softfloat.remainder(DOUBLE, bits(x), bits(y)) == bits(math.fmod(x, y))
        assert softfloat.square_root(DOUBLE, bits(abs(x))) == bits(math.sqrt(abs(x)))


@pytest.mark.parametrize(
    ("type", "old", "new", "bits"),
    [
        ("float", "0x3FB99999A0000000", "1.000000e-01", 0x3DCCCCCD),
        ("float", "0x7FF4000000000000", "+snan(0x200000)", 0x7FA00000),
        ("float", "0xFFF8000000000000", "-qnan", 0xFFC00000),
        ("double", "0x7FF8000000000001", "+nan(0x1)", 0x7FF8000000000001),
        ("double", "0xFFF0000000000000", "-inf", 0xFFF0000000000000),
        ("double", "0x0000000000000001", "4.940660e-324", 1),
        ("half", "0xH8000", "-0.000000e+00", 0x8000),
        ("bfloat", "0xR3F81", "1.007810e+00", 0x3F81),
        ("fp128", f"0xL{1:016}4{0:015}", f"f0x4{1:031}", 1 << 126 | 1),
    ],
)
def test_both_spellings_of_a_literal(type, old, new, bits):
    assert float_literal(type, old).value == float_literal(type, new).value == bits
