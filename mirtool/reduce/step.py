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
class Draft:
    """A module that may be edited, with its target."""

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
    count: Callable[[Draft], int]
    remove: Callable[[Draft, slice], None]


def cuts(name: str, find: Callable[[Draft], Iterable[Cut]]) -> Step:
    """A step whose parts go one by one, the last first, so that a cut may use an index."""

    def remove(draft: Draft, chunk: slice) -> None:
        for cut in reversed(list(find(draft))[chunk]):
            cut()

    return Step(name, lambda draft: len(list(find(draft))), remove)


def function_cuts(name: str, find: Callable[[Function, Subtarget | None], Iterable[Cut]]) -> Step:
    """`cuts`, for parts of functions."""

    def find_in_all(draft: Draft) -> Iterator[Cut]:
        for function in draft.module.functions:
            yield from find(function, draft.subtarget(function))

    return cuts(name, find_in_all)


def in_bulk(
    name: str,
    find: Callable[[Function], Iterable[T]],
    remove: Callable[[Function, Subtarget | None, list[T]], None],
) -> Step:
    """A step that removes a function's parts together, and then repairs the function once."""

    def parts(draft: Draft) -> list[tuple[int, T]]:
        functions = enumerate(draft.module.functions)
        return [(index, part) for index, function in functions for part in find(function)]

    def remove_chunk(draft: Draft, chunk: slice) -> None:
        for index, group in groupby(parts(draft)[chunk], lambda pair: pair[0]):
            function = draft.module.functions[index]
            remove(function, draft.subtarget(function), [part for _, part in group])

    return Step(name, lambda draft: len(parts(draft)), remove_chunk)


def whole(name: str, edit: Callable[[Module], object]) -> Step:
    """A step that is one edit of the module."""
    return cuts(name, lambda draft: [lambda: edit(draft.module)])
