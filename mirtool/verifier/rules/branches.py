"""Rules that compare a block's successors with the branches that end it.

As in llc, they apply only where the target's `analyzeBranch` succeeds. It fails after a return, an
indirect branch or, on most targets, a generic branch.
"""

from collections.abc import Iterator

from mirtool.backends import Backend, backend_for
from mirtool.backends.exits import Exit, place_of_target, placed_target, target_of
from mirtool.model import Block, Instruction
from mirtool.rulekit import repairs
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.target import OpcodeFlag

_ENTERED_WITHOUT_BRANCH = frozenset(("landing-pad", "inlineasm-br-indirect-target"))
"""Control can enter a block with one of these attributes although no branch names it."""


class _BlockExit:
    """The result of branch analysis on one block. Other blocks are given by their number."""

    def __init__(
        self, context: FunctionContext, backend: Backend, position: int, found: Exit
    ) -> None:
        blocks = context.blocks
        self.block = blocks[position]
        self.exit = found
        self.following = blocks[position + 1].number if position + 1 < len(blocks) else None
        self.last, self.is_barrier = _last(context, backend, self.block, found)
        self.branches: list[Instruction] = []
        self.targets: list[int] = []
        for branch in filter(None, (found.taken, found.otherwise)):
            self.branches.append(branch)
            if target := placed_target(context, branch):
                self.targets.append(target.number)
        falls_through = found.falls_through
        self.is_coherent = (
            len(self.targets) == len(self.branches) and self.is_barrier != falls_through
        )
        """Whether every branch has a target, and the block ends in a barrier exactly when it cannot
        fall through. Otherwise the intended successors are unknown."""

        reached = self.targets
        if falls_through and self.following is not None:
            reached = [*reached, self.following]
        # A block with no branch need not list the next one: it may end in a call to `abort`.
        missing = dict.fromkeys(reached if found.condition else self.targets)
        unreached: dict[int, None] = {}
        for each in context.cfg.successors[position]:
            successor = blocks[each]
            missing.pop(successor.number, None)
            if successor.number not in reached and _ENTERED_WITHOUT_BRANCH.isdisjoint(
                successor.flags
            ):
                unreached[successor.number] = None
        self.missing = list(missing)
        """The blocks that a branch or fallthrough reaches, but that are not successors."""
        self.unreached = list(unreached)
        """The successors that no branch or fallthrough reaches."""


def _endings(context: FunctionContext) -> list[_BlockExit]:
    """Analyse the branches of each block for which the target can."""
    if context.family is None or not (context.survey.has_branches and context.has_sure_cfg):
        return []
    backend = backend_for(context.family.target.name)
    return [
        _BlockExit(context, backend, position, found)
        for position, block in enumerate(context.function.blocks)
        if not _has_other_error(context, block)
        and (found := backend.analyze_branch(context, block)) is not None
    ]


def _has_other_error(context: FunctionContext, block: Block) -> bool:
    """Whether the block has another error, which could mislead the branch rules."""
    edges = block.successors or ()
    if len(edges) > 1 and len({edge.number for edge in edges}) < len(edges):
        return True
    if context.knows_all_opcodes and not context.faulty:
        return False
    return any(
        id(each) in context.faulty or each.opcode not in context.opcodes
        for each in block.instructions
    )


def _last(
    context: FunctionContext, backend: Backend, block: Block, found: Exit
) -> tuple[Instruction | None, bool]:
    """A block's last instruction or bundle head, and whether it is a barrier.

    A predicated return has the barrier flag, but does not count, since control can pass it.
    """
    flags, is_predicated = 0, False
    for instruction in reversed(block.instructions):
        flags |= context.flags(instruction)
        if flags & OpcodeFlag.BARRIER and found.taken is None:
            is_predicated |= backend.is_predicated(context, instruction)
        if not instruction.in_bundle:
            return instruction, bool(flags & OpcodeFlag.BARRIER) and not is_predicated
    return None, False


@function_rule("has_branches")
def branch_without_block(context: FunctionContext) -> Iterator[Finding]:
    """A direct branch goes to a block. To leave the function, use the target's tail call.

    Bad:
        B &abort
    Good:
        TCRETURNdi &abort, 0, implicit $sp
    """
    for ending in context.once(_endings):
        for branch in () if ending.is_coherent else ending.branches:
            if target_of(branch) is None:
                yield Finding(f"{branch.opcode} must branch to a block, such as %bb.1", branch)
            elif placed_target(context, branch) is None:
                place = place_of_target(context, branch)
                yield Finding(f"{branch.opcode} takes its block as operand {place}", branch)


