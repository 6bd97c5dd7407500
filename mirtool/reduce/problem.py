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
from mirtool.reduce.instructions import is_stub, undefined_registers
from mirtool.reduce.values import STAND_INS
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
    """The kind of part that was removed last, such as `blocks`."""
    finished: bool = False
    """True if nothing more can be removed, and False if a limit stopped the reduction."""


class OutOfBudget(Exception):
    """The limit of calls or of time is reached."""


class _Size(NamedTuple):
    """How large a candidate is. Only a smaller one is tried, so every reduction ends."""

    operations: int
    """This leaves out the casts and constants that can replace a generic operation."""
    instructions: int
    """This leaves out `IMPLICIT_DEF`, so that replacing an instruction by one is progress."""
    lines: int
    characters: int
    text: str
    """Of two texts of one length, the one with the lower register and block numbers wins."""


def _size(module: Module, text: str) -> _Size:
    real = [each.opcode for f in module.functions for each in f.instructions() if not is_stub(each)]
    operations = sum(opcode not in STAND_INS for opcode in real)
    return _Size(operations, len(real), text.count("\n"), len(text), text)


class _Call(NamedTuple):
    position: int
    module: Module
    text: str
    verdict: Future[bool]


@dataclass
class Problem:
    """It filters out unsound candidates, runs the predicate on the rest, and keeps the best."""

    best: Reduction
    is_interesting: Predicate
    options: TargetOptions
    pool: Executor
    jobs: int
    max_calls: float
    deadline: float
    on_better: Callable[[Reduction], None] | None
    keeps_defined: bool
    """Whether to refuse a candidate in which a register has become undefined."""

    def __post_init__(self) -> None:
        self.calls = self.best.calls
        self._size = _size(self.best.module, self.best.text)
        self._tolerated = self._errors(self.best.module)
        self._triple = select_target(self.best.module, self.options).triple
        self._verdicts: dict[bytes, Future[bool] | None] = {}
        """The predicate's answer by the hash of a text, or None if the text was unsound."""

    def take_first(self, candidates: Iterable[Module | None], step: str) -> int | None:
        """Accept the first interesting candidate, and give its position.

        The verdicts are read in order, so the result does not depend on the number of jobs.
        """
        running: deque[_Call] = deque()
        try:
            for position, candidate in enumerate(candidates):
                if call := self._start(position, candidate):
                    running.append(call)
                while running and (len(running) >= self.jobs or running[0].verdict.done()):
                    if self._settle(call := running.popleft(), step):
                        return call.position
        except OutOfBudget:
            any(self._settle(call, step) for call in running)  # These calls were in the budget.
            raise
        return next((call.position for call in running if self._settle(call, step)), None)

    def _start(self, position: int, candidate: Module | None) -> _Call | None:
        """Have the predicate judge a candidate, provided that it is smaller and sound."""
        if monotonic() > self.deadline:
            raise OutOfBudget
        if candidate is None or (self.keeps_defined and self._undefines(candidate)):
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
        return _Call(position, module, text, verdict) if verdict else None

    def _undefines(self, module: Module) -> bool:
        return not undefined_registers(module) <= undefined_registers(self.best.module)

    def _is_sound(self, module: Module) -> bool:
        """Whether the module still says what its target is, and has no new kind of error."""
        triple = select_target(module, self.options).triple
        return triple == self._triple and self._errors(module) <= self._tolerated

    def _errors(self, module: Module) -> set[str]:
        return {d.code for d in verify(module, self.options) if d.severity is Severity.ERROR}

    def _call(self, text: str) -> Future[bool]:
        if self.calls >= self.max_calls:
            raise OutOfBudget
        self.calls += 1
        return self.pool.submit(self.is_interesting, text)

    def _settle(self, call: _Call, step: str) -> bool:
        """Wait for a verdict, and make the candidate the best one if it is interesting."""
        # Python can miss a Ctrl-C that comes just as a wait begins, so each wait is short.
        while wait([call.verdict], timeout=0.2).not_done:
            pass
        if not call.verdict.result():
            return False
        self.best = Reduction(call.module, call.text, self.calls, step)
        self._size = _size(call.module, call.text)
        if self.on_better:
            self.on_better(self.best)
        return True

    def result(self, finished: bool) -> Reduction:
        return replace(self.best, calls=self.calls, finished=finished)
