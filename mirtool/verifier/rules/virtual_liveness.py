"""Rules about the liveness of virtual registers. llc checks it with `tracksRegLiveness: true`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from mirtool.analysis.def_use import phi_inputs
from mirtool.analysis.survey import PHIS
from mirtool.analysis.virtual_reads import Read, VirtualReads
from mirtool.diagnostics import Severity
from mirtool.model import Register
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.verifier.rules.physical_liveness import physical_reads


def _reads(context: FunctionContext) -> VirtualReads:
    return VirtualReads(context.blocks, context.vregs)


def _never_defined(context: FunctionContext) -> Iterator[Finding]:
    for name, read in context.once(_reads).never_defined.items():
        if context.vregs[name].class_name is not None:  # Otherwise `missing_class` reports it.
            yield Finding(f"{name} is read, but never defined", read.instruction, read.operand)


@function_rule("needs_liveness")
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


@function_rule("needs_liveness", severity=Severity.WARNING)
def read_without_value(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register is read before it is defined, in a place that llc does not check: in the
    entry block, or anywhere in a function without `tracksRegLiveness: true`.

    Bad:
        $x0 = COPY %0:gpr64
    Good:
        %0:gpr64 = COPY $x1
        $x0 = COPY %0
    """
    if not context.properties.tracks_liveness:
        yield from _never_defined(context)
    for position, instruction, operand in context.once(_reads).incoming:
        if position > 0 or context.cfg.predecessors[0]:
            return
        definition = context.vregs[operand.name].definition
        if definition and not operand.is_def:
            dead = any(each.dead for each in definition.defs if each.name == operand.name)
            how = "its definition is marked dead" if dead else "it is first defined"
            message = f"{operand.name} has no value here: {how} on line {definition.line}"
            yield Finding(message, instruction, operand)


@function_rule("needs_liveness")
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
    if context.properties.tracks_liveness:
        yield from _reads_after_kills(context)


@function_rule("needs_liveness", severity=Severity.WARNING)
def stale_kill_flag(context: FunctionContext) -> Iterator[Finding]:
    """A virtual register is read after a use that is marked `killed`. llc does not check this
    without `tracksRegLiveness: true`, but a pass that trusts the flag goes wrong.

    Bad:
        %0:gpr64 = MOVi64imm 1
        $x0 = COPY killed %0
        $x1 = COPY %0
    Good:
        %0:gpr64 = MOVi64imm 1
        $x0 = COPY %0
        $x1 = COPY killed %0
    """
    if not context.properties.tracks_liveness:
        yield from _reads_after_kills(context)


def _reads_after_kills(context: FunctionContext) -> Iterator[Finding]:
    liveness = context.once(_reads)
    kills = {
        (id(kill), read.operand.name): (read, kill) for read, kill in liveness.after_kill[::-1]
    }
    for read, position in context.once(_lost_values):
        if kill := liveness.killed[position].get(read.operand.name):
            kills.setdefault((id(kill), read.operand.name), (read, kill))
    for read, kill in kills.values():
        message = f"{read.operand.name} is read here, but killed on line {kill.line}"
        yield Finding(message, read.instruction, read.operand)


@function_rule("needs_liveness", "has_branches")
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
    for read, position in context.once(_lost_values) if context.properties.tracks_liveness else ():
        name = read.operand.name
        definition = context.vregs[name].definition
        if position == 0 and definition:
            if name in context.once(_reads).def_block:
                reason = f"a path from the entry avoids its definition on line {definition.line}"
            else:
                reason = f"its value from line {definition.line} does not leave that block"
            yield Finding(
                f"{name} may have no value here: {reason}", read.instruction, read.operand
            )


def _phi_reads(context: FunctionContext) -> Iterator[tuple[Read, int]]:
    """Each read by a PHI, with the position of the incoming block."""
    if context.properties.no_phis:
        return
    for position, block in enumerate(context.blocks):
        for phi in takewhile(lambda each: each.is_phi, block.instructions):
            for value, source in phi_inputs(phi):
                if value.reads:
                    yield Read(position, phi, value), context.cfg.position[source.number]


def _is_surely_live_out(context: FunctionContext, name: str, position: int) -> bool:
    """Whether dominance alone shows that a register is live out of a block."""
    reads = context.once(_reads)
    def_block = reads.def_block.get(name)
    return (
        def_block is not None
        and name not in reads.ever_killed
        and context.dominators.dominates(def_block, position)
    )


def _lost_values(context: FunctionContext) -> list[tuple[Read, int]]:
    """The reads whose value is lost on some path, each with the block that loses it.

    That block either kills the register, or is the entry block and does not define it.
    """
    survey = context.survey
    if not (
        survey.vregs and (survey.needs_liveness or survey.has_branches) and context.has_sure_cfg
    ):
        return []
    reads, cfg = context.once(_reads), context.cfg
    def_blocks, killed, dominates = reads.def_block, reads.ever_killed, context.dominators.dominates
    wants = []
    for read in reads.incoming:
        name, position = read.operand.name, read.position
        def_block = def_blocks.get(name, position)
        if def_block == position or name in killed or not dominates(def_block, position):
            wants.append((read, cfg.predecessors[position]))
    wants += [(read, [source]) for read, source in _phi_reads(context) if read.operand.is_virtual]
    found = []
    seen: defaultdict[str, set[int]] = defaultdict(set)
    for read, sources in wants:
        name = read.operand.name
        if not all(_is_surely_live_out(context, name, source) for source in sources):
            passed = reads.passed_blocks(cfg, name, sources, seen[name])
            found += [(read, each) for each in passed if each == 0 or name in reads.killed[each]]
    return found


@function_rule(*PHIS)
def phi_value_not_live_out(context: FunctionContext) -> Iterator[Finding]:
    """A PHI's incoming value is live out of its incoming block.

    llc computes liveness only with `tracksRegLiveness: true`. Without it, no register is live out,
    so llc refuses every PHI that has a value.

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
    if not context.has_sure_cfg:
        return
    reachable = context.cfg.reachable
    for (position, phi, value), source in _phi_reads(context):
        if position not in reachable or source not in reachable:
            continue
        if not context.properties.tracks_liveness:
            if id(phi) not in context.faulty:
                yield Finding("llc accepts a PHI's values only with 'tracksRegLiveness: true'", phi)
                return
        elif not _is_live_out(context, value, source):
            number = context.blocks[source].number
            yield Finding(f"{value.name} has no value at the end of bb.{number}", phi, value)


def _is_live_out(context: FunctionContext, value: Register, source: int) -> bool:
    """Whether a register may be live out of a block. One that is never defined counts as live."""
    if not value.is_virtual:
        physical = context.once(physical_reads)
        return physical is None or value.name[1:] in physical.live_out[source]
    liveness, name = context.once(_reads), value.name
    is_defined = context.vregs[name].definition is not None
    return (
        not is_defined
        or _is_surely_live_out(context, name, source)
        or liveness.may_be_live_out(context.cfg, name, source)
    )
