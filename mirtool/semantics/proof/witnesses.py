"""Guesses at how the function before must pick its undefined bits to behave as the one after.

Refinement asks that such a pick exists for every input, which takes a quantifier. A guess that
works gives a proof without one, which the solver finds much sooner.
"""

from collections.abc import Callable, Iterator

from mirtool.interpreter.domain.primitives import Op
from mirtool.interpreter.domain.terms import Term, constant, pieces, settle, variable
from mirtool.interpreter.values import Word
from mirtool.semantics.proof.refinement import Comparison

Witness = Callable[[Term], Term]
"""Gives each choice a value that depends on no choice."""


def as_input(choice: Term) -> Term:
    """The bits that the function after picks for the register of the same name."""
    return variable(Op.INPUT, choice.data, choice.width)


def witnesses(comparison: Comparison) -> Iterator[Witness]:
    """Yield the guesses, the likeliest first."""
    for follows_after in (True, False):
        yield _copying_outputs(comparison, _by_instruction(comparison, follows_after))


def _by_instruction(comparison: Comparison, follows_after: bool) -> Witness:
    """Guess that each instruction picks the bits that its counterpart in the function after does.

    Without a counterpart, or without `follows_after`, it picks what an optimizer would.
    """
    theirs = comparison.after.choices if follows_after else []
    by_name = {choice.name: choice for choice in theirs}
    by_origin = {choice.origin: choice for choice in reversed(theirs) if choice.origin}
    # The legalizer replaces an undefined register with others, which it then takes for one.
    ours = {choice.name for choice in comparison.before.choices}
    spare = [choice for choice in theirs if not choice.origin and choice.name not in ours]
    spare = spare or [choice for choice in theirs if not choice.origin]
    values: dict[str, Term] = {}
    settled: dict[Term, Term] = {}

    def witness(choice: Term) -> Term:
        return values[choice.data]

    for name, bits, origin, guess in comparison.before.choices:
        origin = origin and settle(origin, witness, settled)
        namesake = by_name.get(name)
        if namesake and namesake.origin is origin:
            value = namesake.bits
        elif counterpart := (by_origin.get(origin) if origin else None) or namesake:
            value = counterpart.bits
        elif spare and not (origin or guess):
            value = spare[int(name.rpartition(".")[2]) % len(spare)].bits
        else:
            value = settle(guess, witness, settled) if guess else constant(0, bits.width)
        values[name] = value.resize(bits.width)
    return witness


def _copying_outputs(comparison: Comparison, otherwise: Witness) -> Witness:
    """Where undefined bits reach an output, pick what the function after has there."""
    values: dict[Term, Word] = {}
    settled: dict[Term, Term] = {}
    seen: set[Term] = set()
    pending = [(o.stored or o.before.bits, o.after.bits) for o in reversed(comparison.outputs)]
    while pending:
        term, wanted = pending.pop()
        if not term.has_choice or term in seen:
            continue
        seen.add(term)
        whole, low = (term.args[0], term.data) if term.op is Op.EXTRACT else (term, 0)
        if whole.op is Op.CHOICE:
            known = values.get(whole) or Word.of(otherwise(whole))
            values[whole] = known.splice(low, Word.of(wanted))
        else:
            parts = _parts(whole, low, wanted, lambda each: settle(each, otherwise, settled))
            pending += parts
    return lambda choice: values[choice].bits if choice in values else otherwise(choice)


def _parts(term: Term, low: int, wanted: Term, settled: Witness) -> list[tuple[Term, Term]]:
    """What the operands must be so that the term's bits from `low` upward are `wanted`."""
    args, width = term.args, wanted.width
    match term.op:
        case Op.CONCAT:
            return [(part, wanted.slice(at, part.width)) for at, part in pieces(term)]
        case Op.ITE:
            return [(arm.slice(low, width), wanted) for arm in args[1:]]
        case Op.AND | Op.OR:
            return [(arg.slice(low, width), wanted) for arg in args]
        case Op.XOR if args[1].value is not None:
            return [(args[0].slice(low, width), wanted ^ args[1].slice(low, width))]
        case Op.SEXT:
            return [(args[0], wanted.resize(args[0].width))]
        case Op.ADD | Op.SUB | Op.XOR if width == term.width:
            for free, other in (args, args[::-1]):
                if all(part.op is Op.CHOICE for _, part in pieces(free)):
                    if term.op is Op.XOR:
                        return [(free, wanted ^ settled(other))]
                    if term.op is Op.ADD:
                        return [(free, wanted - settled(other))]
                    is_first = free is args[0]
                    return [(free, settled(other) + (wanted if is_first else -wanted))]
    return []
