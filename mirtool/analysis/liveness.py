"""Where the value of each register, virtual or physical, is still needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from mirtool.analysis.cfg import CFG
from mirtool.analysis.registers import parts_of, preserved_by
from mirtool.analysis.survey import Survey
from mirtool.model import BlockRef, Function, Instruction, Register
from mirtool.target import OpcodeFlag, Subtarget


class LiveRegisters:
    """The registers that are live at one point of a block, as it is walked backwards.

    With a subtarget, a physical register stands for its subregisters too, a call clobbers what its
    mask does not preserve, and the registers that are always reserved are left out.
    """

    def __init__(self, subtarget: Subtarget | None, names: Iterable[str] = ()) -> None:
        self._subtarget = subtarget
        self.live: set[str] = set()
        """The name of each, with its sigil, and of each subregister of a physical one."""
        self.add(names)

    def __contains__(self, name: str) -> bool:
        """Whether any part of a register is live."""
        return not self.live.isdisjoint(self._parts(name))

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            self.live.update(self._parts(name))

    def names(self) -> frozenset[str]:
        """The live registers, less those that are part of a larger live one."""
        if self._subtarget is None:
            return frozenset(self.live)
        physical = (name for name in self.live if name[0] == "$")
        inner = (part for name in physical for part in self._parts(name) if part != name)
        return frozenset(self.live.difference(inner))

    def step_back(self, bundle: Sequence[Instruction]) -> None:
        """Move above one instruction, or one bundle, which reads all before it writes any.

        A debug instruction reads nothing. A PHI reads its values in the blocks that they come from.
        """
        self.remove_written(bundle)
        for instruction in bundle:
            if not (instruction.is_debug or instruction.is_phi):
                registers = (each for each in instruction.operands if type(each) is Register)
                self.add(each.name for each in registers if each.reads)

    def remove_written(self, instructions: Iterable[Instruction]) -> None:
        """Remove the registers that the instructions write or clobber, in whole or in part."""
        target = self._subtarget.target if self._subtarget else None
        for operand in (each for instruction in instructions for each in instruction.operands):
            if type(operand) is Register:
                if operand.is_def:
                    self.live.discard(operand.name)
                    if target and operand.name[0] == "$" and operand.name[1:] in target.registers:
                        self.live -= {f"${each}" for each in target.aliases(operand.name[1:])}
            elif target and (kept := preserved_by(operand, target)) is not None:
                self.live = {name for name in self.live if name[0] == "%" or name[1:] in kept}

    def _parts(self, name: str) -> Iterable[str]:
        if name[0] == "%":
            return (name,)
        if self._subtarget is None:
            return (name,) if Register(name).is_physical else ()
        parts = parts_of(self._subtarget.target)[name] - self._subtarget.reserved
        return [f"${each}" for each in parts]


def bundles_backwards(instructions: Sequence[Instruction]) -> Iterator[Sequence[Instruction]]:
    """Each bundle, or instruction that stands alone, from the last to the first."""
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
        self.cfg = CFG(function, self._is_barrier)
        self._out: list[set[str]] = [set() for _ in self.cfg.blocks]
        self._in = [self._above(position, ()) for position in range(len(self._out))]
        self._propagate()

    def live_in(self, block: int) -> frozenset[str]:
        """The registers that are live on entry to a block. The results of its PHIs are not."""
        return self._registers(self._in[block]).names()

    def live_out(self, block: int) -> frozenset[str]:
        """The registers that are live at the end of a block, with those that PHIs take from it."""
        return self._registers(self._out[block]).names()

    def live_after(self, block: int) -> list[frozenset[str]]:
        """For each instruction of a block, the registers that are live just after it."""
        return [
            names
            for bundle, live in self._walk_back(block)
            for names in [live.names()] * len(bundle)
        ][::-1]

    def pressure(self, block: int | None = None) -> Counter[str]:
        """The most virtual registers of each class or bank that are live at once.

        It is that of one block, or by default of the whole function. A result that is never read
        counts where it is defined, since it needs a register too.
        """
        highest: Counter[str] = Counter()
        for position in range(len(self._out)) if block is None else (block,):
            highest |= self._count(self._in[position])
            for bundle, live in self._walk_back(position):
                written = (each.name for instruction in bundle for each in instruction.defs)
                highest |= self._count(live.live.union(written))
        return highest

    def _count(self, names: Iterable[str]) -> Counter[str]:
        return Counter(filter(None, map(self._classes.get, names)))

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {name: each.class_name or "_" for name, each in Survey(self._function).vregs.items()}

    def _is_barrier(self, opcode: str) -> bool:
        description = self._subtarget.opcodes.get(opcode) if self._subtarget else None
        return bool(description and description.flags & OpcodeFlag.BARRIER)

    def _registers(self, parts: Iterable[str]) -> LiveRegisters:
        registers = LiveRegisters(self._subtarget)
        registers.live.update(parts)
        return registers

    def _walk_back(self, block: int) -> Iterator[tuple[Sequence[Instruction], LiveRegisters]]:
        """Each bundle from the last, with what is live after it."""
        live = self._registers(self._out[block])
        for bundle in bundles_backwards(self.cfg.blocks[block].instructions):
            yield bundle, live
            live.step_back(bundle)

    def _above(self, block: int, below: Iterable[str]) -> set[str]:
        live = self._registers(below)
        for bundle in bundles_backwards(self.cfg.blocks[block].instructions):
            live.step_back(bundle)
        return live.live

    def _propagate(self) -> None:
        """Carry each register back from where it is needed, until a block writes it."""
        cfg = self.cfg
        wanted = [set[str]() for _ in cfg.blocks]
        for position, block in enumerate(cfg.blocks):
            for source in cfg.predecessors[position]:
                wanted[source] |= self._in[position]
            for phi in filter(lambda each: each.is_phi, block.instructions):
                for value, origin in phi_inputs(phi):
                    if value.reads and origin.number in cfg.position:
                        needed = LiveRegisters(self._subtarget, [value.name])
                        wanted[cfg.position[origin.number]] |= needed.live
        while any(wanted):
            for position in reversed(range(len(wanted))):
                new, wanted[position] = wanted[position] - self._out[position], set()
                if new:
                    self._out[position] |= new
                    passing = self._registers(new - self._in[position])
                    passing.remove_written(cfg.blocks[position].instructions)
                    self._in[position] |= passing.live
                    for source in cfg.predecessors[position]:
                        wanted[source] |= passing.live


def phi_inputs(phi: Instruction) -> Iterator[tuple[Register, BlockRef]]:
    """Each value of a well-formed PHI with the block that it comes from."""
    for value, block in zip(phi.operands[1::2], phi.operands[2::2], strict=False):
        if isinstance(value, Register) and isinstance(block, BlockRef):
            yield value, block
