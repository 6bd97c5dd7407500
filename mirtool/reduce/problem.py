"""The state of a reduction, and the one place where a candidate is accepted."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, replace
from hashlib import blake2b
from time import monotonic
from typing import NamedTuple

from mirtool.diagnostics import Severity
from mirtool.model import Module
from mirtool.reduce.instructions import is_stub
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, parse
from mirtool.verifier import verify

Predicate = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Reduction:
    """The smallest interesting module so far."""

    module: Module
    text: str
    calls: int = 0
    """How often the predicate has been called."""
    step: str = ""
    """What the last successful step removed."""
    finished: bool = False
    """Whether nothing more can go, rather than a limit having been reached."""


class OutOfBudget(Exception):
    """The limit of calls or of time is reached."""


class _Size(NamedTuple):
    """Smaller is better, and only a smaller candidate is tried, so every reduction ends."""

    instructions: int
    """Without `IMPLICIT_DEF`s, so that one in place of a real instruction is progress."""
    lines: int
    characters: int
    text: str
    """Of two texts of one length, that with the lower numbers."""


def _size(module: Module, text: str) -> _Size:
    real = sum(not is_stub(each) for f in module.functions for each in f.instructions())
    return _Size(real, text.count("\n"), len(text), text)


class _Trial(NamedTuple):
    position: int
    module: Module
    text: str
    verdict: Future[bool]


@dataclass
class Problem:
    """Screens candidates, has the predicate judge several at once, and keeps the best."""

    best: Reduction
    is_interesting: Predicate
    options: TargetOptions
    pool: Executor
    jobs: int
    max_calls: float
    deadline: float
    on_better: Callable[[Reduction], None] | None

    def __post_init__(self) -> None:
        self.calls = self.best.calls
        self._size = _size(self.best.module, self.best.text)
        self._tolerated = self._errors(self.best.module)
        self._triple = select_target(self.best.module, self.options).triple
        self._verdicts: dict[bytes, Future[bool] | None] = {}
        """By a text's hash; None if it was not worth a call."""

    def take_first(self, candidates: Iterable[Module | None], step: str) -> int | None:
        """Accept the first interesting candidate, and give its position.

        The verdicts are read in order, so the result does not depend on the number of jobs.
        """
        running: deque[_Trial] = deque()
        try:
            for position, candidate in enumerate(candidates):
                if trial := self._start(position, candidate):
                    running.append(trial)
                while running and (len(running) >= self.jobs or running[0].verdict.done()):
                    if self._settle(trial := running.popleft(), step):
                        return trial.position
        except OutOfBudget:
            any(self._settle(trial, step) for trial in running)  # They have been paid for.
            raise
        return next((trial.position for trial in running if self._settle(trial, step)), None)

    def _start(self, position: int, candidate: Module | None) -> _Trial | None:
        if monotonic() > self.deadline:
            raise OutOfBudget
        if candidate is None:
            return None
        text = dumps(candidate, "canonical")
        key = blake2b(text.encode()).digest()
        if _size(candidate, text) >= self._size or self._verdicts.get(key, True) is None:
            return None
        module, mistakes = parse(text)
        if key not in self._verdicts:
            is_sound = not mistakes and self._is_sound(module)
            self._verdicts[key] = self._call(text) if is_sound else None
        verdict = self._verdicts[key]
        return _Trial(position, module, text, verdict) if verdict else None

    def _is_sound(self, module: Module) -> bool:
        """It still says what its target is, and has no new kind of error."""
        triple = select_target(module, self.options).triple
        return triple == self._triple and self._errors(module) <= self._tolerated

    def _errors(self, module: Module) -> set[str]:
        return {d.code for d in verify(module, self.options) if d.severity is Severity.ERROR}

    def _call(self, text: str) -> Future[bool]:
        if self.calls >= self.max_calls:
            raise OutOfBudget
        self.calls += 1
        return self.pool.submit(self.is_interesting, text)

    def _settle(self, trial: _Trial, step: str) -> bool:
        # A Ctrl-C that comes just as a wait begins does not end it, so each wait is short.
        while wait([trial.verdict], timeout=0.2).not_done:
            pass
        if not trial.verdict.result():
            return False
        self.best = Reduction(trial.module, trial.text, self.calls, step)
        self._size = _size(trial.module, trial.text)
        if self.on_better:
            self.on_better(self.best)
        return True

    def result(self, finished: bool) -> Reduction:
        return replace(self.best, calls=self.calls, finished=finished)
