"""A floating-point operand or result, with the rules for NaNs and for fast-math flags."""

from typing import NamedTuple

from mirtool.interpreter.domain.primitives import Op, ones
from mirtool.interpreter.domain.softfloat import (
    BFLOAT,
    DOUBLE,
    HALF,
    QUAD,
    SINGLE,
    Format,
    Rounding,
)
from mirtool.interpreter.domain.terms import FALSE, TRUE, Term, concat, constant, make
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step
from mirtool.interpreter.values import Word

FORMATS = {each.width: each for each in (HALF, SINGLE, DOUBLE, QUAD)}
_INEXACT_FLAGS = ("reassoc", "contract", "arcp", "afn")


class Float(NamedTuple):
    """A term that is read as a floating-point number."""

    bits: Term
    format: Format

    @property
    def magnitude(self) -> Term:
        return self.bits.slice(0, self.format.width - 1)

    @property
    def is_nan(self) -> Term:
        return self.number.magnitude.above(self.format.infinity)

    @property
    def is_signalling(self) -> Term:
        return self.is_nan & ~self.bits.slice(self.format.fraction - 1, 1)

    @property
    def is_infinite(self) -> Term:
        return self.number.magnitude.eq(self.format.infinity)

    @property
    def is_zero(self) -> Term:
        return self.number.magnitude.eq(0)

    @property
    def number(self) -> "Float":
        """The same number, without the arbitrary payload that `result` gave it if it is a NaN."""
        bits, f = self
        if bits.op is Op.ITE and _is_any_nan(bits.args[1], f):
            plain = Float(bits.args[2], f)
            return plain if bits.args[0] is plain.is_nan else self
        return Float(constant(f.nan, f.width), f) if _is_any_nan(bits, f) else self

    @property
    def rank(self) -> Term:
        """An unsigned number that orders all but NaNs, with -0 below +0."""
        bits = self.number.bits
        return bits.sign.choose(~bits, bits ^ self.format.sign)

    def __neg__(self) -> "Float":
        return self.number.with_sign(~self.number.bits.sign)

    def compute(self, op: Op, *others: "Float", rounding: Rounding | None = None) -> "Float":
        """Apply an operation. Signs are kept apart, so a pass that moves one changes no term."""
        f, operands = self.format, [each.number for each in (self, *others)]
        if f == HALF and op is not Op.FMA:
            # Single precision has over twice the digits, so rounding twice changes nothing.
            first, *rest = (each.convert(SINGLE) for each in operands)
            return first.compute(op, *rest, rounding=rounding).convert(HALF)
        if op in (Op.FMUL, Op.FDIV):
            a, b = operands
            bits = make(op, f.width, (a.absolute, b.absolute), f)
            return Float(bits, f).with_sign(a.bits.sign ^ b.bits.sign)
        args = tuple(each.bits for each in operands)
        return Float(make(op, f.width, args, (f, rounding) if rounding else f), f)

    def convert(self, f: Format) -> "Float":
        number = self.number
        bits = make(Op.FCONVERT, f.width, (number.absolute,), (self.format, f))
        return Float(bits, f).with_sign(number.bits.sign)

    @property
    def absolute(self) -> Term:
        return self.with_sign(FALSE).bits

    def with_sign(self, sign: Term) -> "Float":
        return Float(concat((self.magnitude, sign)), self.format)


def format_of(step: Step, index: int = 0) -> Format:
    """The format of an operand. A plain `s16` is taken for IEEE half precision."""
    shape = step.shape(index)
    if shape.type and shape.type.kind == "bf":
        return BFLOAT
    if shape.width not in FORMATS:
        raise Opaque
    return FORMATS[shape.width]


def operand(step: Step, bits: Term, index: int = 0) -> Float:
    """Read one lane of a source as a number in the format of operand `index`."""
    if setting := step.program.ir_facts.unsafe_math:
        step.machine.run.why_inexact = f"{setting} allows other results"
    return _checked(step, Float(bits, format_of(step, index)))


def with_flags(step: Step, word: Word) -> Word:
    """Apply the fast-math flags of a copy or a select to one lane of its result."""
    if word.width not in FORMATS or not any(map(step.has, ("nnan", "ninf", "nsz"))):
        return word
    step.poison = word.is_poison
    bits = with_either_zero(step, operand(step, word.bits))
    return Word.of(bits, step.poison)


def _checked(step: Step, number: Float) -> Float:
    if step.has("nnan"):
        step.poison_if(number.is_nan)
    if step.has("ninf"):
        step.poison_if(number.is_infinite)
    return number


def _nan(arbitrary: Term, f: Format, is_quiet: bool) -> Term:
    fraction = arbitrary.slice(0, f.fraction)
    if is_quiet:
        fraction = concat((fraction.slice(0, f.fraction - 1), TRUE))
    else:
        fraction = fraction.eq(0).choose(f.quiet_bit, fraction)
    return concat((fraction, constant(-1, f.exponent), arbitrary.sign))


def _is_any_nan(bits: Term, f: Format) -> bool:
    """Whether `_nan` made the term, whatever its sign has become since."""
    if bits.op is not Op.CONCAT or bits.slice(f.fraction, f.exponent).value != ones(f.exponent):
        return False
    fraction = bits.slice(0, f.fraction)
    if fraction.op is Op.ITE:
        is_zero, instead, arbitrary = fraction.args
        return is_zero is arbitrary.eq(0) and bool(instead.value)
    return fraction.sign.value == 1


def with_either_zero(step: Step, number: Float) -> Term:
    """The bits of a result, whose sign the flag `nsz` leaves open if it is zero."""
    if not (step.has("nsz") and step.machine.is_reference):
        return number.bits
    sign = number.bits.sign
    return number.with_sign(number.is_zero.choose(step.machine.choose(1, guess=sign), sign)).bits


def result(step: Step, number: Float) -> Term:
    """The bits that an arithmetic operation gives for a number."""
    machine, f = step.machine, number.format
    for flag in filter(step.has, _INEXACT_FLAGS if machine.is_reference else ()):
        machine.run.why_inexact = f"the flag {flag} on {step.opcode} allows other results"
    bits = with_either_zero(step, _checked(step, number))
    if step.has("nnan"):
        return bits
    # The sign and the payload of a NaN are arbitrary. Hardware makes it quiet, but an optimizer may
    # drop the operation and so pass a signalling NaN on.
    arbitrary = machine.choose(f.width, origin=number.bits, guess=number.bits)
    return number.is_nan.choose(_nan(arbitrary, f, is_quiet=not machine.is_reference), bits)
