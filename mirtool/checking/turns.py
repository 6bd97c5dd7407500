"""Taking several small files through each phase of a check together.

One file's way from RUN lines to verdict is more code than a processor's caches hold, so each phase
would start cold on every file. Doing a phase for a score of files in a row is markedly quicker.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

T = TypeVar("T")

Phases = Generator[None, None, T]
"""Work that yields between its phases, and returns its result."""


def in_turns(tasks: Iterable[Phases[T]]) -> list[T]:
    """The results of the tasks, each of which does one phase before any does the next."""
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
