"""Follow the virtual registers through a function, as llc's verifier does.

llc keeps a set of registers for each block, which takes quadratic time and memory. Here a value
that is never killed needs one look at the dominator tree; only the others are traced back.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mirtool.model import Instruction, Register

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext


class Read(NamedTuple):
    """A read of a register that has no value from its own block."""

    position: int
    instruction: Instruction
    operand: Register


class VirtualLiveness:
    """What each block does to the virtual registers."""

    def __init__(self, context: "FunctionContext") -> None:
        self.context = context
        self.live_out: list[set[str]] = []
        """By block: what it defines and does not kill."""
        self.killed: list[dict[str, Instruction]] = []
        """By block: what it kills, and where it last does so."""
        self.incoming: list[Read] = []
        """The first read, in each block, of each register that must come from a predecessor."""
        self.after_kill: list[tuple[Read, Instruction]] = []
        self.never_defined: dict[str, Read] = {}
        self.home: dict[str, int] = {}
        """By register: the first block that it leaves with a new value."""
        self.ever_killed: set[str] = set()
        for position, block in enumerate(context.blocks):
            self._follow(position, block.instructions)

    def _follow(self, position: int, instructions: list[Instruction]) -> None:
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
            if instruction.opcode.startswith("DBG_"):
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
        self.ever_killed.update(killed)
        for name in live:
            self.home.setdefault(name, position)

    def _read(self, read: Read, killed: dict[str, Instruction], asked: set[str]) -> None:
        name = read.operand.name
        if self.context.vregs[name].definition is None:
            self.never_defined.setdefault(name, read)
        elif name in killed:
            self.after_kill.append((read, killed[name]))
        elif name not in asked and not read.instruction.is_phi:
            asked.add(name)
            self.incoming.append(read)

    def surely_leaves(self, name: str, position: int) -> bool:
        """Whether a look at the dominator tree shows that a value is live at a block's end."""
        home = self.home.get(name)
        return (
            home is not None
            and name not in self.ever_killed
            and self.context.dominators.dominates(home, position)
        )

    def passed_blocks(self, name: str, starts: Iterable[int], seen: set[int]) -> Iterator[int]:
        """The blocks that must pass a value on for it to leave `starts`, less those `seen`."""
        predecessors = self.context.cfg.predecessors
        stack = list(starts)
        while stack:
            position = stack.pop()
            if position not in seen and name not in self.live_out[position]:
                seen.add(position)
                yield position
                stack += predecessors[position]

    def may_leave(self, name: str, position: int) -> bool:
        """Whether a value reaches a block's end on some path that takes no back edge."""
        predecessors, order = self.context.cfg.predecessors, self._order
        stack, seen = [position], {position}
        while stack:
            block = stack.pop()
            if name in self.live_out[block]:
                return True
            if name not in self.killed[block]:
                earlier = {
                    each
                    for each in predecessors[block]
                    if order.get(each, len(order)) < order[block]
                }
                stack += earlier - seen
                seen |= earlier
        return False

    @cached_property
    def _order(self) -> dict[int, int]:
        return {position: rank for rank, position in enumerate(self.context.cfg.reverse_post_order)}
