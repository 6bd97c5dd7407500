"""What a step of the reduction is: a kind of part, and the way to remove any number of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TypeVar

from mirtool.model import Function, Module
from mirtool.selection import Selection, TargetOptions, select_target
from mirtool.target import Subtarget

T = TypeVar("T")

Cut = Callable[[], object]
"""Removes one part from the module in which it was found."""


@dataclass
class Candidate:
    """A copy of the best module so far, from which a step removes parts."""

    module: Module
    options: TargetOptions

    @cached_property
    def _selection(self) -> Selection:
        return select_target(self.module, self.options)

    def subtarget(self, function: Function) -> Subtarget | None:
        return self._selection.subtarget(function)


@dataclass(frozen=True, slots=True)
class Step:
    """Parts are known by their position, which is the same in every copy of a module."""

    name: str
    count: Callable[[Candidate], int]
    remove: Callable[[Candidate, slice], None]


def cuts(name: str, find: Callable[[Candidate], Iterable[Cut]]) -> Step:
    """A step whose parts go one by one, the last first, so that a cut may use an index."""

    def remove(candidate: Candidate, chunk: slice) -> None:
        for cut in reversed(list(find(candidate))[chunk]):
            cut()

    return Step(name, lambda candidate: len(list(find(candidate))), remove)


def function_cuts(name: str, find: Callable[[Function, Subtarget | None], Iterable[Cut]]) -> Step:
    """`cuts`, for parts of functions."""

    def find_in_all(candidate: Candidate) -> Iterator[Cut]:
        for function in candidate.module.functions:
            yield from find(function, candidate.subtarget(function))

    return cuts(name, find_in_all)


def in_bulk(
    name: str,
    find: Callable[[Function], Iterable[T]],
    remove: Callable[[Function, Subtarget | None, list[T]], None],
) -> Step:
    """A step that removes a function's parts together, and then repairs the function once."""

    def parts(candidate: Candidate) -> list[tuple[int, T]]:
        functions = enumerate(candidate.module.functions)
        return [(index, part) for index, function in functions for part in find(function)]

    def remove_chunk(candidate: Candidate, chunk: slice) -> None:
        for index, group in groupby(parts(candidate)[chunk], lambda pair: pair[0]):
            function = candidate.module.functions[index]
            remove(function, candidate.subtarget(function), [part for _, part in group])

    return Step(name, lambda candidate: len(parts(candidate)), remove_chunk)


def whole(name: str, edit: Callable[[Module], object]) -> Step:
    """A step that is one edit of the module."""
    return cuts(name, lambda candidate: [lambda: edit(candidate.module)])
