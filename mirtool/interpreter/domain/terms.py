"""Terms: bit vectors that are computed from constants, inputs and choices.

An operation on constants is folded at once, which is how the interpreter computes. Other terms are
brought towards a normal form and shared, so that many proofs need no solver. A truth value is a
term of one bit.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from itertools import count
from operator import attrgetter
from typing import Any

from mirtool.interpreter.domain.primitives import Op, function_of, ones

_COMMUTATIVE = frozenset((Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ, Op.FADD, Op.FMUL))
_BITWISE = frozenset((Op.AND, Op.OR, Op.XOR))
_MODULAR = frozenset((Op.ADD, Op.SUB, Op.MUL, *_BITWISE))
"""The low bits of their result depend only on the low bits of their operands."""
_DIVISIONS = frozenset((Op.UDIV, Op.UREM, Op.SDIV, Op.SREM))
_serials = count()


class Term:
    """A bit vector. A number on the right of an operator takes the width of the term."""

    __slots__ = ("args", "data", "has_choice", "op", "serial", "value", "width")

    def __init__(self, op: Op, width: int, args: tuple["Term", ...], data: Any) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.data = data
        self.value: int | None = data if op is Op.CONSTANT else None
        """The value of a constant, unsigned."""
        self.has_choice: bool = op is Op.CHOICE or any(arg.has_choice for arg in args)
        self.serial = next(_serials)
        """It is greater than that of each operand, so sorting by it puts operands first."""

    def __repr__(self) -> str:
        return f"<{self.op.name}{self.width} {self.data if self.data is not None else '...'}>"

    def _binary(self, op: Op, other: "Term | int", width: int = 0) -> "Term":
        operand = constant(other, self.width) if isinstance(other, int) else other
        return make(op, width or self.width, (self, operand))

    def __add__(self, other: "Term | int") -> "Term":
        return self._binary(Op.ADD, other)

    def __sub__(self, other: "Term | int") -> "Term":
        return self._binary(Op.SUB, other)

    def __mul__(self, other: "Term | int") -> "Term":
        return self._binary(Op.MUL, other)

    def __and__(self, other: "Term | int") -> "Term":
        return self._binary(Op.AND, other)

    def __or__(self, other: "Term | int") -> "Term":
        return self._binary(Op.OR, other)

    def __xor__(self, other: "Term | int") -> "Term":
        return self._binary(Op.XOR, other)

    def __lshift__(self, other: "Term | int") -> "Term":
        return self._binary(Op.SHL, other)

    def __rshift__(self, other: "Term | int") -> "Term":
        return self._binary(Op.LSHR, other)

    def __invert__(self) -> "Term":
        return self ^ -1

    def __neg__(self) -> "Term":
        return constant(0, self.width) - self

    def ashr(self, other: "Term | int") -> "Term":
        return self._binary(Op.ASHR, other)

    def divide(self, other: "Term | int", signed: bool = False) -> "Term":
        return self._binary(Op.SDIV if signed else Op.UDIV, other)

    def remainder(self, other: "Term | int", signed: bool = False) -> "Term":
        return self._binary(Op.SREM if signed else Op.UREM, other)

    def eq(self, other: "Term | int") -> "Term":
        return self._binary(Op.EQ, other, 1)

    def ne(self, other: "Term | int") -> "Term":
        return ~self.eq(other)

    def below(self, other: "Term | int", signed: bool = False) -> "Term":
        return self._binary(Op.SLT if signed else Op.ULT, other, 1)

    def above(self, other: "Term | int", signed: bool = False) -> "Term":
        operand = constant(other, self.width) if isinstance(other, int) else other
        return operand.below(self, signed)

    def at_least(self, bound: int) -> "Term":
        """An unsigned comparison with a number that need not fit in this width."""
        return FALSE if bound >> self.width else ~self.below(bound)

    def slice(self, low: int, width: int) -> "Term":
        """The `width` bits from position `low` upward."""
        return make(Op.EXTRACT, width, (self,), low)

    def split(self, width: int) -> list["Term"]:
        """The parts of that width, the lowest first."""
        return [self.slice(low, width) for low in range(0, self.width, width)]

    @property
    def sign(self) -> "Term":
        return self.slice(self.width - 1, 1)

    def resize(self, width: int, signed: bool = False) -> "Term":
        """The term truncated or extended to `width` bits."""
        if width <= self.width:
            return _truncate(self, width, 6)
        if signed:
            return make(Op.SEXT, width, (self,))
        return concat((self, constant(0, width - self.width)))

    def choose(self, then: "Term | int", otherwise: "Term") -> "Term":
        """`then` if this truth value holds, else `otherwise`."""
        first = constant(then, otherwise.width) if isinstance(then, int) else then
        return make(Op.ITE, otherwise.width, (self, first, otherwise))


_shared = lru_cache(maxsize=1 << 17)(Term)
"""Makes equal terms one object while they are in the cache. Only speed depends on that."""


def constant(value: int, width: int) -> Term:
    return _shared(Op.CONSTANT, width, (), value & (1 << width) - 1)


def variable(op: Op, name: str, width: int) -> Term:
    """An input or a choice."""
    return _shared(op, width, (), name)


def concat(parts: Iterable[Term]) -> Term:
    """The parts side by side, the lowest first."""
    args = tuple(parts)
    return make(Op.CONCAT, sum(part.width for part in args), args)


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__or__, conditions, FALSE)


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__and__, conditions, TRUE)


FALSE, TRUE = constant(0, 1), constant(1, 1)


@lru_cache(maxsize=1 << 17)
def make(op: Op, width: int, args: tuple[Term, ...], data: Any = None) -> Term:
    """The result of an operation."""
    if op is Op.APPLY:
        return _shared(op, width, args, data)
    values = [arg.value for arg in args]
    if None not in values:
        function = function_of(op, tuple([arg.width for arg in args]), width, data)
        return constant(function(*values), width)
    if op in _COMMUTATIVE:
        a, b = args
        if b.value is None and (a.value is not None or a.serial > b.serial):
            args = b, a
    if op is Op.EXTRACT:
        simpler = _extract(args[0], data, width)
    else:
        simpler = _RULES[op](op, width, *args) if op in _RULES else None
    return simpler or _shared(op, width, args, data)


def walk(root: Term, is_known: Callable[[Term], bool] = lambda term: False) -> list[Term]:
    """The term and its subterms, operands first, without descending into the known ones."""
    pending = [] if is_known(root) else [root]
    found = set(pending)
    while pending:
        for arg in pending.pop().args:
            if arg not in found and not is_known(arg):
                found.add(arg)
                pending.append(arg)
    return sorted(found, key=attrgetter("serial"))


def settle(
    term: Term, value_of: Callable[[Term], Term], earlier: dict[Term, Term] | None = None
) -> Term:
    """The term with `value_of(choice)` in place of each choice. Calls may share `earlier` work."""
    new = {} if earlier is None else earlier
    for old in walk(term, lambda each: not each.has_choice or each in new):
        if old.op is Op.CHOICE:
            new[old] = value_of(old)
        else:
            args = tuple([new.get(arg, arg) for arg in old.args])
            new[old] = make(old.op, old.width, args, old.data)
    return new.get(term, term)


def pieces(term: Term) -> Iterator[tuple[int, Term]]:
    """The parts of a concatenation with their positions. Any other term is one part."""
    position = 0
    for part in term.args if term.op is Op.CONCAT else (term,):
        yield position, part
        position += part.width


def base_and_offset(term: Term) -> tuple[Term | None, int]:
    """Split a term into a base and a constant offset. A constant has no base."""
    if term.value is not None:
        return None, term.value
    if term.op is Op.ADD and (offset := term.args[1].value) is not None:
        return term.args[0], offset
    return term, 0


# Each rule gives a simpler term, or None. A constant operand of a commutative operation is second.


def _add(op: Op, width: int, a: Term, b: Term) -> Term | None:
    (x, i), (y, j) = base_and_offset(a), base_and_offset(b)
    assert x is not None
    if y is None:
        return a if not j else x + (i + j) if i else None
    return x + y + (i + j) if i or j else None


def _subtract(op: Op, width: int, a: Term, b: Term) -> Term | None:
    (x, i), (y, j) = base_and_offset(a), base_and_offset(b)
    if x is y:
        return constant(i - j, width)
    if y is None:
        return a + -j
    if x is not None and (i or j):
        return x - y + (i - j)
    for quotient, divisor in (b.args, b.args[::-1]) if b.op is Op.MUL else ():
        if quotient.op in (Op.UDIV, Op.SDIV) and quotient.args == (a, divisor):
            return a.remainder(divisor, signed=quotient.op is Op.SDIV)
    return None


def _multiply(op: Op, width: int, a: Term, b: Term) -> Term | None:
    if b.value is None or b.value.bit_count() > 1:
        return None
    return a << b.value.bit_length() - 1 if b.value else b


def _bitwise(op: Op, width: int, a: Term, b: Term) -> Term | None:
    if a is b:
        return constant(0, width) if op is Op.XOR else a
    if b.value == 0:
        return b if op is Op.AND else a
    if b.value == ones(width) and op is not Op.XOR:
        return a if op is Op.AND else b
    if b.value is not None:
        if op is Op.AND and not b.value & b.value + 1:
            return a.resize(b.value.bit_length()).resize(width)
        if a.op is op and a.args[1].value is not None:
            return make(op, width, (a.args[0], make(op, width, (a.args[1], b))))
    if a.op is Op.CONCAT and (b.op is Op.CONCAT or b.value is not None):
        cuts = sorted({low for term in (a, b) for low, _ in pieces(term)})
        spans = [(low, high - low) for low, high in zip(cuts, [*cuts[1:], width], strict=True)]
        pairs = [(a.slice(*span), b.slice(*span)) for span in spans]
        if all(x.value is not None or y.value is not None for x, y in pairs):
            return concat(make(op, x.width, (x, y)) for x, y in pairs)
    return None


def _shift(op: Op, width: int, a: Term, b: Term) -> Term | None:
    if a.value == 0 or b.value == 0:
        return a
    if b.value is None:
        return None
    if op is Op.ASHR:
        amount = min(b.value, width - 1)
        return a.slice(amount, width - amount).resize(width, signed=True)
    if b.value >= width:
        return constant(0, width)
    if op is Op.SHL:
        return concat((constant(0, b.value), a.slice(0, width - b.value)))
    return a.slice(b.value, width - b.value).resize(width)


def _equal(op: Op, width: int, a: Term, b: Term) -> Term | None:
    (x, i), (y, j) = base_and_offset(a), base_and_offset(b)
    if x is y:
        return constant(i == j, 1)
    if x is not None and y is not None and (i or j):  # Two addresses share their distance.
        return (x - y).eq(j - i) if x.serial < y.serial else (y - x).eq(i - j)
    if b.value is None:
        return None
    if a.width == 1:
        return a if b.value else ~a
    if a.op is Op.CONCAT:
        return all_of(part.eq(b.slice(low, part.width)) for low, part in pieces(a))
    return a.args[0].eq(0) if a.op is Op.SEXT and not b.value else None


def _less(op: Op, width: int, a: Term, b: Term) -> Term | None:
    if a is b or (op is Op.ULT and b.value == 0):
        return FALSE
    if op is Op.SLT and b.value == 0:
        return a.sign
    if op is Op.ULT and b.value is not None and a.op is Op.CONCAT and a.args[-1].value == 0:
        return TRUE if b.value >> a.width - a.args[-1].width else None
    return None


def _choose(op: Op, width: int, condition: Term, a: Term, b: Term) -> Term | None:
    if condition.value is not None or a is b:
        return a if condition.value else b
    if condition.op is Op.XOR and condition.args[1].value:
        return condition.args[0].choose(b, a)
    return None


def _sign_extend(op: Op, width: int, a: Term) -> Term | None:
    if a.op is Op.SEXT:
        return a.args[0].resize(width, signed=True)
    return a.resize(width) if a.op is Op.CONCAT and a.sign.value == 0 else None


def _concatenate(op: Op, width: int, *args: Term) -> Term | None:
    parts: list[Term] = []
    for part in (part for arg in args for _, part in pieces(arg)):
        joined = _join(parts[-1], part) if parts else None
        if joined:
            parts[-1] = joined
        else:
            parts.append(part)
    return parts[0] if len(parts) == 1 else _shared(op, width, tuple(parts), None)


def _join(low: Term, high: Term) -> Term | None:
    """Two neighbouring parts as one, if they are constants or adjacent bits of one term."""
    if low.value is not None and high.value is not None:
        return concat((low, high))
    if low.op is high.op is Op.EXTRACT and low.args == high.args:
        if low.data + low.width == high.data:
            return low.args[0].slice(low.data, low.width + high.width)
    return None


def _extract(a: Term, low: int, width: int) -> Term | None:
    if width == a.width:
        return a
    if a.op is Op.EXTRACT:
        return a.args[0].slice(a.data + low, width)
    if a.op is Op.CONCAT:
        return concat(
            part.slice(start - at, end - start)
            for at, part in pieces(a)
            if (start := max(at, low)) < (end := min(at + part.width, low + width))
        )
    if a.op is Op.SEXT:
        source = a.args[0]
        start = min(low, source.width - 1)
        return source.slice(start, min(width, source.width - start)).resize(width, signed=True)
    return None


@lru_cache(maxsize=1 << 14)
def _truncate(a: Term, width: int, depth: int) -> Term:
    """The low bits, computed in the narrow width down to `depth`. This undoes a widening."""
    if width < a.width and depth:
        if a.op in _MODULAR:
            return make(a.op, width, tuple([_truncate(arg, width, depth - 1) for arg in a.args]))
        if a.op in _DIVISIONS:
            narrow = tuple([_truncate(arg, width, depth - 1) for arg in a.args])
            signed = a.op in (Op.SDIV, Op.SREM)
            if tuple(each.resize(a.width, signed) for each in narrow) == a.args:
                return make(a.op, width, narrow)
        if a.op is Op.ITE:
            return a.args[0].choose(*(_truncate(arg, width, depth - 1) for arg in a.args[1:]))
    return a.slice(0, width)


_RULES: dict[Op, Callable[..., Term | None]] = {
    Op.ADD: _add,
    Op.SUB: _subtract,
    Op.MUL: _multiply,
    **dict.fromkeys(_BITWISE, _bitwise),
    **dict.fromkeys((Op.SHL, Op.LSHR, Op.ASHR), _shift),
    Op.EQ: _equal,
    Op.ULT: _less,
    Op.SLT: _less,
    Op.ITE: _choose,
    Op.SEXT: _sign_extend,
    Op.CONCAT: _concatenate,
}
