"""Rules about the operands that a target parses itself: mnemonics and custom memory."""

from collections.abc import Iterator

from mirtool.backends import backend_for
from mirtool.model import CustomArea, Mnemonic
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule


@function_rule(CustomArea, stage=Stage.PARSER)
def unknown_custom_memory(context: FunctionContext) -> Iterator[Finding]:
    """Only AMDGPU has `custom` memory. On any other target, llc crashes on it.

    Bad:
        STRXui $x0, $x1, 0 :: (store (s64) into custom "GWSResource")
    Good:
        STRXui $x0, $x1, 0 :: (store (s64))
    """
    target = context.family.target.name if context.family else None
    if not backend_for(target).has_custom_memory:
        for instruction, area in context.survey.others.get(CustomArea, ()):
            message = f"{target} has no custom memory, and so no '{area.name}'"
            yield Finding(message, instruction, text="custom")


@function_rule(Mnemonic, stage=Stage.PARSER)
def invalid_mnemonic(context: FunctionContext) -> Iterator[Finding]:
    """Only some of AMDGPU's immediates can be written in words: that of S_DELAY_ALU, and from LLVM
    23 the counters of the waits. A counter that is not waited for is left out.

    Bad (-mtriple=amdgcn -mcpu=gfx1100):
        S_DELAY_ALU .id0_VALU_1
    Good:
        S_DELAY_ALU .id0_VALU_DEP_1
    """
    if (subtarget := context.subtarget) is None:
        return
    backend = backend_for(subtarget.target.name)
    for instruction, operand in context.survey.others.get(Mnemonic, ()):
        if instruction.opcode in context.opcodes:
            if message := backend.mnemonic_fault(subtarget, instruction.opcode, operand.name):
                yield Finding(message, instruction, operand)
