"""The limits of a proof, and the solver under its time limit."""

import time
from dataclasses import dataclass
from importlib.util import find_spec

from mirtool.diagnostics import MirtoolError
from mirtool.interpreter.domain.evaluator import Sample
from mirtool.interpreter.domain.terms import Term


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
    """Raise an error that says how to install the solver, if it is missing."""
    if not has_solver():
        raise MirtoolError("proving needs a solver; install it with: pip install 'mirtool[prove]'")


class Solver:
    """The solver, which raises `TimeoutError` after `seconds` of processor time from now."""

    def __init__(self, seconds: float) -> None:
        self._start = time.thread_time()
        self._deadline = self._start + seconds

    @property
    def seconds_used(self) -> float:
        return min(time.thread_time(), self._deadline) - self._start

    def sample_where(self, condition: Term) -> Sample | None:
        from mirtool.semantics.proof.solver import solve

        return solve(condition, self._deadline)

    def is_possible(self, condition: Term) -> bool:
        return bool(condition.value) or self.sample_where(condition) is not None
