"""Integer arithmetic and comparisons.

Opcodes that differ only in signedness share a function, which reads it from the opcode's name.
"""

from collections.abc import Callable
from operator import add, mul, sub

from mirtool.interpreter.domain.terms import FALSE, Term, concat, constant
from mirtool.interpreter.opcodes.opaque import Opaque
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Word
from mirtool.model import Predicate, TypedImmediate

Operation = Callable[[Term, Term], Term]
_OPERATIONS: dict[str, Operation] = {"ADD": add, "SUB": sub, "MUL": mul}


def is_signed(step: Step) -> bool:
    return step.opcode.startswith("G_S")


def _operation(step: Step) -> Operation:
    return next(each for name, each in _OPERATIONS.items() if name in step.opcode)


def fits(value: Term, width: int, signed: bool) -> Term:
    """Whether a value survives truncation to `width` bits."""
    if width >= value.width:
        return ~FALSE
    if signed:
        return value.slice(0, width).resize(value.width, signed=True).eq(value)
    return value.slice(width, value.width - width).eq(0)


def saturate(value: Term, width: int, signed: bool) -> Term:
    """The number of `width` bits that is nearest to a signed value."""
    largest = constant(-1, width) >> int(signed)
    limit = value.sign.choose(~largest, largest)
    in_range = fits(value, width, signed) & (~FALSE if signed else ~value.sign)
    return in_range.choose(value.resize(width), limit)


def overflows(operation: Operation, a: Term, b: Term, signed: bool) -> Term:
    result = operation(a, b)
    if operation is mul:
        wide = 2 * a.width
        return ~fits(a.resize(wide, signed) * b.resize(wide, signed), a.width, signed)
    if not signed:
        return result.below(a) if operation is add else a.below(b)
    same_direction = a.sign.eq(b.sign) if operation is add else a.sign.ne(b.sign)
    return same_direction & result.sign.ne(a.sign)


@meaning("G_CONSTANT")
def integer_constant(step: Step) -> None:
    step.write(Word.of(constant(int(step.operand(1, TypedImmediate).value), step.width)))


@lanewise("G_ADD", "G_SUB", "G_MUL")
def wrapping(step: Step, a: Term, b: Term) -> Term:
    operation = _operation(step)
    for flag, signed in (("nuw", False), ("nsw", True)):
        if step.has(flag):
            step.poison_if(overflows(operation, a, b, signed))
    return operation(a, b)


@lanewise("G_UADDO", "G_SADDO", "G_USUBO", "G_SSUBO", "G_UMULO", "G_SMULO")
def with_overflow(step: Step, a: Term, b: Term) -> tuple[Term, Term]:
    operation = _operation(step)
    return operation(a, b), step.boolean(overflows(operation, a, b, is_signed(step)), 1)


@lanewise("G_UADDE", "G_SADDE", "G_USUBE", "G_SSUBE")
def with_carry(step: Step, a: Term, b: Term, carry: Term) -> tuple[Term, Term]:
    # This is one adder, as in hardware, which a solver soon matches with a wider one.
    subtracts, signed, wide = _operation(step) is sub, is_signed(step), a.width + 1
    a, b = (concat((carry.ne(0), x.resize(wide, signed))) for x in (~a if subtracts else a, b))
    total = (a + b).slice(1, wide)
    result = total.resize(wide - 1)
    return ~result if subtracts else result, step.boolean(~fits(total, wide - 1, signed), 1)


@lanewise("G_UADDSAT", "G_SADDSAT", "G_USUBSAT", "G_SSUBSAT")
def saturating(step: Step, a: Term, b: Term) -> Term:
    signed, wide = is_signed(step), a.width + 2
    exact = _operation(step)(a.resize(wide, signed), b.resize(wide, signed))
    return saturate(exact, a.width, signed)


@lanewise("G_UMULH", "G_SMULH")
def high_product(step: Step, a: Term, b: Term) -> Term:
    signed, wide = is_signed(step), 2 * a.width
    return (a.resize(wide, signed) * b.resize(wide, signed)).slice(a.width, a.width)


