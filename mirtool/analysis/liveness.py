"""Where the value of each register, virtual or physical, is still needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property

from mirtool.analysis.cfg import CFG
from mirtool.analysis.def_use import phi_inputs
from mirtool.analysis.registers import parts_of, preserved_by
from mirtool.analysis.survey import Survey
from mirtool.model import NO_REGISTER, Function, Instruction, Operand, Register
from mirtool.target import OpcodeFlag, Subtarget
from mirtool.target.rows import set_bits


class _Numbering:
    """A bit for each register, so that a set of registers is an integer.

    The target's registers have their own numbers. Any other gets the next bit when it is first met.
    """

    def __init__(self, subtarget: Subtarget | None) -> None:
        self._subtarget = subtarget
        self._registers = subtarget.registers if subtarget else {}
        self._first_free = len(self._registers) + 1
        self._numbers: dict[str, int] = {}
        self._physical: dict[str, tuple[int, int]] = {NO_REGISTER: (0, 0)}
        self._preserved: dict[frozenset[str], int] = {}
        self.names: dict[int, str] = {}
        """The register of each bit that has been handed out so far."""

    def bits(self, name: str) -> tuple[int, int]:
        """The bits that a use of the register makes live, and the bits that a def clears."""
        if name not in self._physical:
            if not (self._subtarget and name[0] == "$" and name[1:] in self._registers):
                number = self._numbers.setdefault(name, self._first_free + len(self._numbers))
                self.names[number] = name
                return 1 << number, 1 << number
            target = self._subtarget.target
            read = parts_of(target)[name] - self._subtarget.reserved
            written = target.aliases(name[1:]) | {name[1:]}
            self._physical[name] = self._bits_of(read), self._bits_of(written)
        return self._physical[name]

    def kept_by(self, operand: Operand) -> int:
        """The bits that stay live across a non-register operand. Only a mask clears any."""
        preserved = preserved_by(operand, self._subtarget.target) if self._subtarget else None
        if preserved is None:
            return -1
        if preserved not in self._preserved:
            self._preserved[preserved] = self._bits_of(preserved) | -1 << self._first_free
        return self._preserved[preserved]

    def _bits_of(self, names: Iterable[str]) -> int:
        known = {
            self._registers[name].number: f"${name}" for name in names if name in self._registers
        }
        self.names |= known
        return sum(1 << number for number in known)


class LiveRegisters:
    """The registers that are live at one point of a block, as it is walked backwards.

    With a subtarget, a physical register stands for its subregisters too, a call clobbers what its
    mask does not preserve, and the registers that are always reserved are left out.
    """

    def __init__(self, subtarget: Subtarget | None, names: Iterable[str] = ()) -> None:
        self._numbering = _Numbering(subtarget)
        self.bits = 0
        self.add(names)

    def __contains__(self, name: str) -> bool:
        """Whether any part of a register is live."""
        return bool(self.bits & self._numbering.bits(name)[0])

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            self.bits |= self._numbering.bits(name)[0]

    def names(self) -> frozenset[str]:
        """The live registers, except subregisters of another live register."""
        numbering = self._numbering
        live = {number: numbering.names[number] for number in set_bits(self.bits)}
        inner = 0
        for number, name in live.items():
            if name[0] == "$":
                inner |= numbering.bits(name)[0] & ~(1 << number)
        return frozenset(name for number, name in live.items() if not inner >> number & 1)

    def step_back(self, bundle: Sequence[Instruction]) -> None:
        """Step back over one instruction, or one bundle, whose uses all precede its defs.

        A debug instruction reads nothing. A PHI reads its values in the incoming blocks.
        """
        self.remove_written(bundle)
        for instruction in bundle:
            if not (instruction.is_debug or instruction.is_phi):
                registers = (each for each in instruction.operands if type(each) is Register)
                self.add(each.name for each in registers if each.reads)

    def remove_written(self, instructions: Iterable[Instruction]) -> None:
        """Remove the registers that the instructions write or clobber, in whole or in part."""
        for instruction in instructions:
            for operand in instruction.operands:
                if type(operand) is not Register:
                    self.bits &= self._numbering.kept_by(operand)
                elif operand.is_def:
                    self.bits &= ~self._numbering.bits(operand.name)[1]


def bundles_backwards(instructions: Sequence[Instruction]) -> Iterator[Sequence[Instruction]]:
    """Each bundle or unbundled instruction, from the last to the first."""
    end = len(instructions)
    for start in range(end - 1, -1, -1):
        if start == 0 or not instructions[start].in_bundle:
            yield instructions[start:end]
            end = start


class Liveness:
    """The registers that are live in a function, worked out from its reads and writes alone.

    It does not trust `killed` and `dead` flags or live-in lists. A virtual register is live as a
    whole if any lane is. Blocks are known by their position. Without a subtarget, no two physical
    registers overlap and no opcode is a barrier.
    """

    def __init__(self, function: Function, subtarget: Subtarget | None = None) -> None:
        self._function, self._subtarget = function, subtarget
        self._nothing = LiveRegisters(subtarget)
        self.cfg = CFG(function, self._is_barrier)
        self._in = [0] * len(self.cfg.blocks)
        self._out = self._read_by_phis()
        self._solve()

    def live_in(self, block: int) -> frozenset[str]:
        """The registers that are live on entry to a block. The results of its PHIs are not."""
        return self._registers(self._in[block]).names()

    def live_out(self, block: int) -> frozenset[str]:
        """The registers that are live out of a block, including the values that PHIs read there."""
        return self._registers(self._out[block]).names()

    def live_after(self, block: int) -> list[frozenset[str]]:
        """For each instruction of a block, the registers that are live just after it."""
        backwards = []
        for bundle, live in self._walk_back(block):
            backwards += [live.names()] * len(bundle)
        return backwards[::-1]

    def pressure(self, block: int | None = None) -> Counter[str]:
        """The most virtual registers of each class or bank that are live at once.

        The maximum is over one block, or by default the whole function. A dead def counts where it
        is defined, since it needs a register too.
        """
        highest: Counter[str] = Counter()
        for position in range(len(self._out)) if block is None else (block,):
            points = [self._in[position]]
            for bundle, live in self._walk_back(position):
                live.add(each.name for instruction in bundle for each in instruction.defs)
                points.append(live.bits)
            for name, members in self._classes.items():
                highest[name] = max(
                    highest[name], *((bits & members.bits).bit_count() for bits in points)
                )
        return +highest

    @cached_property
    def _classes(self) -> dict[str, LiveRegisters]:
        """The virtual registers of each class or bank."""
        classes: dict[str, LiveRegisters] = {}
        for name, vreg in Survey(self._function).vregs.items():
            classes.setdefault(vreg.class_name or "_", self._registers(0)).add([name])
        return classes

    def _is_barrier(self, opcode: str) -> bool:
        description = self._subtarget.opcodes.get(opcode) if self._subtarget else None
        return bool(description and description.flags & OpcodeFlag.BARRIER)

    def _registers(self, bits: int) -> LiveRegisters:
        registers = copy(self._nothing)  # All of the copies share one numbering.
        registers.bits = bits
        return registers

    def _walk_back(self, block: int) -> Iterator[tuple[Sequence[Instruction], LiveRegisters]]:
        """Each bundle from the last, with what is live after it."""
        live = self._registers(self._out[block])
        for bundle in bundles_backwards(self.cfg.blocks[block].instructions):
            yield bundle, self._registers(live.bits)
            live.step_back(bundle)

    def _read_by_phis(self) -> list[int]:
        """For each block, the values that PHIs take from it."""
        taken = [self._registers(0) for _ in self.cfg.blocks]
        for phi in filter(lambda each: each.is_phi, self._function.instructions()):
            for value, source in phi_inputs(phi):
                if value.reads and source.number in self.cfg.position:
                    taken[self.cfg.position[source.number]].add([value.name])
        return [each.bits for each in taken]

    def _solve(self) -> None:
        """Solve the backward dataflow problem with a work list."""
        cfg, kept = self.cfg, []
        for position, block in enumerate(cfg.blocks):
            read, passing = self._registers(0), self._registers(-1)
            for bundle in bundles_backwards(block.instructions):
                read.step_back(bundle)
            passing.remove_written(block.instructions)
            self._in[position] = read.bits
            kept.append(passing.bits)
        work = dict.fromkeys(range(len(kept)))
        while work:
            position, _ = work.popitem()
            self._in[position] |= self._out[position] & kept[position]
            for source in cfg.predecessors[position]:
                if self._in[position] & ~self._out[source]:
                    self._out[source] |= self._in[position]
                    work[source] = None
