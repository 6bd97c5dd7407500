"""Rules about convergence control tokens."""

from collections.abc import Iterator

from mirtool.analysis import Loop, Loops
from mirtool.model import AsmFlags, Immediate, Instruction, Register
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import function_rule
from mirtool.syntax.keywords import ASM_FLAGS
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import OpcodeFlag

_ENTRY, _ANCHOR, _LOOP = _TOKEN_OPCODES = tuple(
    f"CONVERGENCECTRL_{kind}" for kind in ("ENTRY", "ANCHOR", "LOOP")
)


class _ConvergenceTokens:
    """The tokens of a function: the registers that a CONVERGENCECTRL instruction defines."""

    def __init__(self, context: FunctionContext) -> None:
        self.def_blocks: dict[str, int] = {}
        """For each token, the position of the block that defines it."""
        self.redefined: set[str] = set()
        first: dict[str, Instruction] = {}
        for position, block in enumerate(context.blocks):
            for instruction in block.instructions:
                for register in instruction.defs:
                    if first.setdefault(register.name, instruction) is not instruction:
                        self.redefined.add(register.name)
                    elif instruction.opcode in _TOKEN_OPCODES and register.is_virtual:
                        self.def_blocks[register.name] = position

    def used_by(self, instruction: Instruction) -> list[Register]:
        return [use for use in instruction.uses if use.name in self.def_blocks]


def _is_convergent(instruction: Instruction, flags: int) -> bool:
    if instruction.opcode in INLINE_ASM:
        match instruction.operands[1:2]:
            case [Immediate(value)] if value & ASM_FLAGS["isconvergent"]:
                return True
            case [AsmFlags(words)] if "isconvergent" in words:
                return True
    return bool(flags & OpcodeFlag.CONVERGENT) and "noconvergent" not in instruction.flags


@function_rule(*_TOKEN_OPCODES)
def misused_convergence_token(context: FunctionContext) -> Iterator[Finding]:
    """A token has one, explicit definition. In a function with tokens, each convergent operation
    uses exactly one, and no other operation any. CONVERGENCECTRL_ENTRY (in the entry block only)
    and CONVERGENCECTRL_LOOP come before the other convergent operations of their block.

    Bad (-mtriple=amdgcn):
        %0:sgpr_64 = CONVERGENCECTRL_ANCHOR
        S_BARRIER
    Good:
        %0:sgpr_64 = CONVERGENCECTRL_ANCHOR
        S_BARRIER implicit %0
    """
    tokens = context.once(_ConvergenceTokens)
    for position, block in enumerate(context.blocks):
        bundle_flags = {id(head): flags for head, flags in context.bundles(position)}
        earlier = None
        for instruction in block.instructions:
            if instruction.opcode not in context.opcodes:
                continue
            flags = bundle_flags.get(id(instruction)) or context.flags(instruction)
            is_convergent = _is_convergent(instruction, flags)
            fault = _use_fault(instruction, tokens.used_by(instruction), is_convergent)
            if not fault and instruction.opcode in _TOKEN_OPCODES:
                fault = _definition_fault(instruction, tokens, position, earlier)
            if fault:
                yield Finding(fault, instruction)
            if is_convergent:
                earlier = instruction


def _use_fault(instruction: Instruction, used: list[Register], is_convergent: bool) -> str | None:
    opcode = instruction.opcode
    takes_one = is_convergent and opcode not in (_ENTRY, _ANCHOR)
    if used and not takes_one:
        why = "starts a region of its own" if is_convergent else "is not convergent"
        return f"{opcode} {why}, so it cannot use the token {used[0].name}"
    if len(used) > 1:
        return f"{opcode} can use one token, not both {used[0].name} and {used[1].name}"
    if not used and (takes_one or opcode == _LOOP):
        return f"the function has convergence tokens, so the convergent {opcode} must use one"
    return None


def _definition_fault(
    instruction: Instruction, tokens: _ConvergenceTokens, position: int, earlier: Instruction | None
) -> str | None:
    opcode, results = instruction.opcode, instruction.defs
    if opcode == _ENTRY and position > 0:
        return f"{opcode} belongs in the entry block; elsewhere, use {_ANCHOR}"
    if opcode != _ANCHOR and earlier:
        return f"{opcode} must come before the convergent {earlier.opcode} of its block"
    if any(result.implicit for result in results):
        return f"{opcode} defines its token before '=', and nothing implicitly"
    if results and (results[0].name in tokens.redefined or not results[0].is_virtual):
        return f"the token {results[0].name} must be a virtual register with one definition"
    return None


@function_rule(*_TOKEN_OPCODES)
def token_out_of_reach(context: FunctionContext) -> Iterator[Finding]:
    """A token's definition dominates its uses, and a use closes the regions of all tokens defined
    after it. A token enters a cycle only through one CONVERGENCECTRL_LOOP in the cycle's header.

    Bad (-mtriple=amdgcn):
        %0:sgpr_64 = CONVERGENCECTRL_ANCHOR
        %1:sgpr_64 = CONVERGENCECTRL_ANCHOR
        S_BARRIER implicit %0
        S_BARRIER implicit %1
    Good:
        %0:sgpr_64 = CONVERGENCECTRL_ANCHOR
        %1:sgpr_64 = CONVERGENCECTRL_ANCHOR
        S_BARRIER implicit %1
        S_BARRIER implicit %0
    """
    if not context.has_sure_cfg:
        return
    cfg, dominates = context.cfg, context.dominators.dominates
    tokens, loops = context.once(_ConvergenceTokens), Loops(cfg)
    hearts: set[int] = set()
    live_in: dict[int, list[str]] = {}
    for position in cfg.reverse_post_order:
        live = list(live_in.get(position, ()))
        for instruction in cfg.blocks[position].instructions:
            for use in tokens.used_by(instruction)[:1]:
                def_block = tokens.def_blocks[use.name]
                if not dominates(def_block, position):
                    fault: str | None = "is not defined on every path to here"
                elif use.name not in live:
                    fault = "is not open here: it is defined later, or an older one was used since"
                else:
                    del live[live.index(use.name) + 1 :]
                    cycle = _outermost_without(loops.innermost(position), def_block)
                    fault = _cycle_fault(instruction, position, cycle, hearts)
                if fault and use.name not in tokens.redefined:
                    yield Finding(f"the token {use.name} {fault}", instruction, use)
            if instruction.opcode in _TOKEN_OPCODES:
                live += (each.name for each in instruction.defs if each.name in tokens.def_blocks)
        for successor in cfg.successors[position]:
            offered = [name for name in live if dominates(tokens.def_blocks[name], successor)]
            live_in[successor] = [each for each in live_in.get(successor, offered) if each in live]


def _outermost_without(loop: Loop | None, block: int) -> Loop | None:
    """The outermost of `loop` and its ancestors that does not contain `block`."""
    found = None
    while loop and block not in loop.blocks:
        found, loop = loop, loop.parent
    return found


def _cycle_fault(
    instruction: Instruction, position: int, cycle: Loop | None, hearts: set[int]
) -> str | None:
    """The fault, if any, of a use of a token that is defined outside `cycle`.

    `hearts` holds the headers of the cycles that already have their CONVERGENCECTRL_LOOP.
    """
    if cycle is None:
        return None
    if instruction.opcode != _LOOP:
        return f"comes from outside this cycle; pass it through {_LOOP}"
    if not cycle.is_reducible or cycle.header != position:
        return "must enter the cycle in a block that dominates all of it"
    if cycle.header in hearts:
        return f"enters a cycle that has its {_LOOP} already"
    hearts.add(cycle.header)
    return None
