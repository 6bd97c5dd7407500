"""Rules about the liveness of physical registers. They apply with `tracksRegLiveness: true`."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from mirtool.analysis.physical_reads import PhysicalReads
from mirtool.analysis.registers import parts_of, preserved_by
from mirtool.analysis.virtual_reads import Read
from mirtool.backends import backend_for
from mirtool.diagnostics import Severity
from mirtool.model import Block, Instruction, Register
from mirtool.rulekit import repairs
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.target import Target


def physical_reads(context: FunctionContext) -> PhysicalReads | None:
    """The reads of physical registers, if the function tracks liveness and the target is known."""
    if not context.properties.tracks_liveness or (subtarget := context.subtarget) is None:
        return None
    target = subtarget.target
    renamed = context.backend.renamed_implicit_registers(subtarget)
    pristine = _pristine(context, target)
    by_units = context.dialect.has("a register is read with any that covers its units")
    return PhysicalReads(
        context.blocks,
        target,
        pristine,
        lambda name: name in context.maybe_reserved,
        renamed,
        by_units,
    )


def _pristine(context: FunctionContext, target: Target) -> set[str]:
    """The pristine registers: callee-saved ones that the prologue does not save. They stay live."""
    function, frame, parts = context.function, context.function.frame_info, parts_of(target)
    objects = (*(function.fixed_stack or ()), *(function.stack or ()))
    saved = [each.callee_saved_register for each in objects if each.callee_saved_register]
    if not saved and not (frame and frame.is_callee_saved_info_valid):
        return set()
    if function.callee_saved_registers is not None:
        names = {name[1:] for name in function.callee_saved_registers}
    else:
        names = set(backend_for(target.name).callee_saved(context))
    names.difference_update(*(parts[name] for name in saved))
    return set().union(*(parts[f"${name}"] for name in names))


def _last_loss(
    liveness: PhysicalReads, instructions: Iterable[Instruction], name: str
) -> tuple[str, Instruction] | None:
    """The last of `instructions` that killed or clobbered a register, and which it did."""
    wanted = liveness.parts[name]
    for instruction in reversed(list(instructions)):
        for operand in instruction.operands:
            if (preserved := preserved_by(operand, liveness.target)) is not None:
                if wanted.isdisjoint(preserved):
                    return "clobbered", instruction
            elif (
                isinstance(operand, Register)
                and operand.is_physical
                and (operand.killed or operand.dead)
            ):
                if not wanted.isdisjoint(liveness.parts[operand.name]):
                    return "killed" if operand.killed else "marked dead", instruction
    return None


@function_rule("tracks_reg_liveness")
def undefined_physical_register(context: FunctionContext) -> Iterator[Finding]:
    """A physical register that is read has a value: it is live into the block or defined in it, and
    since then neither killed nor clobbered by a call. A read of no particular value is `undef`.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            $x0 = COPY $x1
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $x1
            $x0 = COPY $x1
    """
    liveness = context.once(physical_reads)
    reported = set()
    for read in liveness.undefined if liveness else ():
        if liveness and (read.position, read.operand.name) not in reported:
            reported.add((read.position, read.operand.name))
            if finding := _explain(context, liveness, read):
                yield finding


def _explain(context: FunctionContext, liveness: PhysicalReads, read: Read) -> Finding | None:
    """Say why a read finds no value, unless a misspelt register above it is the likely cause."""
    block, name = context.blocks[read.position], read.operand.name
    before = list(takewhile(lambda each: each is not read.instruction, block.instructions))
    if loss := _last_loss(liveness, before, name):
        message = f"{name} has no value here, as it is {loss[0]} on line {loss[1].line}"
        return Finding(message, read.instruction, read.operand)
    written = [live_in.register for live_in in block.liveins]
    written += (each.name for earlier in before for each in earlier.defs if each.is_physical)
    if not all(liveness.parts[each] for each in written):
        return None
    message = (
        f"{name} has no value here: it is neither live into bb.{block.number} nor defined above"
    )
    repair = repairs.add_live_in(block, name) if _can_be_live_in(context, liveness, read) else None
    return Finding(message, read.instruction, read.operand, repair=repair)


def _can_be_live_in(context: FunctionContext, liveness: PhysicalReads, read: Read) -> bool:
    if read.position == 0:
        return True
    predecessors = context.cfg.predecessors[read.position]
    arrives = all(read.operand.name[1:] in liveness.live_out[each] for each in predecessors)
    return bool(predecessors) and arrives and context.properties.no_phis


def _lost_live_ins(context: FunctionContext) -> list[tuple[Block, str, int, bool]]:
    """The live-ins that are not live out of some predecessor.

    Each comes with its block, the position of that predecessor, and whether llc checks it. llc
    checks only registers that have no aliases and are not allocatable, such as flags.
    """
    liveness = context.once(physical_reads)
    if liveness is None or not context.has_sure_cfg:
        return []
    target, lost = liveness.target, []
    for block, predecessors in zip(context.cfg.blocks, context.cfg.predecessors, strict=True):
        for name in (live_in.register for live_in in block.liveins):
            for position in predecessors:
                parts = liveness.parts[name]
                if parts and parts.isdisjoint(liveness.live_out[position]):
                    if name[1:] not in context.maybe_reserved:
                        is_checked = not target.registers[name[1:]].is_allocatable
                        is_checked = is_checked and not target.aliases(name[1:])
                        lost.append((block, name, position, is_checked))
                    break
    return lost


@function_rule("has_branches")
def live_in_not_live_out(context: FunctionContext) -> Iterator[Finding]:
    """A live-in that has no aliases and is not allocatable, such as the flags register, must be
    live out of every predecessor.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
          bb.1:
            liveins: $nzcv
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $nzcv
          bb.1:
            liveins: $nzcv
    """
    for block, name, position, is_checked in context.once(_lost_live_ins):
        if is_checked:
            number = context.blocks[position].number
            message = (
                f"{name} is live into bb.{block.number}, but has no value at the end of bb.{number}"
            )
            yield Finding(message, block, "liveins", name)


@function_rule("has_branches", severity=Severity.WARNING)
def killed_live_in(context: FunctionContext) -> Iterator[Finding]:
    """A block lists a live-in register that a predecessor kills. llc does not notice, but a pass
    that trusts the `killed` may use the register for something else.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $x1
            $x0 = COPY killed $x1
          bb.1:
            liveins: $x1
            $x2 = COPY $x1
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $x1
            $x0 = COPY $x1
          bb.1:
            liveins: $x1
            $x2 = COPY $x1
    """
    liveness, edges = context.once(physical_reads), set()
    for block, name, position, is_checked in context.once(_lost_live_ins):
        is_new = (position, block.number) not in edges
        if liveness and is_new and not is_checked and "landing-pad" not in block.flags:
            predecessor = context.blocks[position]
            loss = _last_loss(liveness, predecessor.instructions, name)
            if loss and loss[0] == "killed":
                edges.add((position, block.number))
                message = (
                    f"{name} is live into bb.{block.number}, but bb.{predecessor.number} kills it"
                )
                yield Finding(f"{message} on line {loss[1].line}", block, "liveins", name)
