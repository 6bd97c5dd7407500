"""Rules about the liveness of virtual registers. llc checks it with `tracksRegLiveness: true`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from mirtool.diagnostics import Severity
from mirtool.model import BlockRef, Register
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Has, function_rule
from mirtool.rulekit.virtual_liveness import Read
from mirtool.verifier.rules.blocks import phi_inputs


def _never_defined(context: FunctionContext) -> Iterator[Finding]:
    if any(vreg.definition is None and vreg.first for vreg in context.vregs.values()):
        for name, read in context.virtual_liveness.never_defined.items():
            if context.vregs[name].class_name is not None:  # Else it has its message.
                yield Finding(f"{name} is read, but never defined", read.instruction, read.operand)


@function_rule(Has.SHORT_LIVES)
def undefined_virtual_register(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register that is read is defined somewhere. A read of no value is `undef`.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            $x0 = COPY %0:gpr64
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            $x0 = COPY undef %0:gpr64
    """
    if context.properties.tracks_liveness:
        yield from _never_defined(context)


@function_rule(Has.SHORT_LIVES, severity=Severity.WARNING)
def read_without_value(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register is read before anything defines it, where llc does not look: in the entry
    block, or anywhere in a function without `tracksRegLiveness: true`.

    Bad:
        $x0 = COPY %0:gpr64
    Good:
        %0:gpr64 = COPY $x1
        $x0 = COPY %0
    """
    if not context.properties.tracks_liveness:
        yield from _never_defined(context)
    if context.vregs:
        for position, instruction, operand in context.virtual_liveness.incoming:
            if position > 0 or context.cfg.predecessors[0]:
                return
            definition = context.vregs[operand.name].definition
            if definition and not operand.is_def:
                dead = any(each.dead for each in definition.defs if each.name == operand.name)
                how = "its definition is marked dead" if dead else "it is first defined"
                message = f"{operand.name} has no value here: {how} on line {definition.line}"
                yield Finding(message, instruction, operand)


@function_rule(Has.SHORT_LIVES)
def use_after_kill(context: FunctionContext) -> Iterator[Finding]:
    """`killed` marks the last use of a value, so nothing reads it later, in any block.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
            $x0 = COPY killed %0
            $x1 = COPY %0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
            $x0 = COPY %0
            $x1 = COPY killed %0
    """
    if not (context.properties.tracks_liveness and context.vregs):
        return
    liveness = context.virtual_liveness
    kills = {
        (id(kill), read.operand.name): (read, kill) for read, kill in liveness.after_kill[::-1]
    }
    for read, position in _needs(context):
        if kill := liveness.killed[position].get(read.operand.name):
            kills.setdefault((id(kill), read.operand.name), (read, kill))
    for read, kill in kills.values():
        message = f"{read.operand.name} is read here, but killed on line {kill.line}"
        yield Finding(message, read.instruction, read.operand)


@function_rule(Has.EDGES, BlockRef)
def use_not_dominated(context: FunctionContext) -> Iterator[Finding]:
    """On every path from the entry to a read of a virtual register, something defines it.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            CBZX $xzr, %bb.2
          bb.1:
            %0:gpr64 = MOVi64imm 1
          bb.2:
            $x0 = COPY %0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
            CBZX $xzr, %bb.2
          bb.1:
          bb.2:
            $x0 = COPY %0
    """
    if not context.vregs:
        return
    liveness = context.virtual_liveness
    for read, position in _needs(context):
        name = read.operand.name
        definition = context.vregs[name].definition
        if position == 0 and definition:
            if name in liveness.home:
                reason = f"a path from the entry avoids its definition on line {definition.line}"
            else:
                reason = f"its value from line {definition.line} does not leave that block"
            yield Finding(
                f"{name} may have no value here: {reason}", read.instruction, read.operand
            )


def _phi_reads(context: FunctionContext) -> Iterator[tuple[Read, int]]:
    """Each read by a PHI, with the block that the value must leave."""
    if context.properties.no_phis:
        return
    for position, block in enumerate(context.blocks):
        for phi in takewhile(lambda each: each.is_phi, block.instructions):
            for value, source in phi_inputs(phi):
                if value.reads:
                    yield Read(position, phi, value), context.cfg.position[source.number]


def _needs(context: FunctionContext) -> Iterator[tuple[Read, int]]:
    """Each block that has to pass on a value that it does not make, with a read that needs it."""
    liveness = context.virtual_liveness
    if not context.properties.tracks_liveness:
        return
    if (not liveness.incoming and context.properties.no_phis) or not context.has_sure_cfg:
        return
    predecessors = context.cfg.predecessors
    wants = [(read, predecessors[read.position]) for read in liveness.incoming]
    wants += [(read, [source]) for read, source in _phi_reads(context) if read.operand.is_virtual]
    seen: defaultdict[str, set[int]] = defaultdict(set)
    for read, sources in wants:
        name = read.operand.name
        if not all(liveness.surely_leaves(name, source) for source in sources):
            for position in liveness.passed_blocks(name, sources, seen[name]):
                yield read, position


@function_rule(Has.PHIS)
def phi_value_not_live_out(context: FunctionContext) -> Iterator[Finding]:
    """A PHI's value is live at the end of the block that it comes from.

    llc follows values only with `tracksRegLiveness: true`. Without it, it finds none live, and so
    refuses every PHI that has a value.

    Bad:
        bb.0:
          %0:gpr64 = MOVi64imm 1
        bb.1:
          %1:gpr64 = PHI %0, %bb.0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
          bb.1:
            %1:gpr64 = PHI %0, %bb.0
    """
    if context.properties.no_phis or not context.has_sure_cfg:
        return
    reachable = context.cfg.reachable
    for (position, phi, value), source in _phi_reads(context):
        if position not in reachable or source not in reachable:
            continue
        if not context.properties.tracks_liveness:
            if id(phi) not in context.faulty:
                yield Finding("llc accepts a PHI's values only with 'tracksRegLiveness: true'", phi)
                return
        elif not _leaves(context, value, source):
            number = context.blocks[source].number
            yield Finding(f"{value.name} has no value at the end of bb.{number}", phi, value)


def _leaves(context: FunctionContext, value: Register, source: int) -> bool:
    """Also true where another rule has spoken, or nothing can be said."""
    if not value.is_virtual:
        physical = context.physical_liveness
        return physical is None or value.name[1:] in physical.live_out[source]
    liveness, name = context.virtual_liveness, value.name
    is_defined = context.vregs[name].definition is not None
    return (
        not is_defined or liveness.surely_leaves(name, source) or liveness.may_leave(name, source)
    )
