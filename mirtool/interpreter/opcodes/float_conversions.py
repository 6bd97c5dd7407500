"""Conversions between floating-point formats, and to and from integers."""

from mirtool.interpreter.domain.primitives import Op
from mirtool.interpreter.domain.softfloat import Rounding
from mirtool.interpreter.domain.terms import TRUE, Term, concat, constant, make
from mirtool.interpreter.opcodes.arithmetic import fits, saturate
from mirtool.interpreter.opcodes.floats import Float, format_of, operand, result
from mirtool.interpreter.step import Step, lanewise


@lanewise("G_FPEXT", "G_FPTRUNC")
def change_format(step: Step, bits: Term) -> Term:
    return result(step, operand(step, bits, 1).convert(format_of(step)))


@lanewise("G_SITOFP", "G_UITOFP")
def from_integer(step: Step, a: Term) -> Term:
    f = format_of(step)
    if step.has("nneg"):
        step.poison_if(a.sign)
    # One width for all small integers lets a conversion that was widened be the same term.
    value = a.resize(max(a.width, 64) + 1, signed=step.opcode == "G_SITOFP")
    return make(Op.FROM_SIGNED, f.width, (value,), f)


def _integer_part(number: Float, width: int) -> Term:
    """The number rounded toward zero and signed. It is exact if it fits in `width` bits."""
    f, a = number.format, number.number
    wide = max(width, f.fraction, f.exponent) + 3
    field = a.bits.slice(f.fraction, f.exponent)
    significand = concat((a.bits.slice(0, f.fraction), TRUE)).resize(wide)
    scale = field.resize(wide) - (f.bias + f.fraction)
    magnitude = scale.sign.choose(significand >> -scale, significand << scale)
    is_huge = field.at_least(f.bias + width + 1) | field.eq(-1)
    magnitude = is_huge.choose(constant(1 << width + 1, wide), magnitude)
    return a.bits.sign.choose(-magnitude, magnitude)


@lanewise("G_FPTOSI", "G_FPTOUI")
def to_integer(step: Step, bits: Term) -> Term:
    value = _integer_part(operand(step, bits, 1), step.width)
    step.poison_if(~fits(value, step.width, signed=step.opcode == "G_FPTOSI"))
    return value.resize(step.width)


@lanewise("G_FPTOSI_SAT", "G_FPTOUI_SAT")
def to_integer_saturating(step: Step, bits: Term) -> Term:
    a = operand(step, bits, 1)
    value = saturate(_integer_part(a, step.width), step.width, signed="SI" in step.opcode)
    return a.is_nan.choose(0, value)


@lanewise("G_LROUND", "G_LLROUND", "G_INTRINSIC_LRINT", "G_INTRINSIC_LLRINT")
def to_nearest_integer(step: Step, bits: Term) -> Term:
    rounding = Rounding.NEAREST_EVEN if step.opcode.endswith("RINT") else Rounding.NEAREST_AWAY
    value = _integer_part(operand(step, bits, 1).compute(Op.FROUND, rounding=rounding), step.width)
    arbitrary = step.machine.choose(step.width, origin=bits)
    return fits(value, step.width, signed=True).choose(value.resize(step.width), arbitrary)
