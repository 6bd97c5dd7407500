"""Rules about inline assembly."""

from collections.abc import Iterator

from mirtool import model
from mirtool.model.operands import asm_group_size
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext, is_implicit
from mirtool.rulekit.rule import Stage, function_rule, instruction_rule
from mirtool.syntax.keywords import ASM_FLAGS
from mirtool.syntax.parse_instructions import INLINE_ASM

_METADATA = (model.MetadataRef, model.DIExpression)


def _group_size(context: InstructionContext, index: int) -> int | None:
    """How many operands the one at `index` describes; None if it starts no group."""
    if (flags := context.immediate(index)) is not None:
        return flags >> 3 & 0x1FFF
    is_group = isinstance(context.operands[index], model.AsmGroup)
    return asm_group_size(context.operands, index) if is_group else None


@instruction_rule(*INLINE_ASM, stage=Stage.OPERANDS)
def malformed_inline_asm(context: InstructionContext) -> Iterator[Finding]:
    """Inline assembly has its text, its flags, and then groups: a number whose bits 3 to 15 count
    the operands that follow it. After them come only metadata and implicit registers.

    Bad:
        INLINEASM &"nop", 1, $x0
    Good:
        INLINEASM &"nop", 1, 9, $x0
    """
    operands, flags = context.operands, context.immediate(1)
    limit = 128 if context.dialect.has("inline assembly may unwind") else 64
    if len(operands) < 2 or not isinstance(operands[0], model.ExternalSymbol):
        yield context.finding(
            f"{context.opcode} starts with text and flags, as in '&\"nop\", 1'", 0
        )
    elif not isinstance(operands[1], model.AsmFlags) and (flags is None or not 0 <= flags < limit):
        message = f"the flags after the text are a number below {limit}, not {context.name(1)}"
        yield context.finding(message, 1)
    else:
        yield from _check_groups(context)


def _check_groups(context: InstructionContext) -> Iterator[Finding]:
    operands = context.operands
    index = 2
    while index < len(operands) and (size := _group_size(context, index)) is not None:
        left = len(operands) - index - 1
        if size > left:
            message = f"the group {context.name(index)} has {size} operands, but {left} follow"
            yield context.finding(message, index)
        index += 1 + size
    if index < len(operands) and isinstance(operands[index], _METADATA):
        index += 1
    for rest in range(index, len(operands)):
        if not is_implicit(operands[rest]):
            message = f"{context.name(rest)} is in no group, so it must be an implicit register"
            yield context.finding(message, rest)
            return


@instruction_rule(*INLINE_ASM)
def undeclared_asm_memory(context: InstructionContext) -> Iterator[Finding]:
    """Inline assembly has a memory operand that loads only with the flag 8 (`mayload`), and one
    that stores only with 16 (`maystore`).

    Bad:
        INLINEASM &"", 1 :: (load (s64))
    Good:
        INLINEASM &"", 9 :: (load (s64))
    """
    flags, number = context.operands[1], context.immediate(1) or 0
    words = flags.words if isinstance(flags, model.AsmFlags) else ()
    for verb in ("load", "store"):
        bit = ASM_FLAGS[f"may{verb}"]
        is_declared = number & bit or f"may{verb}" in words
        if not is_declared and any(getattr(each, verb) for each in context.instruction.memory):
            yield context.finding(
                f"for the assembly to {verb}, its flags need {bit} (may{verb})", 1
            )


@function_rule("INLINEASM_BR")
def asm_target_not_successor(context: FunctionContext) -> Iterator[Finding]:
    """The blocks to which INLINEASM_BR may jump are among its block's successors.

    Bad:
        bb.0:
          successors: %bb.1
          INLINEASM_BR &"", 1, 13, %bb.2
        bb.1:
          RET_ReallyLR
        bb.2 (machine-block-address-taken, inlineasm-br-indirect-target):
          RET_ReallyLR
    Good:
        bb.0:
          successors: %bb.1, %bb.2
          INLINEASM_BR &"", 1, 13, %bb.2
        bb.1:
          RET_ReallyLR
        bb.2 (machine-block-address-taken, inlineasm-br-indirect-target):
          RET_ReallyLR
    """
    if not context.has_sure_cfg:
        return
    cfg = context.cfg
    for block, successors in zip(cfg.blocks, cfg.successors, strict=True):
        for instruction in block.instructions:
            if instruction.opcode != "INLINEASM_BR":
                continue
            for target in instruction.operands:
                if type(target) is model.BlockRef and cfg.position[target.number] not in successors:
                    message = f"add %bb.{target.number} to the successors of bb.{block.number}"
                    yield Finding(f"the assembly may jump there, so {message}", instruction, target)
