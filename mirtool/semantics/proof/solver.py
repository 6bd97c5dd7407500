"""Asking the SMT solver Bitwuzla whether a condition can hold."""

import time
from collections.abc import Sequence
from typing import Any

import bitwuzla
from bitwuzla import Kind, Option, Result, RoundingMode

from mirtool.interpreter.domain.primitives import FLOAT_OPS, Op
from mirtool.interpreter.domain.softfloat import BFLOAT, Format, Rounding
from mirtool.interpreter.domain.terms import Term, walk

_KINDS = {
    Op.ADD: Kind.BV_ADD,
    Op.MUL: Kind.BV_MUL,
    Op.UDIV: Kind.BV_UDIV,
    Op.UREM: Kind.BV_UREM,
    Op.SDIV: Kind.BV_SDIV,
    Op.SREM: Kind.BV_SREM,
    Op.AND: Kind.BV_AND,
    Op.OR: Kind.BV_OR,
    Op.XOR: Kind.BV_XOR,
    Op.SHL: Kind.BV_SHL,
    Op.LSHR: Kind.BV_SHR,
    Op.ASHR: Kind.BV_ASHR,
}
_COMPARISONS = {Op.EQ: Kind.EQUAL, Op.ULT: Kind.BV_ULT, Op.SLT: Kind.BV_SLT}
_FLOAT_KINDS = {
    Op.FADD: Kind.FP_ADD,
    Op.FMUL: Kind.FP_MUL,
    Op.FDIV: Kind.FP_DIV,
    Op.FMA: Kind.FP_FMA,
    Op.FSQRT: Kind.FP_SQRT,
}
_ROUNDINGS = {
    Rounding.DOWN: RoundingMode.RTN,
    Rounding.UP: RoundingMode.RTP,
    Rounding.TOWARD_ZERO: RoundingMode.RTZ,
    Rounding.NEAREST_EVEN: RoundingMode.RNE,
    Rounding.NEAREST_AWAY: RoundingMode.RNA,
}


def solve(condition: Term, deadline: float) -> "Model | None":
    """A sample on which the condition holds for all values of its choices, if there is one.

    `deadline` is a reading of `time.thread_time`, so that a busy machine changes no verdict. Past
    it, this raises `TimeoutError`.
    """
    if condition.value == 0:
        return None
    if time.thread_time() > deadline:
        raise TimeoutError
    terms = walk(condition)
    # Most changes leave the floating-point operations alone, and then their circuits are a waste.
    if any(term.op in FLOAT_OPS for term in terms):
        if not Model(terms, exact_floats=False).exists(deadline):
            return None
    model = Model(terms, exact_floats=not condition.has_choice)
    return model if model.exists(deadline) else None


