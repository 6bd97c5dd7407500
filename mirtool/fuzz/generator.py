"""Functions that are valid by construction, for one target."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.fuzz.body import write_body
from mirtool.fuzz.dice import Dice
from mirtool.fuzz.draft import Draft
from mirtool.fuzz.repertoire import repertoire_of
from mirtool.fuzz.stages import Stage
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target

DEFAULT_SIZE = 24

_PROPERTIES = {
    Stage.LEGALIZED: ("legalized",),
    Stage.REGBANK_SELECTED: ("legalized", "regBankSelected"),
    Stage.FAILED_ISEL: ("failedISel",),
}
_MIXTURE = (
    *(Stage.GENERIC, Stage.SELECTED, Stage.ALLOCATED) * 3,
    *(Stage.LEGALIZED, Stage.REGBANK_SELECTED, Stage.FAILED_ISEL),
)
"""The stages with many opcodes come up more often."""


class Piece(NamedTuple):
    """One function as text. The IR of pieces with different numbers can be joined."""

    ir: str
    """Indented, as it stands in a file."""
    document: str


def run_line(flags: Iterable[str]) -> str:
    return f"# RUN: llc {shlex.join(flags)} -run-pass=none %s -o -\n"


def join(pieces: Sequence[Piece]) -> str:
    """The pieces as one file."""
    ir = "".join(piece.ir for piece in pieces)
    return f"--- |\n{ir}...\n{''.join(piece.document for piece in pieces)}"


class Generator:
    """Makes functions at some of the `stages`, by default at all that the target has.

    `size` bounds the instructions that are drawn for a function; those that define their operands
    come on top. Raises `MirtoolError` if there is no such target, or it has no such stage.
    """

    def __init__(
        self, options: TargetOptions, stages: Iterable[str] = (), size: int = DEFAULT_SIZE
    ) -> None:
        selection = select_target(Module.model_construct(), options)
        subtarget = selection.subtarget()
        if subtarget is None:
            raise MirtoolError("no target is named; give --mtriple or --march")
        self.llc_flags = selection.llc_flags
        self.subtarget = subtarget
        self._repertoire = repertoire_of(subtarget)
        self._size = size
        offered = [stage for stage in Stage if self._offers(stage)]
        asked = list(stages)
        for stage in asked:
            if stage not in offered:
                hint = did_you_mean(stage, offered) if stage not in list(Stage) else ""
                choice = hint or f"; choose from {', '.join(offered)}"
                raise MirtoolError(f"{subtarget.target.name} has no stage '{stage}' here{choice}")
        self._stages = [stage for stage in _MIXTURE if stage in (asked or offered)]

    def _offers(self, stage: Stage) -> bool:
        if stage in (Stage.LEGALIZED, Stage.REGBANK_SELECTED):
            return self._repertoire.habits.bank is not None
        return bool(self.subtarget.banks) or not stage.is_generic

    def text(self, dice: Dice, functions: int = 1) -> str:
        """A file of new functions, with a RUN line."""
        return self.file([self.piece(dice, number) for number in range(functions)])

    def piece(self, dice: Dice, number: int = 0) -> Piece:
        """A function whose name starts with `f` and the number."""
        draft = Draft(dice, self._repertoire, dice.pick(self._stages), number)
        body = write_body(draft, self._size)
        name, *tables = draft.surroundings.header()
        properties = (*_PROPERTIES.get(draft.stage, ()), "tracksRegLiveness")
        header = name, *(f"{each}: true" for each in properties), *tables
        lines = "---", *header, "body: |", *(f"  {line}" for line in body), "...\n"
        return Piece("".join(f"  {line}\n" for line in draft.surroundings.ir()), "\n".join(lines))

    def file(self, pieces: Sequence[Piece]) -> str:
        """The pieces as a test, with a RUN line."""
        return run_line(self.llc_flags) + join(pieces)
