"""Decision trees that explain what the probe saw.

LLVM computes a subtarget's properties in C++ that cannot be exported, only sampled.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from mirtool.target.choice import Choice
from mirtool.target.rows import set_bits

Answer = TypeVar("Answer", bound=Hashable)


class Learner:
    """Finds choices that give the observed answer for each of some samples."""

    _PREFERENCE = ("function", "arch", "os", "environment", "format", "has", "subarch", "system")
    """Of facts that explain the samples equally well, the earlier kind is the likelier cause."""

    def __init__(self, samples: Iterable[Iterable[str]]) -> None:
        # "os=" says no more than the absence of all other systems, and would stand in for them.
        listed = [[fact for fact in facts if not fact.endswith("=")] for facts in samples]
        self._facts = sorted({fact for facts in listed for fact in facts}, key=self._rank)
        bits = {fact: 1 << number for number, fact in enumerate(self._facts)}
        self._samples = [sum(map(bits.__getitem__, facts)) for facts in listed]

    def learn(self, answers: Iterable[Answer]) -> Choice[Answer]:
        """The choice that gives each sample its answer, as far as their facts tell them apart."""
        numbers: dict[Answer, int] = {}
        numbered = (numbers.setdefault(answer, len(numbers)) for answer in answers)
        cases = dict(zip(self._samples, numbered, strict=True))
        cases = _without_needless_facts(cases, 0, len(self._facts))

        # From here on, a set of cases is an integer with one bit for each.
        groups: dict[int, int] = defaultdict(int)
        holders: dict[int, int] = defaultdict(int)
        for case, (facts, answer) in enumerate(cases.items()):
            groups[answer] |= 1 << case
            for fact in set_bits(facts):
                holders[fact] |= 1 << case
        tests: list[tuple[str, int, int]] = []
        self._grow(groups, [(self._facts[fact], holders[fact]) for fact in sorted(holders)], tests)
        return Choice(list(numbers), tests)

    def _grow(
        self,
        groups: dict[int, int],
        facts: list[tuple[str, int]],
        tests: list[tuple[str, int, int]],
    ) -> int:
        """Add the tests that separate the cases of each answer, and return the first step."""
        if len(groups) == 1:
            return ~min(groups)
        cases = sum(groups.values())
        facts = [fact for fact in facts if 0 != fact[1] & cases != cases]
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

    def _rank(self, fact: str) -> tuple[int, str]:
        kinds, kind = self._PREFERENCE, fact.partition("=")[0]
        return kinds.index(kind) if kind in kinds else len(kinds), fact


def _without_needless_facts(cases: dict[int, int], start: int, end: int) -> dict[int, int]:
    """Merge the cases that differ only in facts from `start` to `end` on which no answer depends.

    Left in, such facts explain the samples by chance, and mislead on other subtargets. A case is
    a set of facts, one bit for each, with its answer. The last facts are the first to go.
    """
    keep = ~((1 << end) - (1 << start))
    merged: dict[int, int] = {}
    if all(merged.setdefault(facts & keep, answer) == answer for facts, answer in cases.items()):
        return merged
    if end - start == 1:
        return cases
    middle = (start + end) // 2
    return _without_needless_facts(_without_needless_facts(cases, middle, end), start, middle)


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
