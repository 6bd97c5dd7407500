"""Recognising conditions that differ only in which input bits they read.

The lanes of a vector mostly give the same condition on different bits, so one answer serves all.
"""

from collections.abc import Hashable, Iterable
from functools import lru_cache

from mirtool.interpreter.domain.primitives import Op, ones
from mirtool.interpreter.domain.terms import Term, all_of, walk


def _leaf(term: Term) -> tuple[Hashable, int] | None:
    """For a slice of an input, that input and the position of the lowest bit; otherwise None."""
    whole, low = (term.args[0], term.data) if term.op is Op.EXTRACT else (term, 0)
    return ((whole.data, whole.width), low) if whole.op is Op.INPUT else None


def _operations(condition: Term) -> list[Term]:
    return walk(condition, lambda term: term.value is not None or _leaf(term) is not None)


@lru_cache(maxsize=4096)
def _bits_read(condition: Term) -> dict[Hashable, int]:
    """A mask of the bits that the condition reads of each input."""
    masks: dict[Hashable, int] = {}
    for term in (arg for operation in _operations(condition) for arg in operation.args):
        if leaf := _leaf(term):
            masks[leaf[0]] = masks.get(leaf[0], 0) | ones(term.width) << leaf[1]
    return masks


def with_relevant(case: Term, context: Iterable[Term]) -> Term:
    """The case, and those conditions of the context that read some of the same bits."""
    mine = _bits_read(case)
    relevant = (
        each
        for each in context
        if any(mask & mine.get(name, 0) for name, mask in _bits_read(each).items())
    )
    return all_of((case, *relevant))


def fingerprint(condition: Term) -> Hashable:
    """A key that two conditions share only if renaming and shifting inputs makes them equal."""
    lowest = {name: (mask & -mask).bit_length() for name, mask in _bits_read(condition).items()}
    numbers: dict[Hashable, int] = {}
    rows: list[Hashable] = []

    def describe(term: Term) -> Hashable:
        if leaf := _leaf(term):
            name, low = leaf
            return numbers.setdefault(name, len(numbers)), low - lowest[name], term.width
        return numbers[term] if term.value is None else (term.width, term.value)

    for term in _operations(condition):
        rows.append((term.op, term.width, term.data, *map(describe, term.args)))
        numbers[term] = len(numbers)
    return tuple(rows) or condition