@function_rule("has_branches")
def misplaced_barrier(context: FunctionContext) -> Iterator[Finding]:
    """A block ends with a barrier, such as a jump, exactly when control cannot fall through to the
    next block. So a conditional branch comes before the jump, and not after it.

    Bad (-mtriple=amdgcn):
        bb.0:
          S_BRANCH %bb.1
          S_CBRANCH_EXECZ %bb.1, implicit $exec
        bb.1:
    Good:
        bb.0:
          S_CBRANCH_EXECZ %bb.1, implicit $exec
          S_BRANCH %bb.1
        bb.1:
    """
    for ending in context.once(_endings):
        last, taken = ending.last, ending.exit.taken
        if last is None or ending.is_barrier != ending.exit.falls_through:
            continue
        if taken is None:
            message = f"control cannot pass {last.opcode}, but no terminator ends the block"
            yield Finding(message, last)
        elif taken is not last:
            yield Finding(f"{last.opcode} follows {taken.opcode}, which must end the block", last)
        else:
            kind = "is conditional" if ending.is_barrier else "always branches"
            advice = "cannot be a barrier" if ending.is_barrier else "must be a plain jump"
            yield Finding(f"{last.opcode} {kind} here, so it {advice}", last)


@function_rule("has_branches")
def falls_out_of_function(context: FunctionContext) -> Iterator[Finding]:
    """A conditional branch that is not taken needs somewhere to go.

    Bad:
        bb.0:
          CBZX $x0, %bb.0
    Good:
        bb.0:
          CBZX $x0, %bb.0
        bb.1:
          RET_ReallyLR
    """
    for ending in context.once(_endings):
        if ending.following is None and ending.exit.falls_through and ending.is_coherent:
            if branch := ending.exit.taken:
                message = f"no block follows {branch.opcode} for when it is not taken"
                yield Finding(f"{message}; add one, or a jump", branch)


@function_rule("has_branches")
def missing_successor(context: FunctionContext) -> Iterator[Finding]:
    """A `successors:` line lists the target of each branch, and the next block if a conditional
    branch can fall through to it. `check --fix` adds them, unless the line has probabilities.

    Bad:
        bb.0:
          successors: %bb.2
          CBZX $x0, %bb.2
        bb.1:
        bb.2:
    Good:
        bb.0:
          successors: %bb.2, %bb.1
          CBZX $x0, %bb.2
        bb.1:
        bb.2:
    """
    for ending in context.once(_endings):
        if not (ending.is_coherent and ending.missing):
            continue
        block, unreached = ending.block, ending.unreached
        for number in ending.missing:
            verb = "branches" if number in ending.targets else "can fall through"
            message = f"bb.{block.number} {verb} to %bb.{number}, which is not among its successors"
            if unreached:  # No repair: the branch is as likely to be wrong as the list.
                yield Finding(
                    f"{message}, while nothing leads to %bb.{unreached[0]}", block, "successors"
                )
            else:
                yield Finding(
                    message, block, "successors", repair=repairs.add_successor(block, number)
                )


@function_rule("has_branches")
def unexpected_successor(context: FunctionContext) -> Iterator[Finding]:
    """A successor is the target of a branch, the next block if control can fall through to it, a
    landing pad, or a target of `asm goto`.

    Bad:
        bb.0:
          successors: %bb.1, %bb.2
          B %bb.2
        bb.1:
        bb.2:
    Good:
        bb.0:
          successors: %bb.2
          B %bb.2
        bb.1:
        bb.2:
    """
    for ending in context.once(_endings):
        block = ending.block
        if ending.missing or not ending.is_coherent:
            continue
        if unreached := ending.unreached:
            names = ", ".join(f"%bb.{number}" for number in unreached)
            message = f"no branch or fallthrough leads from bb.{block.number} to {names}"
            if block.successors is None:
                advice = "an operand makes it a successor, so give the block a 'successors:' line"
                yield Finding(f"{message}; {advice}", block)
            else:
                advice = "add a branch, or correct the successors"
                yield Finding(f"{message}; {advice}", block, "successors", f"%bb.{unreached[0]}")
