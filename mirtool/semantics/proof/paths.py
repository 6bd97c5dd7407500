"""Walking the paths that two functions can take together."""

from collections.abc import Callable, Iterator, Sequence

from mirtool.interpreter.domain.terms import TRUE, Term, settle
from mirtool.interpreter.environment import SymbolicEnvironment
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.refinement import Comparison
from mirtool.semantics.proof.witnesses import as_input


class _PathEnvironment(SymbolicEnvironment):
    """It takes the first branches as `told`, and then each in a direction that is possible."""

    def __init__(
        self, fuel: int, unroll: int, told: Sequence[bool], is_possible: Callable[[Term], bool]
    ) -> None:
        super().__init__(fuel)
        self._unroll = unroll
        self._told = told
        self._is_possible = is_possible
        self._taken: list[bool] = []
        self._known: dict[Term, bool] = {}
        self.condition = TRUE
        """What the inputs satisfy on this path."""
        self.forks: list[list[bool]] = []
        """The beginnings of the other paths that were found."""

    def decide(self, condition: Term, times: int) -> bool | None:
        condition = settle(condition, as_input)
        if times > self._unroll:
            return None
        if condition.value is not None:
            return bool(condition.value)
        if condition not in self._known:
            taken = self._pick(condition)
            self._taken.append(taken)
            self._known.update({condition: taken, ~condition: not taken})
            self.condition &= condition if taken else ~condition
        return self._known[condition]

    def _pick(self, condition: Term) -> bool:
        if len(self._taken) < len(self._told):
            return self._told[len(self._taken)]
        if not self._is_possible(self.condition & condition):
            return False
        if self._is_possible(self.condition & ~condition):
            self.forks.append([*self._taken, False])
        return True


def paths(
    pair: Pair, unroll: int, is_possible: Callable[[Term], bool]
) -> Iterator[tuple[Term, Comparison]]:
    """Each path with its condition. A branch is followed `unroll` more times after the first."""
    pending: list[list[bool]] = [[]]
    while pending:
        path = _PathEnvironment(pair.fuel, unroll, pending.pop(), is_possible)
        comparison = Comparison.of(pair, path)
        pending += path.forks
        yield path.condition, comparison
