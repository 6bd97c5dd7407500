"""A delta pass, as in llvm-reduce, counts the parts of one kind and removes any run of them."""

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
"""A function that removes one part from the module in which the part was found."""


@dataclass
class Candidate:
    """A copy of the best module so far, from which a pass removes parts."""

    module: Module
    options: TargetOptions

    @cached_property
    def _selection(self) -> Selection:
        return select_target(self.module, self.options)

    def subtarget(self, function: Function) -> Subtarget | None:
        return self._selection.subtarget(function)


@dataclass(frozen=True, slots=True)
class DeltaPass:
    """One kind of reduction. It knows a part by its position, which is the same in every copy."""

    name: str
    count: Callable[[Candidate], int]
    remove: Callable[[Candidate, slice], None]


def cuts(name: str, find: Callable[[Candidate], Iterable[Cut]]) -> DeltaPass:
    """A pass that makes its cuts one by one. The last goes first, so a cut may use an index."""

    def remove(candidate: Candidate, chunk: slice) -> None:
        for cut in reversed(list(find(candidate))[chunk]):
            cut()

    return DeltaPass(name, lambda candidate: len(list(find(candidate))), remove)


def function_cuts(
    name: str, find: Callable[[Function, Subtarget | None], Iterable[Cut]]
) -> DeltaPass:
    """A pass like `cuts`, which looks for its parts in each function."""

    def find_in_all(candidate: Candidate) -> Iterator[Cut]:
        for function in candidate.module.functions:
            yield from find(function, candidate.subtarget(function))

    return cuts(name, find_in_all)


def in_bulk(
    name: str,
    find: Callable[[Function], Iterable[T]],
    remove: Callable[[Function, Subtarget | None, list[T]], None],
) -> DeltaPass:
    """A pass that removes a function's parts together, and then repairs the function once."""

    def parts(candidate: Candidate) -> list[tuple[int, T]]:
        functions = enumerate(candidate.module.functions)
        return [(index, part) for index, function in functions for part in find(function)]

    def remove_chunk(candidate: Candidate, chunk: slice) -> None:
        for index, group in groupby(parts(candidate)[chunk], lambda pair: pair[0]):
            function = candidate.module.functions[index]
            remove(function, candidate.subtarget(function), [part for _, part in group])

    return DeltaPass(name, lambda candidate: len(parts(candidate)), remove_chunk)


def whole(name: str, edit: Callable[[Module], object]) -> DeltaPass:
    """A pass that is one edit of the module."""
    return cuts(name, lambda candidate: [lambda: edit(candidate.module)])
