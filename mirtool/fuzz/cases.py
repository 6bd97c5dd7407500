"""The cases of a campaign. Each depends only on the settings and its number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from mirtool.diagnostics import MirtoolError
from mirtool.edit import extract
from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generator import Generator, Piece, run_line
from mirtool.fuzz.mutator import mutate
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target
from mirtool.syntax import dumps, format_function, load, loads


class Case(NamedTuple):
    """One function to try."""

    number: int
    text: str
    """A whole file, with a RUN line that names the target."""
    origin: str
    """How it was made, such as `generated, then drop-operand`."""
    piece: Piece | None = None
    """The same function, if it can share a file with others."""


@dataclass(frozen=True)
class GeneratedCases:
    """Generated functions, of which `mutants` in a hundred get one edit."""

    options: TargetOptions
    seed: int = 0
    stages: tuple[str, ...] = ()
    mutants: int = 0

    @cached_property
    def generator(self) -> Generator:
        return Generator(self.options, self.stages)

    def case(self, number: int) -> Case:
        dice, generator = Dice.seeded(f"{self.seed}:{number}"), self.generator
        piece, origin = generator.piece(dice, number), "generated"
        if dice.below(100) < self.mutants:
            function = loads(piece.document).functions[0]
            edit = mutate(function, generator.subtarget, dice, breaking=not dice.one_in(4))
            piece = piece._replace(document=format_function(function))
            origin += f", then {edit}" if edit else ""
        return Case(number, generator.file([piece]), origin, piece)


@dataclass(frozen=True)
class CorpusCases:
    """Functions of some files, each alone with the IR that it needs, and with one edit."""

    options: TargetOptions
    seed: int
    files: Sequence[str]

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
        edit = mutate(function, subtarget, dice, breaking=not dice.one_in(4))
        origin = f"{function.name} of {path}" + (f", then {edit}" if edit else "")
        return Case(number, dumps(module, "canonical"), origin)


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
