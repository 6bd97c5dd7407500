"""Rules about an instruction's flags, memory operands and attachments."""

from collections.abc import Iterator

from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import OpcodeFlag


@instruction_rule(stage=Stage.PARSER, needs="an alignment divides its offset")
def misaligned_offset(context: InstructionContext) -> Iterator[Finding]:
    """`align` gives the alignment of the access, so it divides the offset. The alignment of the
    base pointer is written `basealign`.

    Bad:
        $w0 = LDRWui $x1, 1 :: (load (s32) from stack + 4, align 8)
    Good:
        $w0 = LDRWui $x1, 1 :: (load (s32) from stack + 4, basealign 8)
    """
    for memory in context.instruction.memory:
        if memory.align and memory.offset % memory.align:
            message = f"an offset of {memory.offset} is not aligned to {memory.align}"
            text = f"align {memory.align}"
            yield Finding(
                f"{message}; did you mean 'base{text}'?",
                context.instruction,
                None,
                text,
                f"base{text}",
            )


@instruction_rule(when=lambda opcode: opcode.name not in (*INLINE_ASM, "BUNDLE"))
def impossible_memory_operand(context: InstructionContext) -> Iterator[Finding]:
    """A memory operand loads or stores only if its opcode can.

    Bad:
        $x0 = LDRXui $x1, 0 :: (store (s64))
    Good:
        $x0 = LDRXui $x1, 0 :: (load (s64))
    """
    flags = context.description.flags
    for memory in context.instruction.memory:
        for word, does, may in (
            ("load", memory.load, flags & OpcodeFlag.MAY_LOAD),
            ("store", memory.store, flags & OpcodeFlag.MAY_STORE),
        ):
            if does and not may:
                message = (
                    f"{context.opcode} cannot {word}, but its memory operand says that it does"
                )
                yield Finding(message, context.instruction, text=word)
                return


@instruction_rule(when=lambda opcode: not opcode.flags & OpcodeFlag.CONVERGENT)
def needless_noconvergent(context: InstructionContext) -> Iterator[Finding]:
    """`noconvergent` is only for opcodes that are convergent otherwise.

    Bad:
        $x0 = noconvergent COPY $x1
    Good:
        $x0 = COPY $x1
    """
    if "noconvergent" in context.instruction.flags:
        message = f"{context.opcode} is never convergent"
        yield Finding(message, context.instruction, text="noconvergent")


@instruction_rule("DBG_VALUE", "DBG_VALUE_LIST")
def missing_debug_location(context: InstructionContext) -> Iterator[Finding]:
    """A debug value with all four operands needs a `debug-location`.

    Bad:
        DBG_VALUE $x0, $noreg, 0, 0
    Good:
        DBG_VALUE $x0, $noreg
    """
    if len(context.operands) == 4 and context.instruction.debug_location is None:
        yield context.finding(f"{context.opcode} needs a 'debug-location'")


@instruction_rule(when=lambda opcode: opcode.flags & OpcodeFlag.META)
def numbered_meta_instruction(context: InstructionContext) -> Iterator[Finding]:
    """An instruction that emits no code makes no value that debug information could refer to.

    Bad:
        $x0 = IMPLICIT_DEF debug-instr-number 1
    Good:
        $x0 = MOVi64imm 0, debug-instr-number 1
    """
    if context.instruction.debug_instr_number:
        message = f"{context.opcode} emits no code, so it cannot have a 'debug-instr-number'"
        yield Finding(message, context.instruction, text="debug-instr-number")
