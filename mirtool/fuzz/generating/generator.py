"""Functions that are valid by construction, for one target."""

from collections.abc import Iterable, Sequence

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating.body import write_body
from mirtool.fuzz.generating.instruction_set import instruction_set_of
from mirtool.fuzz.generating.writer import FunctionWriter
from mirtool.fuzz.stages import Stage
from mirtool.fuzz.text import GeneratedFunction, join, run_line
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
        self.instruction_set = instruction_set_of(subtarget, selection.dialect)
        self._size = size
        offered = [stage for stage in Stage if self._offers(stage)]
        asked = list(stages)
        for stage in asked:
            if stage not in offered:
                hint = did_you_mean(stage, offered) if stage not in list(Stage) else ""
                choice = hint or f"; choose from {', '.join(offered)}"
                raise MirtoolError(f"{subtarget.target.name} has no stage '{stage}' here{choice}")
        self.stages = [stage for stage in _MIXTURE if stage in (asked or offered)]

    def _offers(self, stage: Stage) -> bool:
        if stage.is_legal:
            return bool(self.instruction_set.idioms.bank)
        return bool(self.subtarget.banks) or not stage.is_generic

    def text(self, dice: Dice, functions: int = 1) -> str:
        """A file of new functions, with a RUN line."""
        return self.file([self.function(dice, number) for number in range(functions)])

    def function(self, dice: Dice, number: int = 0) -> GeneratedFunction:
        """A function whose name starts with `f` and the number."""
        writer = FunctionWriter(dice, self.instruction_set, dice.pick(self.stages), number)
        body = write_body(writer, self._size)
        name, *tables = writer.symbols.header()
        properties = (*_PROPERTIES.get(writer.stage, ()), "tracksRegLiveness")
        header = name, *(f"{each}: true" for each in properties), *tables
        lines = "---", *header, "body: |", *(f"  {line}" for line in body), "...\n"
        ir = "".join(f"  {line}\n" for line in writer.symbols.ir())
        return GeneratedFunction(number, ir, "\n".join(lines))

    def file(self, functions: Sequence[GeneratedFunction]) -> str:
        """The functions as a test, with a RUN line."""
        return run_line(self.llc_flags) + join(functions)
