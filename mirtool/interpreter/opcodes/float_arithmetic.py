"""Floating-point arithmetic, in the default rounding mode and with subnormal numbers."""

from functools import reduce

from mirtool.interpreter.domain.primitives import Op
from mirtool.interpreter.domain.softfloat import Rounding
from mirtool.interpreter.domain.terms import FALSE, Term, any_of, concat
from mirtool.interpreter.literals import float_literal
from mirtool.interpreter.opcodes.floats import operand, result, with_either_zero
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Word
from mirtool.model import FloatImmediate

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


@lanewise(*_ROUNDINGS)
def rounding(step: Step, a: Term) -> Term:
    return result(step, operand(step, a).compute(Op.FROUND, rounding=_ROUNDINGS[step.opcode]))


@lanewise("G_FCANONICALIZE")
def canonicalize(step: Step, a: Term) -> Term:
    return result(step, operand(step, a).number)


@lanewise("G_FNEG", "G_FABS", "G_FCOPYSIGN")
def change_sign(step: Step, a: Term, b: Term | None = None) -> Term:
    """These change one bit, even of a NaN, and so need no format unless their flags do."""

    def changed(bits: Term) -> Term:
        sign = ~bits.sign if step.opcode == "G_FNEG" else b.sign if b else FALSE
        return concat((bits.slice(0, bits.width - 1), sign))

    bits = changed(a)
    if a.op is Op.ITE:  # The next operation can then still tell the number from a NaN's payload.
        bits = a.args[0].choose(changed(a.args[1]), changed(a.args[2]))
    if step.has("nnan") or step.has("ninf") or step.has("nsz"):
        return with_either_zero(step, operand(step, bits))
    return bits


@meaning("G_VECREDUCE_SEQ_FADD", "G_VECREDUCE_SEQ_FMUL", "G_VECREDUCE_FADD", "G_VECREDUCE_FMUL")
def reduction(step: Step) -> None:
    op = _OPERATIONS[f"G_{step.opcode[-4:]}"]
    words = [word for source in step.sources for word in step.machine.read(source)]
    if "SEQ" not in step.opcode and len(words) > 2 and step.machine.is_reference:
        step.machine.run.why_inexact = f"{step.opcode} may combine the lanes in any order"
    step.poison = any_of(word.is_poison for word in words)
    total = reduce(lambda a, b: a.compute(op, b), [operand(step, word.bits) for word in words])
    bits = result(step, total)
    step.write(Word.of(bits, step.poison))
