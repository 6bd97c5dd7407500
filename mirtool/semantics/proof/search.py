"""Asking the solver for a counterexample on one path through two functions."""

from collections.abc import Iterator
from functools import partial

from mirtool.interpreter.domain.primitives import HARD_OPS
from mirtool.interpreter.domain.terms import TRUE, Term, settle, walk
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.cases import fingerprint, with_relevant
from mirtool.semantics.proof.effort import Solver
from mirtool.semantics.proof.refinement import Comparison
from mirtool.semantics.proof.replay import Replay
from mirtool.semantics.proof.results import Proof, Verdict
from mirtool.semantics.proof.witnesses import as_input, witnesses


class PathSearch:
    """Searches the path that is taken under `condition`. Finding nothing proves it right."""

    def __init__(self, pair: Pair, solver: Solver, condition: Term, path: Comparison) -> None:
        self._pair = pair
        self._solver = solver
        self._condition = condition
        self._path = path

    def shows_something(self) -> bool:
        shown = settle(self._path.shows_something, as_input)
        return self._solver.is_possible(self._condition & shown)

    def any_fault(self) -> Proof | None:
        return None if self._holds_in_each_case() else self._find(self._path.is_fault)

    def wrong_value(self) -> Proof | None:
        return self._find(self._path.is_wrong)

    def _holds_in_each_case(self) -> bool:
        """Try to rule out each way to fail by itself, which is quicker for hard operations."""
        path = self._path
        if path.before.path or not any(term.op in HARD_OPS for term in walk(path.is_fault)):
            return False
        settled = partial(settle, value_of=next(witnesses(path)), earlier={})
        context = [
            self._condition,
            *(~settled(each.condition) for each in path.before.ub_conditions),
        ]
        ways = dict.fromkeys(map(settled, (*path.differences, *path.new_poison_or_ub)))
        cases = (with_relevant(way, context) for way in ways if way.value != 0)
        distinct = {fingerprint(case): case for case in cases}
        return not any(map(self._solver.is_possible, distinct.values()))

    def _find(self, fault: Term) -> Proof | None:
        for failure in failures(self._path, fault):
            sample = self._solver.sample_where(self._condition & failure)
            if sample is None:
                return None
            if finding := Replay(self._pair, sample).finding(self._solver.is_possible):
                return finding
        reason = "the solver found neither a proof nor a fault that replays"
        return Proof(self._pair.name, Verdict.UNDECIDED, reason)


def failures(path: Comparison, fault: Term) -> Iterator[Term]:
    """Yield conditions that any counterexample meets, each stricter than the one before.

    If one cannot hold, there is no counterexample. Only the last needs a quantifier.
    """
    failure = fault | ~path.stays_on_path
    if failure.has_choice:
        guessed = TRUE
        for witness in witnesses(path):
            guessed &= settle(failure, witness)
            yield guessed
        failure &= guessed
    yield failure
