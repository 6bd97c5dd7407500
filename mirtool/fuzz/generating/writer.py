"""Writing the instructions of one function, and tracking which registers hold a value."""

from collections.abc import Sequence

from mirtool.fuzz.dice import Dice
from mirtool.fuzz.generating.instruction_set import InstructionSet
from mirtool.fuzz.generating.symbols import Symbols
from mirtool.fuzz.stages import Stage

_REGISTER_NAMES = ("value", "bb", "stack", "a-b", "_", "ir", "undef")
_NAMINGS = (*[("",)] * 32, *[_REGISTER_NAMES] * 7, ("", "x"))
"""The prefixes of a function's virtual registers. Few functions mix named and numbered ones: llc
renumbers those on every reading, and only a slow comparison shows that two prints are alike."""
_CHOICE_OF_REGISTERS = 16
"""Only this many registers of a class are used, so that instructions depend on each other."""

Values = dict[str, list[str]]
"""Virtual registers by their kind: what follows the colon, as in `gpr32` or `_(s32)`."""


class FunctionWriter:
    """Writes instructions. Ask it for the uses first, then for the defs, then call `emit`."""

    def __init__(
        self, dice: Dice, instruction_set: InstructionSet, stage: Stage, number: int
    ) -> None:
        self.dice = dice
        self.instruction_set = instruction_set
        self.idioms = instruction_set.idioms
        self.subtarget = instruction_set.subtarget
        self.stage = stage
        self.symbols = Symbols(dice, number, instruction_set.facts.stack_space)
        self.lines: list[str] = []
        """The instructions of the block in hand."""
        self.values: Values = {}
        """The virtual registers whose definitions dominate the end of `lines`."""
        self.live: list[str] = []
        """The physical registers that hold a value there, without `$`."""
        self.may_end_registers = True
        """Whether to write `killed` and `dead` now and then."""
        self._written: list[str] = []
        self._ended = 0
        """The register units that the instruction in hand leaves without a value."""
        self._count = 0
        self._words = dice.pick(_NAMINGS)

    def start_block(self, lines: list[str], values: Values, live: list[str]) -> None:
        self.lines, self.values, self.live = lines, values, live
        self.may_end_registers, self._written, self._ended = True, [], 0

    def emit(self, text: str) -> None:
        self.lines.append(text)
        if self._written or self._ended:
            registers, ended = self.subtarget.registers, self._ended
            live = dict.fromkeys((*self.live, *self._written))
            self.live = [name for name in live if not registers[name].units & ended]
            self._written, self._ended = [], 0

    def define(self, kind: str) -> str:
        """A new virtual register, as it stands before `=`."""
        name = f"%{self.dice.pick(self._words)}{self._count}"
        self._count += 1
        self.values[kind] = [*self.values.get(kind, ()), name]
        return f"{name}:{kind}"

    def use(self, kind: str) -> str:
        """A virtual register that holds a value; one is defined if there is none."""
        if kind not in self.values:
            self.lines.append(f"{self.define(kind)} = {'G_' * kind.endswith(')')}IMPLICIT_DEF")
        return self.dice.pick(self.values[kind])

    def physical(self, members: Sequence[str]) -> str:
        """One of a class's registers: if there are live ones, mostly one of those."""
        few = members[:_CHOICE_OF_REGISTERS]
        live = [name for name in self.live if name in few]
        return self.dice.pick(few if not live or self.dice.one_in(4) else live)

    def make_live(self, name: str) -> None:
        if name not in self.live and name not in self.subtarget.reserved:
            self.lines.append(f"${name} = IMPLICIT_DEF")
            self.live.append(name)

    def read(self, name: str) -> str:
        """A use of a physical register, with its flags."""
        if name not in self.live and name not in self.subtarget.reserved and self.dice.one_in(2):
            return f"undef ${name}"
        self.make_live(name)
        return f"{self._ending('killed ', name)}${name}"

    def write(self, name: str) -> str:
        """A definition of a physical register, with its flags."""
        self._written.append(name)
        return f"{self._ending('dead ', name)}${name}"

    def _ending(self, flag: str, name: str) -> str:
        if name in self.subtarget.reserved or not (self.may_end_registers and self.dice.one_in(4)):
            return ""
        self._ended |= self.subtarget.registers[name].units
        return flag
