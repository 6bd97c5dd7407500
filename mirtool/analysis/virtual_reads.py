"""Which reads of virtual registers find a value, going by `killed` and `dead` flags.

This is the question that llc's verifier asks. llc keeps a set of registers for each block, which
takes quadratic time and memory. Here a value that is never killed needs one look at the dominator
tree, and only the others are traced back.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from mirtool.analysis.cfg import CFG
from mirtool.analysis.survey import VReg
from mirtool.model import Block, Instruction, Register


class Read(NamedTuple):
    """An operand that reads a register."""

    position: int
    """The position of the operand's block in the function."""
    instruction: Instruction
    operand: Register


class VirtualReads:
    """Each block's defs and kills of virtual registers, and its upward-exposed uses."""

    def __init__(self, blocks: Iterable[Block], vregs: Mapping[str, VReg]) -> None:
        self._vregs = vregs
        self.live_out: list[set[str]] = []
        """For each block, the registers that it defines and does not kill afterwards."""
        self.killed: list[dict[str, Instruction]] = []
        """For each block, the registers that it kills, each with its last kill."""
        self.incoming: list[Read] = []
        """The first read, in each block, of each register that must come from a predecessor."""
        self.after_kill: list[tuple[Read, Instruction]] = []
        """Each read of a register that its own block has killed, with the kill."""
        self.never_defined: dict[str, Read] = {}
        for position, block in enumerate(blocks):
            self._follow(position, block.instructions)

    def _follow(self, position: int, instructions: list[Instruction]) -> None:
        """Walk one block. A bundle's uses come first, then its kills, and then its defs."""
        live: set[str] = set()
        killed: dict[str, Instruction] = {}
        asked: set[str] = set()
        ended: list[str] = []
        defined: list[str] = []
        kills: dict[str, Instruction] = {}
        for instruction in instructions:
            if not instruction.in_bundle:
                if ended:
                    live.difference_update(ended)
                    killed.update(kills)
                    ended, kills = [], {}
                if defined:
                    live.update(defined)
                    defined = []
            if instruction.opcode[:4] == "DBG_":
                continue
            for operand in instruction.operands:
                if type(operand) is not Register or (name := operand.name)[0] != "%":
                    continue
                if operand.is_def:
                    (ended if operand.dead else defined).append(name)
                    if operand.subreg is None:
                        continue
                if operand.undef or operand.internal:
                    continue
                if operand.killed:
                    ended.append(name)
                    kills[name] = instruction
                if name not in live and (name in killed or name not in asked):
                    self._read(Read(position, instruction, operand), killed, asked)
        live.difference_update(ended)
        live.update(defined)
        killed.update(kills)
        self.live_out.append(live)
        self.killed.append(killed)

    def _read(self, read: Read, killed: dict[str, Instruction], asked: set[str]) -> None:
        name = read.operand.name
        if self._vregs[name].definition is None:
            self.never_defined.setdefault(name, read)
        elif name in killed:
            self.after_kill.append((read, killed[name]))
        elif name not in asked and not read.instruction.is_phi:
            asked.add(name)
            self.incoming.append(read)

    @cached_property
    def def_block(self) -> dict[str, int]:
        """For each register, the first block that defines it and leaves it live."""
        backwards = reversed(list(enumerate(self.live_out)))
        return {name: position for position, live in backwards for name in live}

    @cached_property
    def ever_killed(self) -> set[str]:
        return set().union(*self.killed)

    def passed_blocks(
        self, cfg: CFG, name: str, starts: Iterable[int], seen: set[int]
    ) -> Iterator[int]:
        """The blocks that a value must be live through to leave `starts`, except those `seen`."""
        stack = list(starts)
        while stack:
            position = stack.pop()
            if position not in seen and name not in self.live_out[position]:
                seen.add(position)
                yield position
                stack += cfg.predecessors[position]

    def may_be_live_out(self, cfg: CFG, name: str, position: int) -> bool:
        """Whether a register is live out of a block along some path that takes no back edge."""
        order = cfg.order
        stack, seen = [position], {position}
        while stack:
            block = stack.pop()
            if name in self.live_out[block]:
                return True
            if name not in self.killed[block]:
                earlier = {
                    each
                    for each in cfg.predecessors[block]
                    if order.get(each, len(order)) < order[block]
                }
                stack += earlier - seen
                seen |= earlier
        return False