@lanewise("G_UMULFIX", "G_SMULFIX", "G_UMULFIXSAT", "G_SMULFIXSAT")
def fixed_point_product(step: Step, a: Term, b: Term) -> Term:
    signed, wide = is_signed(step), 2 * a.width + 1
    exact = (a.resize(wide, signed) * b.resize(wide, signed)).ashr(step.immediate(3))
    if step.opcode.endswith("SAT"):
        return saturate(exact, a.width, signed)
    step.machine.undefined_if(~fits(exact, a.width, signed), "the product overflows")
    return exact.resize(a.width)


@meaning("G_UDIV", "G_SDIV", "G_UREM", "G_SREM", "G_UDIVREM", "G_SDIVREM")
def division(step: Step) -> None:
    signed, first = is_signed(step), len(step.results)
    quotients, remainders = [], []
    for dividend, divisor in zip(step.read(first), step.read(first + 1), strict=True):
        a, b, poison = dividend.bits, divisor.bits, dividend.is_poison
        step.machine.undefined_if(divisor.is_poison, "its divisor is poison")
        step.machine.undefined_if(b.eq(0), "it divides by zero")
        if signed:
            is_least = poison | a.eq(1 << a.width - 1)
            step.machine.undefined_if(is_least & b.eq(-1), "its quotient overflows")
        remainder = a.remainder(b, signed)
        is_inexact = remainder.ne(0) if step.has("exact") else FALSE
        quotients.append(Word.of(a.divide(b, signed), poison | is_inexact))
        remainders.append(Word.of(remainder, poison))
    if "DIV" in step.opcode:
        step.write(quotients)
    if "REM" in step.opcode:
        step.write(remainders, first - 1)


def extremum(name: str, a: Term, b: Term) -> Term:
    """The operation `SMIN`, `SMAX`, `UMIN` or `UMAX`."""
    is_less = a.below(b, signed=name[0] == "S")
    return is_less.choose(a, b) if name.endswith("MIN") else is_less.choose(b, a)


@lanewise("G_SMIN", "G_SMAX", "G_UMIN", "G_UMAX")
def minimum_or_maximum(step: Step, a: Term, b: Term) -> Term:
    return extremum(step.opcode.removeprefix("G_"), a, b)


@lanewise("G_ABS")
def absolute(step: Step, a: Term) -> Term:
    return a.sign.choose(-a, a)


@lanewise("G_ABDS", "G_ABDU")
def absolute_difference(step: Step, a: Term, b: Term) -> Term:
    return a.below(b, signed=step.opcode == "G_ABDS").choose(b - a, a - b)


@lanewise("G_UAVGFLOOR", "G_UAVGCEIL", "G_SAVGFLOOR", "G_SAVGCEIL")
def average(step: Step, a: Term, b: Term) -> Term:
    signed, wide = is_signed(step), a.width + 1
    total = a.resize(wide, signed) + b.resize(wide, signed) + int(step.opcode.endswith("CEIL"))
    return total.slice(1, a.width)


@lanewise("G_ICMP")
def compare(step: Step, a: Term, b: Term) -> Term:
    name = step.operand(1, Predicate).name
    if step.operand(1, Predicate).is_float:
        raise Opaque
    if step.has("samesign"):
        step.poison_if(a.sign.ne(b.sign))
    signed = name[0] == "s"
    match name[-2:]:
        case "eq" | "ne":
            holds = a.eq(b)
        case "lt" | "ge":
            holds = a.below(b, signed)
        case _:
            holds = a.above(b, signed)
    return step.boolean(~holds if name[-2:] in ("ne", "ge", "le") else holds)


@lanewise("G_SCMP", "G_UCMP")
def three_way_compare(step: Step, a: Term, b: Term) -> Term:
    signed = is_signed(step)
    return a.below(b, signed).choose(-1, a.above(b, signed).resize(step.width))


@lanewise("G_PTR_ADD")
def pointer_add(step: Step, base: Term, offset: Term) -> Term:
    moved = base + offset.resize(base.width, signed=True)
    if step.has("nuw"):
        step.poison_if(moved.below(base))
    if step.has("nusw") or step.has("inbounds"):
        step.poison_if(offset.sign ^ moved.below(base))
    return moved


@lanewise("G_PTRMASK")
def pointer_mask(step: Step, pointer: Term, mask: Term) -> Term:
    type = step.shape().type
    covered = step.program.layout.index_size(type.number) if type else pointer.width
    return pointer & ~(~mask.resize(covered)).resize(pointer.width)
