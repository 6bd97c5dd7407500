"""Floating-point arithmetic, in the default rounding mode and with subnormal numbers."""

from functools import reduce

from mirtool.model import FloatImmediate
from mirtool.semantics.domain.primitives import Op
from mirtool.semantics.domain.softfloat import Rounding
from mirtool.semantics.domain.terms import Term, any_of, concat, make
from mirtool.semantics.literals import float_literal
from mirtool.semantics.machine.step import Step, lanewise, meaning
from mirtool.semantics.machine.values import Word
from mirtool.semantics.opcodes.floats import Float, operand, result
from mirtool.semantics.opcodes.opaque import Opaque

_OPERATIONS = {f"G_{op.name}": op for op in (Op.FADD, Op.FMUL, Op.FDIV, Op.FREM, Op.FMA, Op.FSQRT)}
_ROUNDINGS = {
    "G_FFLOOR": Rounding.DOWN,
    "G_FCEIL": Rounding.UP,
    "G_INTRINSIC_TRUNC": Rounding.TOWARD_ZERO,
    "G_INTRINSIC_ROUND": Rounding.NEAREST_AWAY,
    **dict.fromkeys(("G_FRINT", "G_FNEARBYINT", "G_INTRINSIC_ROUNDEVEN"), Rounding.NEAREST_EVEN),
}


@meaning("G_FCONSTANT")
def float_constant(step: Step) -> None:
    literal = step.operand(1, FloatImmediate)
    bits = float_literal(literal.type, literal.literal)
    if bits is None:
        raise Opaque
    step.write(Word.of(bits))


@lanewise(*_OPERATIONS)
def arithmetic(step: Step, *sources: Term) -> Term:
    first, *others = (operand(step, bits) for bits in sources)
    return result(step, first.compute(_OPERATIONS[step.opcode], *others))


@lanewise("G_FSUB")
def subtract(step: Step, a: Term, b: Term) -> Term:
    return result(step, operand(step, a).compute(Op.FADD, -operand(step, b)))


@lanewise("G_FMAD")
def unfused_multiply_add(step: Step, a: Term, b: Term, c: Term) -> Term:
    product = operand(step, a).compute(Op.FMUL, operand(step, b))
    return result(step, product.compute(Op.FADD, operand(step, c)))


def round_to_integer(number: Float, rounding: Rounding) -> Float:
    f = number.format
    return Float(make(Op.FROUND, f.width, (number.number.bits,), (f, rounding)), f)


@lanewise(*_ROUNDINGS)
def rounding(step: Step, a: Term) -> Term:
    return result(step, round_to_integer(operand(step, a), _ROUNDINGS[step.opcode]))


@lanewise("G_FCANONICALIZE")
def canonicalize(step: Step, a: Term) -> Term:
    return result(step, operand(step, a).number)


def _with_sign(step: Step, a: Term, sign: Term) -> Term:
    """These operations change one bit, even of a NaN, and so need no format unless flags do."""
    if step.has("nnan") or step.has("ninf") or step.has("nsz"):
        is_zero = operand(step, a).is_zero
        if step.has("nsz") and step.machine.is_reference:
            sign = is_zero.choose(step.machine.choose(1, guess=sign), sign)
    return concat((a.slice(0, a.width - 1), sign))


@lanewise("G_FNEG")
def negate(step: Step, a: Term) -> Term:
    return _with_sign(step, a, ~a.sign)


@lanewise("G_FABS")
def absolute(step: Step, a: Term) -> Term:
    return _with_sign(step, a, a.sign & 0)


@lanewise("G_FCOPYSIGN")
def copy_sign(step: Step, a: Term, b: Term) -> Term:
    return _with_sign(step, a, b.sign)


@meaning("G_VECREDUCE_SEQ_FADD", "G_VECREDUCE_SEQ_FMUL", "G_VECREDUCE_FADD", "G_VECREDUCE_FMUL")
def reduction(step: Step) -> None:
    op = _OPERATIONS[f"G_{step.opcode[-4:]}"]
    words = [word for source in step.sources for word in step.machine.read(source)]
    if "SEQ" not in step.opcode and len(words) > 2 and step.machine.is_reference:
        step.machine.run.liberty = f"{step.opcode} may combine the lanes in any order"
    step.poison = any_of(word.is_poison for word in words)
    total = reduce(lambda a, b: a.compute(op, b), [operand(step, word.bits) for word in words])
    bits = result(step, total)
    step.write(Word.of(bits, step.poison))
