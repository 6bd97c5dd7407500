"""The cases of a campaign. Each depends only on the settings and its number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.edit import extract
from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating.computations import Computations
from mirtool.fuzz.generating.generator import DEFAULT_SIZE, Generator
from mirtool.fuzz.mutating.mutator import mutate, mutate_computation
from mirtool.fuzz.text import GeneratedFunction, join, run_line
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, format_function, load, loads

_LEADING_COMMENTS = re.compile(r"(?:#.*\n)+")


@dataclass(frozen=True, eq=False)
class Case:
    """One function to try."""

    text: str
    """A whole file. It starts with a RUN line that names the target."""
    number: int = 0
    origin: str = ""
    """How it was made, such as `generated, then drop-operand`."""
    function: GeneratedFunction | None = None
    """The same function, if it can share a file with others."""
    is_observed: bool = True
    """Whether it has results, so that the oracle `meaning` has something to compare."""

    @property
    def _comments(self) -> str:
        found = _LEADING_COMMENTS.match(self.text)
        return found[0] if found else ""

    def with_documents(self, text: str) -> Self:
        """The case with another text under its RUN line."""
        return replace(self, text=self._comments + text)

    def with_function(self, function: GeneratedFunction) -> Self:
        """The case with another function under its RUN line."""
        return replace(self, text=self._comments + join([function]), function=function)


def file_of(cases: Sequence[Case]) -> str:
    """One file that holds the cases."""
    if len(cases) == 1:
        return cases[0].text
    return join([case.function for case in cases if case.function])


@dataclass(frozen=True)
class GeneratedCases:
    """Generated functions. Of each hundred, `computations` have results that can be compared.

    Of each hundred of the others, `mutants` get one edit.
    """

    options: TargetOptions
    seed: int = 0
    stages: tuple[str, ...] = ()
    mutants: int = 0
    computations: int = 0
    size: int = DEFAULT_SIZE

    batch_size = 100

    @cached_property
    def generator(self) -> Generator:
        return Generator(self.options, self.stages, self.size)

    @cached_property
    def _computations(self) -> Computations:
        return Computations(self.generator.instruction_set)

    def case(self, number: int) -> Case:
        dice, generator = Dice.seeded(f"{self.seed}:{number}"), self.generator
        if number % 100 < self.computations:
            function = self._computations.function(dice, number)
            return Case(generator.file([function]), number, "generated computation", function)
        function, origin = generator.function(dice, number), "generated"
        if dice.below(100) < self.mutants:
            mutant = loads(function.document).functions[0]
            edit = mutate(mutant, generator.subtarget, dice, breaking=not dice.one_in(4))
            function = function._replace(document=format_function(mutant))
            origin += f", then {edit}" if edit else ""
        return Case(generator.file([function]), number, origin, function, is_observed=False)


@dataclass(frozen=True)
class CorpusCases:
    """Functions of some files, each alone with the IR that it needs, and with one edit.

    In `computations` of each hundred, the edit changes what a generic function computes.
    """

    options: TargetOptions
    seed: int
    files: Sequence[str]
    computations: int = 0

    batch_size = 20
    """It is smaller, since each case has IR of its own and so takes a call of llc."""

    def case(self, number: int) -> Case:
        """Raises `MirtoolError` if the file that it falls on cannot serve."""
        dice = Dice.seeded(f"{self.seed}:{number}")
        path = dice.pick(self.files)
        count = len(_load(path).functions)
        if not count:
            raise MirtoolError(f"{path}: it has no machine function")
        module = loads(_function_alone(path, dice.below(count), self.options))
        function = module.functions[0]
        subtarget = select_target(module, without_target(self.options)).subtarget(function)
        assert subtarget is not None
        if dice.below(100) < self.computations:
            edit = mutate_computation(function, subtarget, dice)
        else:
            edit = mutate(function, subtarget, dice, breaking=not dice.one_in(4))
        origin = f"{function.name} of {path}" + (f", then {edit}" if edit else "")
        return Case(dumps(module, "canonical"), number, origin)


def without_target(options: TargetOptions) -> TargetOptions:
    """The options for a case, whose RUN line says the rest."""
    return replace(options, mtriple=None, march=None, mcpu=None, mattr=None)


_load = lru_cache(maxsize=64)(load)


@lru_cache(maxsize=4096)
def _function_alone(path: str, index: int, options: TargetOptions) -> str:
    whole = _load(path)
    selection = select_target(whole, options)
    if selection.target is None:
        raise MirtoolError(f"{path}: its target is not known; give --mtriple")
    function = whole.functions[index].model_copy(deep=True)
    module = Module.model_construct(ir=whole.ir, functions=[function])
    extract(module, [function.name])
    # The file's own RUN lines, wherever they stand, come after this one and so do not count.
    return run_line(selection.llc_flags) + dumps(module, "canonical")
