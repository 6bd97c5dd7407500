"""The steps of a proof: induction over the blocks, testing, and the solver on each path."""

from collections.abc import Iterable
from contextlib import suppress

from mirtool.interpreter.domain.terms import TRUE, Term
from mirtool.interpreter.environment import SymbolicEnvironment
from mirtool.interpreter.values import Unsupported
from mirtool.ir import IRIndex
from mirtool.model import Function
from mirtool.selection import Selection
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.effort import Effort, Solver, require_solver
from mirtool.semantics.proof.induction import Induction
from mirtool.semantics.proof.paths import paths
from mirtool.semantics.proof.refinement import Comparison
from mirtool.semantics.proof.results import Proof, Verdict
from mirtool.semantics.proof.search import PathSearch, failures
from mirtool.semantics.proof.testing import run_tests

_PATHS_IN_LOOPS = 16
"""Where a loop rules out a proof, the solver only looks for faults, on this many paths and for a
tenth of its time."""


def prove_function(
    before: Function,
    after: Function,
    selection: Selection,
    *,
    effort: Effort | None = None,
    after_ir: IRIndex | None = None,
) -> Proof:
    """Whether `after` does only what `before` may do. Both must be valid generic MIR.

    `after_ir` is the IR of `after`, if that comes from another file than `selection` is for.
    """
    effort = effort or Effort()
    if effort.seconds:
        require_solver()
    parts = ("body", "stack", "fixed_stack", "constants", "jump_table")
    if all(getattr(before, part) == getattr(after, part) for part in parts):
        return Proof(after.name, Verdict.PROVED, "the function is unchanged")
    try:
        pair = Pair.of(before, after, selection)
        pair.after.ir_facts.own_ir = after_ir or selection.ir
        return _Prover(pair, effort).prove()
    except Unsupported as reason:
        return Proof(after.name, Verdict.UNSUPPORTED, str(reason))


class _Prover:
    def __init__(self, pair: Pair, effort: Effort) -> None:
        self._pair = pair
        self._effort = effort
        self._tested = 0
        self._shows_something = False
        self._poison: Proof | None = None
        """More poison that has been found. A wrong value would still be the graver fault."""
        self._gap: str | None = None
        """The reason why the verdict can no longer be `proved`."""

    def prove(self) -> Proof:
        pair, effort, seconds = self._pair, self._effort, self._effort.seconds
        if seconds and len(pair.before.cfg.blocks) > 1:
            solver = Solver(seconds / 2)
            induction = Induction(pair, solver.is_possible)
            with suppress(TimeoutError):
                if induction.succeeds():
                    self._shows_something = induction.shows_something
                    return self._outcome()
            seconds -= solver.seconds_used

        branches = pair.before.branches or pair.after.branches
        only_path = None if branches else Comparison.of(pair, SymbolicEnvironment(pair.fuel))
        self._tested, finding = run_tests(pair, effort, only_path)
        self._shows_something = self._tested > 0
        if self._is_final(finding):
            assert finding
            return finding
        if not seconds:
            if not (self._tested and only_path and _is_plainly_right(only_path)):
                self._gap = "the solver was not asked"
            return self._outcome()

        solver = Solver(seconds)
        walked = paths(pair, effort.unroll, solver.is_possible)
        try:
            finding = self._search(solver, [(TRUE, only_path)] if only_path else walked)
        except TimeoutError:
            finding, self._gap = None, self._gap or "the solver ran out of time"
        return finding or self._outcome()

    def _search(self, solver: Solver, walked: Iterable[tuple[Term, Comparison]]) -> Proof | None:
        has_loop = False
        for count, (condition, path) in enumerate(walked):
            search = PathSearch(self._pair, solver, condition, path)
            self._shows_something = self._shows_something or search.shows_something()
            if not self._poison and self._is_final(finding := search.any_fault()):
                return finding
            if self._poison and self._is_final(finding := search.wrong_value()):
                return finding
            if not path.is_complete:
                has_loop, self._gap = True, f"a loop was only unrolled {self._effort.unroll} times"
            is_late = count >= _PATHS_IN_LOOPS or solver.seconds_used > self._effort.seconds / 10
            if has_loop and is_late:
                break
        return None

    def _is_final(self, finding: Proof | None) -> bool:
        """Whether a finding decides the verdict. If it does not, record it for `_outcome`."""
        if finding and finding.verdict is Verdict.MORE_POISON:
            self._poison = finding
        elif finding and finding.verdict is Verdict.UNDECIDED:
            self._gap = finding.reason
        elif finding:
            return finding.verdict is Verdict.WRONG_VALUE or not self._poison
        return False

    def _outcome(self) -> Proof:
        if self._poison:
            return self._poison
        name, is_empty = self._pair.name, not self._shows_something
        if self._gap:
            tested = f"testing on {self._tested} inputs found nothing"
            if not self._tested:
                tested = "no test input gave the function before a defined output"
            return Proof(name, Verdict.UNDECIDED, f"{self._gap}; {tested}", is_empty=is_empty)
        if is_empty:
            reason = "the proof is empty: no input gives the function before a defined output"
            return Proof(name, Verdict.PROVED, reason, is_empty=True)
        return Proof(name, Verdict.PROVED, "it holds for every input")


def _is_plainly_right(path: Comparison) -> bool:
    """Whether both functions compute the very same terms."""
    return path.is_complete and next(failures(path, path.is_fault)).value == 0
