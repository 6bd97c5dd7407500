"""Computing terms on many samples at once, while tracking the bits that a choice can change."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mirtool.interpreter.domain.primitives import Op, function_of, ones
from mirtool.interpreter.domain.terms import Term, walk


class Sample(Protocol):
    """A value for every input and every unknown function."""

    def input(self, name: str, width: int) -> int: ...

    def apply(self, name: str, args: Sequence[int], width: int) -> int: ...


class Bits(NamedTuple):
    """What a term is on one sample."""

    value: int
    """Its value where every choice is zero."""
    unknown: int
    """The bits that may differ under other choices. All other bits are certain."""


class Evaluator:
    """The values of terms on a list of samples. It remembers each term that it has computed."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self._values: dict[Term, list[int]] = {}
        self._unknown: dict[Term, list[int]] = {}
        self._zeros = [0] * len(samples)

    def values(self, term: Term) -> list[int]:
        """The value on each sample, where every choice is zero."""
        for each in walk(term, self._values.__contains__):
            self._values[each] = self._compute(each)
            if each.has_choice:
                self._unknown[each] = self._compute_unknown(each)
        return self._values[term]

    def bits(self, term: Term, sample: int = 0) -> Bits:
        if term.value is not None:
            return Bits(term.value, 0)
        return Bits(self.values(term)[sample], self._unknown.get(term, self._zeros)[sample])

    def is_certain(self, condition: Term) -> bool:
        """Whether the condition holds on the first sample whatever the choices are."""
        return self.bits(condition) == (1, 0)

    def where_certain(self, condition: Term) -> list[int]:
        """The samples on which the condition holds whatever the choices are."""
        pairs = zip(self.values(condition), self._unknown.get(condition, self._zeros), strict=True)
        return [at for at, (value, unknown) in enumerate(pairs) if value and not unknown]

    def _compute(self, term: Term) -> list[int]:
        if term.value is not None:
            return [term.value] * len(self.samples)
        if term.op is Op.CHOICE:
            return self._zeros
        if term.op is Op.INPUT:
            return [sample.input(term.data, term.width) for sample in self.samples]
        columns = [self._values[arg] for arg in term.args]
        if term.op is Op.APPLY:
            rows = zip(self.samples, *columns, strict=True)
            return [sample.apply(term.data, args, term.width) for sample, *args in rows]
        widths = tuple([arg.width for arg in term.args])
        return list(map(function_of(term.op, widths, term.width, term.data), *columns))

    def _compute_unknown(self, term: Term) -> list[int]:
        if term.op is Op.CHOICE:
            return [ones(term.width)] * len(self.samples)
        unknown = [self._unknown.get(arg, self._zeros) for arg in term.args]
        if term.op in (Op.CONCAT, Op.EXTRACT, Op.SEXT):
            widths = tuple([arg.width for arg in term.args])
            return list(map(function_of(term.op, widths, term.width, term.data), *unknown))
        values = zip(*(self._values[arg] for arg in term.args), strict=True)
        return [
            _spread(term, row, masks) if any(masks) else 0
            for row, masks in zip(values, zip(*unknown, strict=True), strict=True)
        ]


def _spread(term: Term, values: Sequence[int], masks: Sequence[int]) -> int:
    """The bits of a result that unknown bits of its operands can reach."""
    everything = ones(term.width)
    if term.op is Op.ITE:
        if masks[0]:
            return masks[1] | masks[2] | values[1] ^ values[2]
        return masks[1] if values[0] else masks[2]
    if len(values) != 2:
        return everything
    (a, b), (x, y) = values, masks
    if term.op is Op.SLT:
        sign = 1 << term.args[0].width - 1
        a, b = a ^ sign, b ^ sign
    least_a, most_a, least_b, most_b = a & ~x, a | x, b & ~y, b | y
    match term.op:
        case Op.AND:
            return most_a & most_b & ~(least_a & least_b)
        case Op.OR:
            return (most_a | most_b) & ~(least_a | least_b)
        case Op.XOR:
            return x | y
        case Op.ADD:
            return (least_a + least_b ^ most_a + most_b | x | y) & everything
        case Op.SUB:
            return (least_a - most_b ^ most_a - least_b | x | y) & everything
        case Op.MUL if most_a and most_b:
            return (x | y | -(x | y)) & everything
        case Op.MUL:
            return 0
        case Op.EQ:
            return 0 if (a ^ b) & ~(x | y) else 1
        case Op.ULT | Op.SLT:
            return 0 if most_a < least_b or least_a >= most_b else 1
        case Op.SHL | Op.LSHR | Op.ASHR if not y:
            return function_of(term.op, (term.width, term.width), term.width, None)(x, b)
    return everything
