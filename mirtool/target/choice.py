"""Values that depend on the subtarget, as decision trees over facts about it.

A fact is a string such as `os=darwin`, `cpu=gfx900`, `has=avx512f`, or an entry of the feature
string, such as `-xnack`.
"""

from collections.abc import Container, Sequence
from typing import Generic, TypeVar

from mirtool.records import dataclass

Value_co = TypeVar("Value_co", covariant=True)


@dataclass(frozen=True, slots=True)
class Choice(Generic[Value_co]):
    """A decision tree that picks one of `values`. Without tests, it always picks the first."""

    values: Sequence[Value_co]
    tests: Sequence[tuple[str, int, int]] = ()
    """Each test is a fact, the next step if it holds, and the next step if not. A step n is test n,
    and a step `~n` is value n."""

    def pick(self, facts: Container[str]) -> Value_co:
        """The value for a subtarget with these facts."""
        step = 0 if self.tests else ~0
        while step >= 0:
            fact, yes, no = self.tests[step]
            step = yes if fact in facts else no
        return self.values[~step]