class Model:
    """One question to the solver, and the sample that it answers with."""

    def __init__(self, terms: Sequence[Term], exact_floats: bool) -> None:
        self._manager = manager = bitwuzla.TermManager()
        options = bitwuzla.Options()
        options.set(Option.PRODUCE_MODELS, True)
        self._solver = bitwuzla.Bitwuzla(manager, options)
        self._exact_floats = exact_floats
        self._inputs: dict[tuple[str, int], Any] = {}
        self._choices: dict[tuple[str, int], Any] = {}
        self._functions: dict[tuple[str, int], Any] = {}
        self._make = manager.mk_term
        self._true, self._false = self._constant(1, 1), self._constant(0, 1)
        translated: dict[Term, Any] = {}
        for term in terms:
            translated[term] = self._translate(term, [translated[arg] for arg in term.args])
        formula = self._holds(translated[terms[-1]])
        if self._choices:
            formula = self._make(Kind.FORALL, [*self._choices.values(), formula])
        self._solver.assert_formula(formula)

    def exists(self, deadline: float) -> bool:
        self._solver.configure_terminator(lambda: time.thread_time() > deadline)
        result = self._solver.check_sat()
        if result == Result.UNKNOWN:
            raise TimeoutError
        return bool(result == Result.SAT)

    def input(self, name: str, width: int) -> int:
        known = self._inputs.get((name, width))
        return 0 if known is None else self._value(known)

    def apply(self, name: str, args: Sequence[int], width: int) -> int:
        function = self._functions.get((name, width))
        if function is None:
            return 0
        sorts = function.sort().fun_domain()
        operands = [self._constant(a, sort.bv_size()) for a, sort in zip(args, sorts, strict=True)]
        return self._value(self._make(Kind.APPLY, [function, *operands]))

    def _value(self, term: Any) -> int:
        return int(self._solver.get_value(term).value(16), 16)

    def _constant(self, value: int, width: int) -> Any:
        return self._manager.mk_bv_value(self._manager.mk_bv_sort(width), f"{value:x}", 16)

    def _holds(self, bit: Any) -> Any:
        return self._make(Kind.EQUAL, [bit, self._true])

    def _translate(self, term: Term, args: list[Any]) -> Any:
        op, make, manager = term.op, self._make, self._manager
        if op in _KINDS:
            return make(_KINDS[op], args)
        if op in _COMPARISONS:
            return make(Kind.ITE, [make(_COMPARISONS[op], args), self._true, self._false])
        match op:
            case Op.CONSTANT:
                return self._constant(term.data, term.width)
            case Op.INPUT:
                new = manager.mk_const(manager.mk_bv_sort(term.width))
                return self._inputs.setdefault((term.data, term.width), new)
            case Op.CHOICE:
                new = manager.mk_var(manager.mk_bv_sort(term.width))
                return self._choices.setdefault((term.data, term.width), new)
            case Op.APPLY:
                return self._apply(term.data, args, term.width)
            case Op.SUB if term.has_choice:  # The solver can invert this under a quantifier.
                return make(Kind.BV_SUB, args)
            case Op.SUB:  # Its own would be two adders.
                total = make(Kind.BV_ADD, [make(Kind.BV_NOT, args[:1]), args[1]])
                return make(Kind.BV_NOT, [total])
            case Op.ITE:
                return make(Kind.ITE, [self._holds(args[0]), *args[1:]])
            case Op.CONCAT:
                return make(Kind.BV_CONCAT, args[::-1])
            case Op.EXTRACT:
                return make(Kind.BV_EXTRACT, args, [term.data + term.width - 1, term.data])
            case Op.SEXT:
                return make(Kind.BV_SIGN_EXTEND, args, [term.width - term.args[0].width])
        # The solver has neither C's remainder nor bfloat. A sample that rests on a wrong guess
        # about them does not replay, and so is never reported.
        if not self._exact_floats or op is Op.FREM or BFLOAT in (term.data, *term.data):
            return self._apply(f"{op} {term.data} {term.args[0].width}", args, term.width)
        return self._float_operation(term, args)

    def _apply(self, name: str, args: list[Any], width: int) -> Any:
        manager = self._manager
        if (name, width) not in self._functions:
            sort = manager.mk_fun_sort([arg.sort() for arg in args], manager.mk_bv_sort(width))
            self._functions[name, width] = manager.mk_const(sort)
        return self._make(Kind.APPLY, [self._functions[name, width], *args])

    def _float_operation(self, term: Term, args: list[Any]) -> Any:
        make, mode = self._make, self._manager.mk_rm_value
        nearest = mode(RoundingMode.RNE)
        if term.op is Op.FROUND:
            f, rounding = term.data
            result = make(Kind.FP_RTI, [mode(_ROUNDINGS[rounding]), self._float(args[0], f)])
        elif term.op is Op.FCONVERT:
            source, f = term.data
            result = make(Kind.FP_TO_FP_FROM_FP, [nearest, self._float(args[0], source)], _sort(f))
        elif term.op is Op.FROM_SIGNED:
            f = term.data
            result = make(Kind.FP_TO_FP_FROM_SBV, [nearest, *args], _sort(f))
        else:
            f = term.data
            result = make(_FLOAT_KINDS[term.op], [nearest, *(self._float(a, f) for a in args)])
        # SMT-LIB has no way from a number to its bits but to ask for bits that give the number.
        bits = self._manager.mk_const(self._manager.mk_bv_sort(f.width))
        self._solver.assert_formula(make(Kind.EQUAL, [self._float(bits, f), result]))
        return make(
            Kind.ITE, [make(Kind.FP_IS_NAN, [result]), self._constant(f.nan, f.width), bits]
        )

    def _float(self, bits: Any, f: Format) -> Any:
        return self._make(Kind.FP_TO_FP_FROM_BV, [bits], _sort(f))


def _sort(f: Format) -> list[int]:
    return [f.exponent, f.fraction + 1]
