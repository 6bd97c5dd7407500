"""The steps of a proof: test on samples, and then ask the solver about each path."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from mirtool.diagnostics import MirtoolError
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics.domain.cases import fingerprint, with_relevant
from mirtool.semantics.domain.evaluator import Evaluator, Sample
from mirtool.semantics.domain.primitives import HARD_OPS
from mirtool.semantics.domain.terms import TRUE, Term, settle, walk
from mirtool.semantics.machine.program import Program
from mirtool.semantics.machine.values import Unsupported
from mirtool.semantics.machine.world import SymbolicWorld
from mirtool.semantics.proof.induction import Induction
from mirtool.semantics.proof.paths import paths
from mirtool.semantics.proof.refinement import Comparison
from mirtool.semantics.proof.replay import Replay
from mirtool.semantics.proof.results import Proof, Verdict
from mirtool.semantics.proof.witnesses import as_input, witnesses
from mirtool.semantics.samples import Hints, RandomSample

_PATHS_IN_LOOPS = 16
"""Where a loop rules out a proof, the solver only looks for faults, on this many paths and for a
tenth of its time."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Effort:
    """How hard to try for each function."""

    seconds: float = 5.0
    """The solver's processor time. With 0 the functions are only tested, which needs no solver."""
    samples: int = 64
    """The number of boundary and random inputs to test on."""
    unroll: int = 2
    """How often the solver follows a loop whose end depends on the input."""
    seed: int = 0


def has_solver() -> bool:
    """Whether the solver is installed."""
    return find_spec("bitwuzla") is not None


def require_solver() -> None:
    if not has_solver():
        raise MirtoolError("proving needs a solver; install it with: pip install 'mirtool[prove]'")


def prove_function(
    before: Function, after: Function, selection: Selection, *, effort: Effort | None = None
) -> Proof:
    """Whether `after` does only what `before` may do. Both must be valid generic MIR."""
    effort = effort or Effort()
    if effort.seconds:
        require_solver()
    if _is_unchanged(before, after):
        return Proof(after.name, Verdict.PROVED, "the function is unchanged")
    try:
        return _Prover(Program.pair(before, after, selection), effort).prove()
    except Unsupported as reason:
        return Proof(after.name, Verdict.UNSUPPORTED, str(reason))


def _is_unchanged(before: Function, after: Function) -> bool:
    parts = ("body", "stack", "fixed_stack", "constants", "jump_table")
    return all(getattr(before, part) == getattr(after, part) for part in parts)


