"""How a block ends, as `analyzeBranch` sees it.

Each target reads the terminators in one of three ways: whole, forwards or backwards.
"""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from mirtool.model import Block, BlockRef, Instruction, Operand, Register
from mirtool.rulekit.context import FunctionContext
from mirtool.target import OpcodeFlag, OperandKind, Target, load_tables


class TerminatorKind(Enum):
    """What a terminator is to its target's analysis."""

    JUMP = auto()
    CONDITIONAL = auto()
    OPAQUE = auto()
    """It ends the analysis, as a return or an indirect branch does."""
    IGNORED = auto()


Terminator = tuple[Instruction, TerminatorKind]


class Exit(NamedTuple):
    """The branches that decide where a block goes. With none, it falls through."""

    taken: Instruction | None = None
    otherwise: Instruction | None = None
    """The jump that follows a conditional branch."""
    condition: Instruction | None = None
    """The conditional branch. It is the one that is taken, unless a jump stands before it."""

    @property
    def falls_through(self) -> bool:
        return self.taken is None or (self.condition is not None and self.otherwise is None)


@lru_cache(maxsize=64)
def branch_kinds(target: Target) -> Mapping[str, TerminatorKind]:
    """The branches that a target analyses. Tables without them borrow the newest release's."""
    if not target.branches and target.name in (bundled := load_tables()).target_names:
        target = bundled.target(target.name)
    return {
        name: TerminatorKind.CONDITIONAL if branch.is_conditional else TerminatorKind.JUMP
        for name, branch in target.branches.items()
    }


def explicit_operands(instruction: Instruction) -> list[Operand]:
    """The operands without the implicit registers, so that each has its declared index."""
    return [each for each in instruction.operands if not (type(each) is Register and each.implicit)]


def target_of(branch: Instruction) -> BlockRef | None:
    for operand in branch.operands:
        if type(operand) is BlockRef:
            return operand
    return None


def place_of_target(context: FunctionContext, branch: Instruction) -> int | None:
    kinds = [operand.kind for operand in context.opcodes[branch.opcode].operands]
    return kinds.index(OperandKind.PCREL) if OperandKind.PCREL in kinds else None


def placed_target(context: FunctionContext, branch: Instruction) -> BlockRef | None:
    """A branch's block, if it stands where the opcode declares it."""
    found, place = target_of(branch), place_of_target(context, branch)
    is_in_place = place is None or found in explicit_operands(branch)[place : place + 1]
    return found if is_in_place else None


def terminators(context: FunctionContext, block: Block) -> list[Instruction]:
    """The terminators that end a block, in order. A bundle is given by its first instruction."""
    found = []
    flags = 0
    for instruction in reversed(block.instructions):
        flags |= context.flags(instruction)
        if not instruction.in_bundle:
            if not flags & OpcodeFlag.TERMINATOR:
                break
            found.append(instruction)
            flags = 0
    return found[::-1]


def read_whole(branches: list[Terminator], *, allows_dead_jump: bool = True) -> Exit | None:
    """Recognise only the usual endings, which have at most two branches."""
    match branches:
        case []:
            return Exit()
        case [(jump, TerminatorKind.JUMP)]:
            return Exit(jump)
        case [(jump, TerminatorKind.JUMP), (_, TerminatorKind.JUMP)] if allows_dead_jump:
            return Exit(jump)
        case [(branch, TerminatorKind.CONDITIONAL)]:
            return Exit(branch, None, branch)
        case [(branch, TerminatorKind.CONDITIONAL), (jump, TerminatorKind.JUMP)]:
            return Exit(branch, jump, branch)
    return None


def read_forwards(branches: list[Terminator]) -> Exit | None:
    """Stop at the first jump, whatever follows it."""
    jumps = (index for index, (_, kind) in enumerate(branches) if kind is TerminatorKind.JUMP)
    return read_whole(branches[: next(jumps, len(branches)) + 1])


def read_backwards(
    branches: list[Terminator], joins: Callable[[Instruction, Exit], bool]
) -> Exit | None:
    """Start from the end. `joins` says whether an earlier conditional branch can be ignored."""
    found = Exit()
    for instruction, kind in reversed(branches):
        if kind is TerminatorKind.JUMP:
            found = Exit(instruction, found.otherwise, found.condition)
        elif kind is TerminatorKind.CONDITIONAL and found.condition is None:
            found = Exit(instruction, found.taken, instruction)
        elif kind is TerminatorKind.OPAQUE or not joins(instruction, found):
            return None
    return found


def goes_to(branch: Instruction, other: Instruction | None) -> bool:
    """Whether two branches have one target."""
    ours, theirs = target_of(branch), target_of(other) if other else None
    return ours is not None and theirs is not None and ours.number == theirs.number


def repeats(branch: Instruction, found: Exit) -> bool:
    """Whether a conditional branch has the condition and the target of the one after it."""
    later = found.condition
    if later is None or later.opcode != branch.opcode:
        return False
    is_alike = explicit_operands(branch)[1:2] == explicit_operands(later)[1:2]
    return is_alike and goes_to(branch, found.taken)
