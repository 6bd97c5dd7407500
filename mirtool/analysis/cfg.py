"""The control-flow graph of a machine function, as llc builds it."""

from collections.abc import Callable, Iterator
from functools import cached_property

from mirtool.model import Block, BlockRef, Function

IsBarrier = Callable[[str], bool]
"""A test of whether an opcode is a barrier, which control never falls through."""


class CFG:
    """A snapshot of a function's edges. A block is known by its position; the entry is 0."""

    def __init__(self, function: Function, is_barrier: IsBarrier) -> None:
        self.blocks = list(function.blocks)
        self.position: dict[int, int] = {}
        """Each block's position by its number. If two blocks share a number, the first counts."""
        for position, block in enumerate(self.blocks):
            self.position.setdefault(block.number, position)
        self._is_barrier = is_barrier
        self.successors = [self._successors(position) for position in range(len(self.blocks))]
        """Each block's successors: those of its `successors:` line, repeats included, or else the
        inferred ones."""
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        for position, successors in enumerate(self.successors):
            for successor in successors:
                self.predecessors[successor].append(position)

    def _successors(self, position: int) -> list[int]:
        written = self.blocks[position].successors
        if written is None:
            return self.inferred_successors(position)
        return [self.position[edge.number] for edge in written if edge.number in self.position]

    def inferred_successors(self, position: int) -> list[int]:
        """The successors that llc gives the block if it has no `successors:` line."""
        found = [
            self.position[operand.number]
            for instruction in self.blocks[position].instructions
            # Of a bundle, llc looks only at the first instruction.
            if not instruction.in_bundle
            for operand in instruction.operands
            if type(operand) is BlockRef
            and operand.number in self.position
            and not instruction.is_phi
        ]
        if position + 1 < len(self.blocks) and not ends_in_barrier(
            self.blocks[position], self._is_barrier
        ):
            found.append(position + 1)
        return list(dict.fromkeys(found))

    def walk(self) -> Iterator[tuple[int, int, bool]]:
        """Walk the graph depth first from the entry.

        It yields a block, its parent and True on entering the block, and the same with False on
        leaving it.
        """
        if not self.blocks:
            return
        seen = {0}
        stack = [(0, 0, iter(self.successors[0]))]
        yield 0, 0, True
        while stack:
            block, parent, successors = stack[-1]
            for successor in successors:
                if successor not in seen:
                    seen.add(successor)
                    stack.append((successor, block, iter(self.successors[successor])))
                    yield successor, block, True
                    break
            else:
                stack.pop()
                yield block, parent, False

    @cached_property
    def reverse_post_order(self) -> list[int]:
        """The reachable blocks, each before its successors except along back edges."""
        return [block for block, _, entering in self.walk() if not entering][::-1]

    @cached_property
    def order(self) -> dict[int, int]:
        """The place of each reachable block in `reverse_post_order`."""
        return {block: place for place, block in enumerate(self.reverse_post_order)}

    @cached_property
    def reachable(self) -> frozenset[int]:
        """The blocks to which a path leads from the entry."""
        return frozenset(self.reverse_post_order)


def ends_in_barrier(block: Block, is_barrier: IsBarrier) -> bool:
    """Whether the last real instruction, or any member of the last bundle, is a barrier."""
    barrier = False
    for instruction in reversed(block.instructions):
        barrier = barrier or is_barrier(instruction.opcode)
        if instruction.in_bundle:
            continue
        if not (instruction.is_debug or instruction.opcode == "PSEUDO_PROBE"):
            return barrier
        barrier = False
    return False
