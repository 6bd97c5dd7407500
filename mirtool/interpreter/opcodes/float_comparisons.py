"""Comparing and classifying floating-point numbers, and their minimum and maximum."""

from functools import partial, reduce

from mirtool.interpreter.domain.terms import FALSE, TRUE, Term, any_of
from mirtool.interpreter.opcodes.floats import Float, operand, result
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Word
from mirtool.model import Predicate


@lanewise("G_FCMP")
def compare(step: Step, left: Term, right: Term) -> Term:
    name = step.operand(1, Predicate).name
    if not step.operand(1, Predicate).is_float:
        raise Opaque
    a, b = operand(step, left, 2), operand(step, right, 2)
    if name in ("true", "false"):
        return step.boolean(TRUE if name == "true" else FALSE)
    equal = a.rank.eq(b.rank) | a.is_zero & b.is_zero
    less, greater = a.rank.below(b.rank) & ~equal, a.rank.above(b.rank) & ~equal
    relations = {"eq": equal, "ne": ~equal, "lt": less, "ge": ~less, "gt": greater, "le": ~greater}
    holds = {**relations, "rd": TRUE, "no": FALSE}[name[1:]]
    unordered = a.is_nan | b.is_nan
    return step.boolean(holds | unordered if name[0] == "u" else holds & ~unordered)


@lanewise("G_IS_FPCLASS")
def classify(step: Step, bits: Term) -> Term:
    a = operand(step, bits, 1)
    is_tiny = a.magnitude.below(1 << a.format.fraction)
    is_normal = ~is_tiny & a.magnitude.below(a.format.infinity)
    by_size = (a.is_zero, is_tiny & ~a.is_zero, is_normal, a.is_infinite)
    classes = (
        a.is_signalling,
        a.is_nan & ~a.is_signalling,
        *(each & bits.sign for each in reversed(by_size)),
        *(each & ~bits.sign for each in by_size),
    )
    mask = step.immediate(2)
    return step.boolean(any_of(each for bit, each in enumerate(classes) if mask >> bit & 1))


def _extremum(step: Step, a: Float, b: Float) -> Float:
    name, machine = step.opcode.replace("VECREDUCE_", ""), step.machine
    picks_first = a.rank.below(b.rank) if "MIN" in name else a.rank.above(b.rank)
    gives_nan = FALSE
    if name.endswith("IMUM"):
        gives_nan = a.is_nan | b.is_nan
    elif name.endswith("_IEEE"):
        gives_nan = a.is_signalling | b.is_signalling
    elif not name.endswith("IMUMNUM"):
        picks_first = (a.is_zero & b.is_zero).choose(
            machine.choose(1, guess=picks_first), picks_first
        )
        if machine.is_reference:  # LLVM's releases disagree on this.
            gives_nan = (a.is_signalling | b.is_signalling) & machine.choose(1)
    picked = (b.is_nan | ~a.is_nan & picks_first).choose(a.number.bits, b.number.bits)
    return Float(gives_nan.choose(a.format.nan, picked), a.format)


@lanewise(
    *("G_FMINNUM", "G_FMINNUM_IEEE", "G_FMINIMUM", "G_FMINIMUMNUM"),
    *("G_FMAXNUM", "G_FMAXNUM_IEEE", "G_FMAXIMUM", "G_FMAXIMUMNUM"),
)
def minimum_or_maximum(step: Step, a: Term, b: Term) -> Term:
    return result(step, _extremum(step, operand(step, a), operand(step, b)))


@meaning("G_VECREDUCE_FMIN", "G_VECREDUCE_FMAX", "G_VECREDUCE_FMINIMUM", "G_VECREDUCE_FMAXIMUM")
def reduction(step: Step) -> None:
    words = step.read(1)
    step.poison = any_of(word.is_poison for word in words)
    numbers = [operand(step, word.bits) for word in words]
    bits = result(step, reduce(partial(_extremum, step), numbers))
    if step.machine.is_reference and not step.opcode.endswith("IMUM"):
        # A signalling NaN may swallow other lanes, and which ones depends on the order.
        arbitrary = step.machine.choose(step.width, guess=bits)
        bits = any_of(number.is_signalling for number in numbers).choose(arbitrary, bits)
    step.write(Word.of(bits, step.poison))
