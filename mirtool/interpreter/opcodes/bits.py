"""Bitwise logic, shifts, bit fields and bit counts."""

from functools import reduce
from operator import and_, or_, xor

from mirtool.interpreter.domain.terms import FALSE, Term, concat, constant
from mirtool.interpreter.opcodes.arithmetic import is_signed
from mirtool.interpreter.step import Step, lanewise, meaning
from mirtool.interpreter.values import Word

LOGIC = {"AND": and_, "OR": or_, "XOR": xor}


@meaning("G_AND", "G_OR", "G_XOR")
def logic(step: Step) -> None:
    # The legalizer unpacks lanes with constant masks, which drop the neighbours' poison.
    is_mask = step.opcode == "G_AND" and not step.machine.is_reference
    masks = [at for at in (0, 1) if is_mask and step.program.is_constant(step.sources[at].name)]

    def lane(a: Word, b: Word) -> Word:
        poison = reduce(and_, ((a, b)[at].bits for at in masks), a.poison | b.poison)
        overlaps = (a.bits & b.bits).ne(0) if step.has("disjoint") else FALSE
        return Word(LOGIC[step.opcode[2:]](a.bits, b.bits), poison).poisoned_if(overlaps)

    step.write(list(map(lane, step.read(1), step.read(2))))


@meaning("G_SHL", "G_LSHR", "G_ASHR")
def shift(step: Step) -> None:
    move = {"G_SHL": Term.__lshift__, "G_LSHR": Term.__rshift__, "G_ASHR": Term.ashr}[step.opcode]

    def lane(a: Word, by: Word) -> Word:
        poison = by.is_poison | by.bits.at_least(a.width)
        amount = by.bits.resize(a.width)
        result = move(a.bits, amount)
        if step.has("nuw"):
            poison |= (result >> amount).ne(a.bits)
        if step.has("nsw"):
            poison |= result.ashr(amount).ne(a.bits)
        if step.has("exact"):
            poison |= (result << amount).ne(a.bits)
        if step.machine.is_reference or not step.program.is_constant(step.sources[1].name):
            return Word.of(result, poison | a.is_poison)
        return Word(result, move(a.poison, amount)).poisoned_if(poison)

    values, amounts = step.read(1), step.read(2)
    step.write(list(map(lane, values, amounts * (len(values) // len(amounts)))))


@lanewise("G_USHLSAT", "G_SSHLSAT")
def saturating_shift(step: Step, a: Term, by: Term) -> Term:
    step.poison_if(by.at_least(a.width))
    amount = by.resize(a.width)
    result, all_ones = a << amount, constant(-1, a.width)
    if not is_signed(step):
        return (result >> amount).eq(a).choose(result, all_ones)
    largest = all_ones >> 1
    return result.ashr(amount).eq(a).choose(result, a.sign.choose(~largest, largest))


@lanewise("G_FSHL", "G_FSHR")
def funnel_shift(step: Step, high: Term, low: Term, by: Term) -> Term:
    width = high.width
    by = by.resize(max(by.width, width.bit_length()))
    amount = (by.remainder(width) if width & width - 1 else by & width - 1).resize(2 * width)
    both = concat((low, high))
    if step.opcode.endswith("L"):
        return (both << amount).slice(width, width)
    return (both >> amount).slice(0, width)


@lanewise("G_ROTL", "G_ROTR")
def rotate(step: Step, a: Term, by: Term) -> Term:
    return funnel_shift(step, a, a, by)


@lanewise("G_UBFX", "G_SBFX")
def bit_field(step: Step, a: Term, low: Term, count: Term) -> Term:
    wide = max(low.width, count.width) + 1
    end = low.resize(wide) + count.resize(wide)
    step.poison_if(end.at_least(a.width + 1))
    size = constant(a.width, a.width)
    at_top, down = a << size - end.resize(a.width), size - count.resize(a.width)
    if not is_signed(step):
        return at_top >> down
    step.poison_if(count.eq(0))
    return at_top.ashr(down)


@lanewise("G_BSWAP", "G_BITREVERSE")
def reverse(step: Step, a: Term) -> Term:
    return concat(reversed(a.split(8 if step.opcode == "G_BSWAP" else 1)))


@lanewise("G_CLMUL")
def carryless_product(step: Step, a: Term, b: Term) -> Term:
    zero = constant(0, a.width)
    return reduce(xor, (bit.choose(a << at, zero) for at, bit in enumerate(b.split(1))))


def _padded_width(a: Term) -> int:
    return 1 << (a.width - 1).bit_length()


def zeros(a: Term, leading: bool) -> Term:
    """Count leading or trailing zeros by binary search. Padding with ones bounds the count."""
    padding = constant(-1, 2 * _padded_width(a) - a.width)
    rest = concat((padding, a) if leading else (a, padding))
    digits = []
    while rest.width > 1:
        low, high = rest.split(rest.width // 2)
        near, far = (high, low) if leading else (low, high)
        digits.append(near.eq(0))
        rest = digits[-1].choose(far, near)
    return concat(reversed(digits))


@lanewise(
    *("G_CTLZ", "G_CTLZ_ZERO_UNDEF", "G_CTLZ_ZERO_POISON"),
    *("G_CTTZ", "G_CTTZ_ZERO_UNDEF", "G_CTTZ_ZERO_POISON"),
)
def count_zeros(step: Step, a: Term) -> Term:
    if "ZERO" in step.opcode:
        step.poison_if(a.eq(0))
    return zeros(a, leading=step.opcode.startswith("G_CTLZ")).resize(step.width)


@lanewise("G_CTLS")
def count_sign_bits(step: Step, a: Term) -> Term:
    return zeros(a.sign.choose(~a, a), leading=True).resize(step.width) - 1


@lanewise("G_CTPOP")
def count_ones(step: Step, a: Term) -> Term:
    counts, field = a.resize(_padded_width(a)), 1
    while field < counts.width:
        every_other = ((1 << counts.width) - 1) // ((1 << field) + 1)
        counts = (counts & every_other) + (counts >> field & every_other)
        field *= 2
    return counts.resize(step.width)
