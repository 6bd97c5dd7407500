"""Rules about a block: the order of its instructions, its PHIs, successors and live-ins."""

from collections.abc import Iterator

from mirtool.analysis.def_use import phi_inputs, phis
from mirtool.analysis.survey import PHIS
from mirtool.diagnostics import Severity
from mirtool.model import BlockRef, Register, StackRef
from mirtool.model.names import quote_symbol
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, function_rule, instruction_rule
from mirtool.target import OpcodeFlag

_SCOPED_PERSONALITIES = (
    *("__CxxFrameHandler3", "__C_specific_handler", "_except_handler3", "_except_handler4"),
    *("ProcessCLRException", "__gxx_wasm_personality_v0"),
)


@function_rule()
def instruction_after_terminator(context: FunctionContext) -> Iterator[Finding]:
    """Only terminators can follow a block's first terminator. Debug instructions are no exception.

    Bad:
        RET_ReallyLR
        $x0 = COPY $x1
    Good:
        $x0 = COPY $x1
        RET_ReallyLR
    """
    for position in range(len(context.blocks)):
        first = None
        for head, flags in context.bundles(position):
            if flags & OpcodeFlag.TERMINATOR:
                first = first or head
            elif (
                first and first.opcode != "G_INVOKE_REGION_START" and head.opcode in context.opcodes
            ):
                message = (
                    f"{head.opcode} follows the terminator {first.opcode} on line {first.line}"
                )
                yield Finding(message, head)
                break


@function_rule(*PHIS)
def misplaced_phi(context: FunctionContext) -> Iterator[Finding]:
    """A block's PHIs come before all of its other instructions, and share no bundle with them.

    Bad:
        %0:gpr64 = COPY $x0
        %1:gpr64 = PHI
    Good:
        %1:gpr64 = PHI
        %0:gpr64 = COPY $x0
    """
    for block in context.blocks:
        other = None
        for instruction in block.instructions:
            if not instruction.is_phi:
                if other is None and instruction.in_bundle:
                    yield Finding(f"{instruction.opcode} cannot be bundled with a PHI", instruction)
                other = other or instruction
            elif other:
                yield Finding(
                    f"a PHI cannot follow {other.opcode} on line {other.line}", instruction
                )
                break


@instruction_rule(*PHIS, stage=Stage.OPERANDS)
def malformed_phi(context: InstructionContext) -> Iterator[Finding]:
    """A PHI defines one virtual register, and takes pairs of a register and a block.

    Bad:
        bb.0:
          %0:gpr64 = COPY $x0
        bb.1:
          %1:gpr64 = PHI %bb.0, %0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
          bb.1:
            %1:gpr64 = PHI %0, %bb.0
    """
    for index, operand in enumerate(context.operands):
        if index and index % 2 == 0:
            problem = "" if isinstance(operand, BlockRef) else "stands where a block belongs"
        elif not isinstance(operand, Register):
            problem = "stands where a register belongs"
        elif index == 0 and not operand.is_virtual:
            problem = "cannot be a PHI's result, which is a virtual register"
        elif (
            operand.implicit
            or operand.internal
            or operand.early_clobber
            or operand.tied_def is not None
        ):
            problem = "has a flag that no operand of a PHI can have"
        else:
            problem = "has no block after it" if 0 < index == len(context.operands) - 1 else ""
        if problem:
            yield context.finding(f"{context.name(index)} {problem}", index)
            return


