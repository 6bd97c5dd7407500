"""Proving two functions with the same blocks one block at a time, which covers loops too.

The claim is that both enter each block with the same memory and the same values in their PHIs.
Every other register is a term over what its block was last entered with: a use is dominated by its
definition, so that block cannot have been entered again without the definition running again.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy

from mirtool.analysis import Dominators, Liveness
from mirtool.analysis.def_use import phis
from mirtool.interpreter.domain.terms import Term, constant
from mirtool.interpreter.environment import SymbolicEnvironment
from mirtool.interpreter.machine import Halt, Machine
from mirtool.interpreter.opcodes import perform
from mirtool.interpreter.program import Program
from mirtool.interpreter.values import Unsupported, Value, Word
from mirtool.model import Block, Instruction
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.cases import with_relevant
from mirtool.semantics.proof.refinement import Comparison, Output
from mirtool.semantics.samples import is_address, is_memory

_NOWHERE = constant(-1, 32)


class _BlockEnvironment(SymbolicEnvironment):
    """Each block has inputs of its own, but for the addresses of objects."""

    block = 0

    def input(self, name: str, width: int) -> Term:
        return super().input(name if is_address(name) else f"bb{self.block}.{name}", width)

    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        return super().apply(f"bb{self.block}.{name}" if is_memory(name) else name, args, width)


class _BlockMachine(Machine):
    """Runs one block at a time, and notes its branches without taking them.

    Neither function is run as the reference. That is sound, since it only gives the function before
    less freedom.
    """

    def __init__(self, program: Program, environment: _BlockEnvironment) -> None:
        program = copy(program)
        program.escaped = set(program.objects.values())
        super().__init__(program, environment, is_reference=False)
        self.phi_values: dict[str, Value] = {}
        self._exits: list[tuple[Term, int]] = []
        self._is_entry = True

    def enter(self, position: int) -> Term:
        """Run a block, and return the number of the one that follows."""
        cfg = self.program.cfg
        self.run, self.next_block, self._exits = self.new_run(), None, []
        self._is_entry = position == 0
        following = _NOWHERE
        try:
            self.run_block(cfg.blocks[position], None, perform)
            if self.next_block is not None:
                following = constant(self.next_block, 32)
            elif position + 1 in cfg.successors[position]:
                following = constant(cfg.blocks[position + 1].number, 32)
        except Halt:
            pass
        for condition, number in reversed(self._exits):
            following = condition.choose(number, following)
        return following

    def branch(self, condition: Term, block: int) -> None:
        self._exits.append((condition, block))

    def incoming(self, phi: Instruction, previous: int | None) -> Value:
        if previous is None:
            return self.phi_values[phi.defs[0].name]
        return super().incoming(phi, previous)

    def initial_byte(self, contents: str, address: Term) -> Word:
        byte = super().initial_byte(contents, address)
        if self._is_entry or contents != "memory":
            return byte
        poison = self.environment.apply(f"poison{address.width}.memory", [address], 1)
        return byte.poisoned_if(poison)


class Induction:
    """An attempt at a proof. It finds no counterexamples, since its inputs may be unreachable."""

    def __init__(self, pair: Pair, is_possible: Callable[[Term], bool]) -> None:
        self._environment = _BlockEnvironment(fuel=max(program.size for program in pair) + 1)
        self._old, self._new = (_BlockMachine(program, self._environment) for program in pair)
        self._is_possible = is_possible
        self.shows_something = False
        """Whether some block of the function before can have a defined output."""

    def succeeds(self) -> bool:
        old, new = self._old.program.cfg, self._new.program.cfg
        if old.position != new.position or any(old.predecessors[:1]):
            return False
        dominators, facts = Dominators(old), dict[int, list[Term]]()
        try:
            if _has_hidden_state(self._old.program) or _has_hidden_state(self._new.program):
                return False
            for position in old.reverse_post_order:
                facts[position] = [*facts[dominators.immediate[position]]] if position else []
                ways = self._ways_to_fail(position, facts[position])
                cases = (with_relevant(way, facts[position]) for way in ways if way.value != 0)
                if any(map(self._is_possible, cases)):
                    return False
        except Unsupported:
            return False
        return True

    def _ways_to_fail(self, position: int, facts: list[Term]) -> Iterator[Term]:
        """Run a block of both functions, and add to `facts` that the one before is defined."""
        old, new, cfg = self._old, self._new, self._old.program.cfg
        number = self._environment.block = cfg.blocks[position].number
        self._assume_phis(position)
        following = old.enter(position), new.enter(position)
        facts += (~ub.condition for ub in old.run.ub_conditions)
        block = Comparison(old.run, new.run)
        if not self.shows_something:
            self.shows_something = self._is_possible(with_relevant(block.shows_something, facts))
        yield following[0].ne(following[1])
        yield from (*block.differences, *block.new_poison_or_ub)
        for successor in dict.fromkeys(cfg.successors[position]):
            for a, b in self._phi_pairs(successor):
                for x, y in zip(old.incoming(a, number), new.incoming(b, number), strict=True):
                    lane = Output("", Word.of(x.bits, x.is_poison), y.resize(x.width), a, b)
                    yield from (lane.is_wrong, lane.is_more_poison)

    def _assume_phis(self, position: int) -> None:
        """Give the PHIs of a block values, which are shared as far as the PHIs are paired."""
        for side, machine in (("before", self._old), ("after", self._new)):
            for name in _phis(machine.program.cfg.blocks[position]):
                lanes, width, _ = machine.program.shape(name)
                inputs = (f"{side}.{name}.{lane}" for lane in range(lanes))
                machine.phi_values[name] = [self._any_word(each, width) for each in inputs]
        for a, b in self._phi_pairs(position):
            shared, own = self._old.phi_values[a.defs[0].name], self._new.phi_values[b.defs[0].name]
            own[:] = (wide.splice(0, low) for wide, low in zip(own, shared, strict=True))

    def _any_word(self, name: str, width: int) -> Word:
        return Word.of(
            self._environment.input(name, width), self._environment.input(f"{name}.poison", 1)
        )

    def _phi_pairs(self, position: int) -> list[tuple[Instruction, Instruction]]:
        """Pair the PHIs of a block by name, and the rest by order. The second may be wider."""
        programs = self._old.program, self._new.program
        old, new = (_phis(program.cfg.blocks[position]) for program in programs)
        renamed = zip(
            (n for n in old if n not in new), (n for n in new if n not in old), strict=False
        )
        return [
            (old[a], new[b])
            for a, b in (*((name, name) for name in old if name in new), *renamed)
            for narrow, wide in [(programs[0].shape(a), programs[1].shape(b))]
            if narrow.lanes == wide.lanes and narrow.width <= wide.width
        ]


def _has_hidden_state(program: Program) -> bool:
    """Whether a value can pass from block to block unseen by the comparison of their outputs."""
    function, place = program.function, program.registers.place
    if program.redefined or any(block.liveins for block in function.blocks[1:]):
        return True
    defs = (each for instruction in function.instructions() for each in instruction.defs)
    unseen = {place(r.name).root for r in defs if r.is_physical and (r.implicit or r.dead)}
    if not unseen:
        return False
    liveness = Liveness(function, program.subtarget)
    live = (name for block in range(1, len(function.blocks)) for name in liveness.live_in(block))
    return any(place(name).root in unseen for name in live if name[0] == "$")


def _phis(block: Block) -> dict[str, Instruction]:
    return {phi.defs[0].name: phi for phi in phis(block)}
