"""The loops of a control-flow graph, nested as LLVM's `MachineCycleInfo` nests them."""

from collections.abc import Iterator
from dataclasses import field
from functools import cached_property

from mirtool.analysis.cfg import CFG
from mirtool.records import dataclass


@dataclass(eq=False, repr=False)
class Loop:
    """A cycle of blocks, which are known by their position, as in the graph."""

    header: int
    """The block of the loop that a depth-first walk reaches first."""
    entries: list[int]
    """The blocks by which control can enter it, the header first."""
    own_blocks: list[int]
    """Its blocks that are in no inner loop."""
    parent: "Loop | None" = None
    children: "list[Loop]" = field(default_factory=list)
    depth: int = 1
    """1 for an outermost loop."""

    def __repr__(self) -> str:
        return f"<Loop at {self.header}, of depth {self.depth}>"

    @property
    def is_reducible(self) -> bool:
        """Whether it is a natural loop, which control enters only through the header."""
        return len(self.entries) == 1

    @cached_property
    def blocks(self) -> frozenset[int]:
        """All of its blocks, with those of inner loops."""
        loops = [self]
        for loop in loops:
            loops += loop.children
        return frozenset(block for loop in loops for block in loop.own_blocks)


class Loops:
    """The loops among the reachable blocks. Iterating gives each loop before those inside it."""

    def __init__(self, cfg: CFG) -> None:
        self._cfg = cfg
        self._innermost: dict[int, Loop] = {}
        self._merged: dict[Loop, Loop] = {}
        """For each loop, an enclosing loop. The chain ends at the outermost one found so far."""
        self._entered: dict[int, int] = {}
        below: dict[int, range] = {}
        for block, _, entering in cfg.walk():
            if entering:
                self._entered[block] = len(self._entered)
            else:
                below[block] = range(self._entered[block], len(self._entered))
        found = [self._loop_at(header, below[header]) for header in reversed(self._entered)]
        self._loops = [loop for loop in reversed(found) if loop]
        for loop in self._loops:
            loop.depth = loop.parent.depth + 1 if loop.parent else 1

    def __iter__(self) -> Iterator[Loop]:
        return iter(self._loops)

    def __len__(self) -> int:
        return len(self._loops)

    def innermost(self, block: int) -> Loop | None:
        """The smallest loop that holds a block, if any does."""
        return self._innermost.get(block)

    def depth(self, block: int) -> int:
        """How many loops hold a block."""
        return self._innermost[block].depth if block in self._innermost else 0

    def latches(self, loop: Loop) -> list[int]:
        """The blocks of a loop that branch back to its header."""
        return sorted(loop.blocks.intersection(self._cfg.predecessors[loop.header]))

    def exits(self, loop: Loop) -> list[int]:
        """The blocks outside a loop to which it can branch."""
        successors = {each for block in loop.blocks for each in self._cfg.successors[block]}
        return sorted(successors - loop.blocks)

    def _loop_at(self, header: int, below: range) -> Loop | None:
        """Walk back from the edges into `header`, within the depth-first subtree `below` it."""
        entered, predecessors = self._entered, self._cfg.predecessors
        work = [each for each in predecessors[header] if entered.get(each, -1) in below]
        if not work:
            return None
        loop = self._innermost[header] = Loop(header, [header], [header])
        while work:
            block = work.pop()
            if block not in self._innermost:
                self._innermost[block] = loop
                loop.own_blocks.append(block)
                added = [block]
            elif (inner := self._outermost(self._innermost[block])) is not loop:
                inner.parent = self._merged[inner] = loop
                loop.children.append(inner)
                added = inner.entries
            else:
                continue
            for block in added:
                sources = [each for each in predecessors[block] if each in entered]
                inside = [each for each in sources if entered[each] in below]
                work += inside
                if len(inside) < len(sources):
                    loop.entries.append(block)
        return loop

    def _outermost(self, loop: Loop) -> Loop:
        passed = []
        while loop in self._merged:
            passed.append(loop)
            loop = self._merged[loop]
        self._merged.update(dict.fromkeys(passed, loop))
        return loop