class _Prover:
    def __init__(self, programs: tuple[Program, Program], effort: Effort) -> None:
        self._programs = programs
        self._effort = effort
        self._name = programs[1].function.name
        self._fuel = 1000 + 2 * max(each.size for each in programs)
        self._deadline = 0.0
        self._seconds_left = effort.seconds
        self._tested = 0
        """The number of samples on which the function before showed something."""
        self._shows_something = False

    def prove(self) -> Proof:
        only_path = None
        if len(self._programs[0].cfg.blocks) > 1 and self._holds_by_induction():
            return self._proved()
        if not any(program.branches for program in self._programs):
            only_path = Comparison.of(self._programs, SymbolicWorld(self._fuel))
            found = self._test_at_once(only_path)
        else:
            found = self._test_one_by_one()
        self._shows_something = self._tested > 0
        if found and found.verdict is not Verdict.MORE_POISON:
            return found
        if not self._effort.seconds:
            is_same = only_path and only_path.is_complete and self._tested
            if only_path and is_same and next(_failures(only_path, only_path.is_fault)).value == 0:
                return self._proved()
            return found or self._undecided("the solver was not asked")
        self._deadline = time.thread_time() + self._seconds_left
        try:
            return self._solve(only_path, found)
        except TimeoutError:
            return found or self._undecided("the solver ran out of time")

    def _holds_by_induction(self) -> bool:
        if not self._effort.seconds:
            return False
        start = time.thread_time()
        self._deadline = start + self._effort.seconds / 2
        induction = Induction(self._programs, self._is_possible)
        try:
            holds = induction.succeeds()
        except TimeoutError:
            holds = False
        self._shows_something = induction.shows_something
        self._seconds_left -= min(time.thread_time() - start, self._effort.seconds / 2)
        return holds

    def _samples(self) -> list[RandomSample]:
        hints = Hints.of(self._programs[0])
        return [RandomSample(hints, self._effort.seed, at) for at in range(self._effort.samples)]

    def _test_at_once(self, path: Comparison) -> Proof | None:
        """Compute the terms of a function's only path on all samples together."""
        evaluator = Evaluator(self._samples())
        self._tested = len(evaluator.where_certain(path.shows_something))
        for fault in (path.is_wrong, path.is_fault):
            for at in evaluator.where_certain(fault)[:1]:
                return Replay(self._programs, evaluator.samples[at], self._fuel).finding()
        return None

    def _test_one_by_one(self) -> Proof | None:
        found, steps = None, 0
        for sample in self._samples():
            replay = Replay(self._programs, sample, self._fuel)
            self._tested += replay.is_certain(replay.comparison.shows_something)
            finding = replay.finding()
            if finding and finding.verdict is not Verdict.MORE_POISON:
                return finding
            found = found or finding
            steps += len(replay.comparison.before.steps)
            if steps > 50 * self._effort.samples:  # Long runs stand in for many short ones.
                break
        return found

    def _solve(self, only_path: Comparison | None, poison: Proof | None) -> Proof:
        """Look for a wrong value on every path, and for more `poison` unless it is known."""
        walked = paths(self._programs, self._fuel, self._effort.unroll, self._is_possible)
        gap, is_cut, soon = None, False, time.thread_time() + self._effort.seconds / 10
        try:
            for count, (condition, path) in enumerate([(TRUE, only_path)] if only_path else walked):
                if not self._shows_something:
                    shown = condition & settle(path.shows_something, as_input)
                    self._shows_something = self._is_possible(shown)
                is_settled = poison or self._holds_in_each_case(condition, path)
                found = None if is_settled else self._search(condition, path, path.is_fault)
                if found and found.verdict is Verdict.MORE_POISON:
                    poison = found
                if poison:
                    found = self._search(condition, path, path.is_wrong)
                if found and found.verdict is Verdict.WRONG_VALUE:
                    return found
                if found and found.verdict is Verdict.UNSUPPORTED:
                    return poison or found
                gap, is_cut = gap or found, is_cut or not path.is_complete
                if is_cut and (count >= _PATHS_IN_LOOPS or time.thread_time() > soon):
                    break
        except TimeoutError:
            if not (poison or is_cut):
                raise
        if is_cut and not (poison or gap):
            return self._undecided(f"a loop was only unrolled {self._effort.unroll} times")
        return poison or gap or self._proved()

    def _holds_in_each_case(self, condition: Term, path: Comparison) -> bool:
        """Try to rule out each way to fail by itself, which is quicker for hard operations."""
        if path.before.path or not any(term.op in HARD_OPS for term in walk(path.is_fault)):
            return False
        settled = partial(settle, value_of=next(witnesses(path)), earlier={})
        context = [condition, *(~settled(hazard.condition) for hazard in path.before.hazards)]
        ways = dict.fromkeys(map(settled, (*path.differences, *path.new_hazards)))
        cases = (with_relevant(way, context) for way in ways if way.value != 0)
        distinct = {fingerprint(case): case for case in cases}
        return not any(map(self._is_possible, distinct.values()))

    def _search(self, condition: Term, path: Comparison, fault: Term) -> Proof | None:
        """None if it is proved that no input on the path has the fault."""
        for failure in _failures(path, fault):
            model = self._sample_where(condition & failure)
            if model is None:
                return None
            if found := Replay(self._programs, model, self._fuel).finding(self._is_possible):
                return found
        return self._undecided("the solver found neither a proof nor a fault that replays")

    def _sample_where(self, condition: Term) -> Sample | None:
        from mirtool.semantics.domain.solver import solve

        return solve(condition, self._deadline)

    def _is_possible(self, condition: Term) -> bool:
        return bool(condition.value) or self._sample_where(condition) is not None

    def _proved(self) -> Proof:
        if self._shows_something:
            return Proof(self._name, Verdict.PROVED, "it holds for every input")
        reason = "the proof is empty: no input gives the function before a defined output"
        return Proof(self._name, Verdict.PROVED, reason, is_empty=True)

    def _undecided(self, why: str) -> Proof:
        tested = f"testing on {self._tested} inputs found nothing"
        if not self._tested:
            tested = "no test input gave the function before a defined output"
        is_empty = not self._shows_something
        return Proof(self._name, Verdict.UNDECIDED, f"{why}; {tested}", is_empty=is_empty)


def _failures(path: Comparison, fault: Term) -> Iterator[Term]:
    """Ever stricter conditions that a counterexample meets. Only the last has a quantifier."""
    failure = fault | ~path.stays_on_path
    if failure.has_choice:
        guessed = TRUE
        for witness in witnesses(path):
            guessed &= settle(failure, witness)
            yield guessed
        failure &= guessed
    yield failure