@function_rule(*PHIS)
def phi_predecessor_mismatch(context: FunctionContext) -> Iterator[Finding]:
    """A PHI has a value for each predecessor of its block, and for no other block.

    Bad:
        bb.0:
        bb.1:
          %1:gpr64 = PHI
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
    cfg = context.cfg
    for position, block in enumerate(cfg.blocks):
        predecessors = {cfg.blocks[each].number for each in cfg.predecessors[position]}
        reported = set()
        for phi in phis(block):
            named = {source.number: source for _, source in phi_inputs(phi)}
            if non_predecessors := named.keys() - predecessors:
                number = min(non_predecessors)
                finding = Finding(
                    f"bb.{number} is not a predecessor of bb.{block.number}", phi, named[number]
                )
            elif context.properties.failed_isel:
                continue  # The IRTranslator fills in PHIs last, and may have given up first.
            elif position in cfg.reachable and (missing := predecessors - named.keys()):
                number = min(missing)
                finding = Finding(f"the PHI has no value for the predecessor bb.{number}", phi)
            else:
                continue
            if number in reported:  # Report a wrong edge once, and not for each PHI.
                context.faulty.add(id(phi))
            elif id(phi) not in context.faulty:
                reported.add(number)
                yield finding


@function_rule(*PHIS, severity=Severity.WARNING)
def conflicting_phi_values(context: FunctionContext) -> Iterator[Finding]:
    """A PHI has two different values for one predecessor. llc accepts that, and may use either.

    Bad:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
            %1:gpr64 = MOVi64imm 2
          bb.1:
            %2:gpr64 = PHI %0, %bb.0, %1, %bb.0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            %0:gpr64 = MOVi64imm 1
          bb.1:
            %2:gpr64 = PHI %0, %bb.0
    """
    for phi in filter(lambda each: each.is_phi, context.function.instructions()):
        values: dict[int, Register] = {}
        for value, source in phi_inputs(phi):
            first = values.setdefault(source.number, value)
            if (first.name, first.subreg) != (value.name, value.subreg):
                message = (
                    f"the PHI takes both {first.name} and {value.name} from bb.{source.number}"
                )
                yield Finding(message, phi, value)
                break


@function_rule("has_branches", needs_whole_body=False)
def duplicate_successor(context: FunctionContext) -> Iterator[Finding]:
    """A block lists each successor once, however many branches lead there.

    Bad:
        bb.0:
          successors: %bb.1, %bb.1
        bb.1:
    Good:
        bb.0:
          successors: %bb.1
        bb.1:
    """
    for block in context.blocks:
        seen = set()
        for edge in block.successors or ():
            if edge.number in seen:
                yield Finding(f"bb.{edge.number} is listed twice", block, "successors")
                break
            seen.add(edge.number)


@function_rule("labelled", needs_whole_body=False)
def several_landing_pads(context: FunctionContext) -> Iterator[Finding]:
    """A block unwinds to one landing pad, unless its exceptions use funclets or `setjmp`.

    Bad:
        --- |
          declare i32 @__gxx_personality_v0(...)
          define void @f() personality ptr @__gxx_personality_v0 { ret void }
        ---
        name: f
        body: |
          bb.0:
            successors: %bb.1, %bb.2
          bb.1 (landing-pad):
          bb.2 (landing-pad):
    Good:
        bb.0:
          successors: %bb.1, %bb.2
        bb.1:
        bb.2 (landing-pad):
    """
    pads = {block.number for block in context.blocks if "landing-pad" in block.flags}
    if len(pads) < 2 or not context.ir or context.ir.personality in _SCOPED_PERSONALITIES:
        return
    cfg, uses_sjlj = context.cfg, not context.family or context.family.uses_sjlj_exceptions
    uses_sjlj = uses_sjlj or context.selection.flag_value("exception-model") == "sjlj"
    for block, successors in zip(cfg.blocks, cfg.successors, strict=True):
        ir_block = context.ir.blocks.get(block.name or block.ir_block or 0)
        is_dispatch = uses_sjlj and ir_block and ir_block.terminator == "switch"
        if (
            len(pads.intersection(cfg.blocks[each].number for each in successors)) > 1
            and not is_dispatch
        ):
            yield Finding(f"bb.{block.number} has more than one landing pad", block, "successors")


@function_rule("has_branches", needs_whole_body=False)
def allocatable_live_in(context: FunctionContext) -> Iterator[Finding]:
    """While a function can have PHIs, values pass between blocks in virtual registers. Only the
    entry block, a landing pad and a target of `asm goto` can have an allocatable live-in.

    Bad:
        tracksRegLiveness: true
        noPhis: false
        body: |
          bb.0:
            liveins: $x0
          bb.1:
            liveins: $x0
    Good:
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $x0
          bb.1:
            liveins: $x0
    """
    family = context.family
    if family is None or context.properties.no_phis or not context.properties.tracks_liveness:
        return
    if PHIS.isdisjoint(context.survey.opcodes):
        if context.dialect.has("only a real PHI forbids allocatable live-ins"):
            return
    for block in context.blocks[1:]:
        if "landing-pad" in block.flags or "inlineasm-br-indirect-target" in block.flags:
            continue
        for live_in in block.liveins:
            register = family.registers.get(live_in.register[1:])
            if register and register.is_allocatable and register.name not in context.maybe_reserved:
                message = (
                    f"{live_in.register} cannot be live into this block while there can be PHIs"
                )
                yield Finding(message, block, "liveins", live_in.register)
                break


@function_rule("labelled", "stack", severity=Severity.WARNING, needs_whole_body=False)
def name_prints_unreadably(context: FunctionContext) -> Iterator[Finding]:
    """llc prints the names of blocks and stack objects without quotes. It cannot read such a name
    back if it has a character other than a letter, a digit, `-`, `_`, `.` or `$`.

    Bad:
        --- |
          define void @f() { "a, b": ret void }
        ---
        name: f
        body: |
          bb.0 (%ir-block."a, b"):
    Good:
        --- |
          define void @f() { a.b: ret void }
        ---
        name: f
        body: |
          bb.0 (%ir-block.a.b):
    """
    if context.dialect.has("a block's name in quotes"):
        return
    problem = "without quotes, and then cannot read it back"
    for block in context.blocks:
        name = block.ir_block
        if isinstance(name, str) and quote_symbol(name) != name:
            yield Finding(f"llc prints the name '{name}' {problem}", block, text=f'"{name}"')
    for slot in context.function.stack or ():
        if slot.name and quote_symbol(slot.name) != slot.name:
            if any(reference.id == slot.id for _, _, reference in context.references(StackRef)):
                yield Finding(
                    f"llc prints the name '{slot.name}' {problem}", slot, "name", slot.name
                )
