"""Values that depend on the subtarget, as decision trees over facts about it.

A fact is a string such as `os=darwin`, `cpu=gfx900` or `has=avx512f`. LLVM computes these values
in C++ that cannot be exported, so `learn` finds a tree that explains what it was seen to answer.
"""

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Value_co = TypeVar("Value_co", covariant=True)
Answer = TypeVar("Answer", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Choice(Generic[Value_co]):
    """One of `values`. Without tests, as in `Choice([value])`, it is always the first."""

    values: Sequence[Value_co]
    tests: Sequence[tuple[str, int, int]] = ()
    """A fact, and where to go if it holds and if not: to test n, or for `~n` to value n."""

    def pick(self, facts: Container[str]) -> Value_co:
        """The value for a subtarget with these facts."""
        step = 0 if self.tests else ~0
        while step >= 0:
            fact, yes, no = self.tests[step]
            step = yes if fact in facts else no
        return self.values[~step]


class Learner:
    """Finds choices that give the observed answer for each of some samples.

    A set of samples is an integer, with one bit for each.
    """

    _PREFERENCE = ("function", "arch", "os", "environment", "format", "has", "subarch", "system")
    """Of facts that explain the samples equally well, the earlier kind is the likelier cause."""

    def __init__(self, samples: Iterable[Iterable[str]]) -> None:
        holders: dict[str, int] = {}
        for number, facts in enumerate(samples):
            for fact in facts:
                holders[fact] = holders.get(fact, 0) | 1 << number
        self._facts = sorted(holders.items(), key=lambda item: (self._rank(item[0]), item[0]))

    def learn(self, answers: Iterable[Answer]) -> Choice[Answer]:
        """The choice that gives each sample its answer, as far as their facts tell them apart."""
        givers: dict[Answer, int] = {}
        for number, answer in enumerate(answers):
            givers[answer] = givers.get(answer, 0) | 1 << number
        tests: list[tuple[str, int, int]] = []
        self._grow(dict(enumerate(givers.values())), self._facts, tests)
        return Choice(list(givers), tests)

    def _grow(
        self,
        groups: dict[int, int],
        facts: list[tuple[str, int]],
        tests: list[tuple[str, int, int]],
    ) -> int:
        """Add the tests that separate `groups` of samples, and return the first step."""
        samples = sum(groups.values())
        facts = [fact for fact in facts if len(groups) > 1 and 0 != fact[1] & samples != samples]
        if not facts:
            return ~max(groups, key=lambda answer: groups[answer].bit_count())
        fact, holders = max(facts, key=lambda fact: _purity(groups.values(), fact[1]))
        step = len(tests)
        tests.append((fact, 0, 0))
        yes, no = (
            self._grow(
                {n: group & side for n, group in groups.items() if group & side}, facts, tests
            )
            for side in (holders, ~holders)
        )
        tests[step] = (fact, yes, no)
        return step

    def _rank(self, fact: str) -> int:
        kind = fact.partition("=")[0]
        return self._PREFERENCE.index(kind) if kind in self._PREFERENCE else len(self._PREFERENCE)


def _purity(groups: Iterable[int], holders: int) -> float:
    """Gini's measure of how well a fact separates the groups."""
    inside = outside = inside_squares = outside_squares = 0
    for group in groups:
        count = (group & holders).bit_count()
        rest = group.bit_count() - count
        inside += count
        outside += rest
        inside_squares += count * count
        outside_squares += rest * rest
    return inside_squares / inside + outside_squares / outside
