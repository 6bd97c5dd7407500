"""Interleaving the checks of several small files, phase by phase.

A whole check runs more code than a processor's caches hold, so each phase would start cold on every
file. Running one phase on some twenty files in a row is markedly quicker.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

T = TypeVar("T")

Phases = Generator[None, None, T]
"""Work that yields between its phases, and returns its result."""


def in_turns(tasks: Iterable[Phases[T]]) -> list[T]:
    """Run the tasks round-robin, one phase at a time, and return their results in order."""
    waiting = dict(enumerate(tasks))
    results: dict[int, T] = {}
    while waiting:
        for position, task in list(waiting.items()):
            try:
                next(task)
            except StopIteration as end:
                results[position] = end.value
                del waiting[position]
    return [results[position] for position in sorted(results)]
