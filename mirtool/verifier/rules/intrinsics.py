"""Rules about G_INTRINSIC and its kin."""

from collections.abc import Iterator

from mirtool.model import Intrinsic
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule
from mirtool.rulekit.typed import result_count

INTRINSIC_OPCODES = {
    (False, False): "G_INTRINSIC",
    (False, True): "G_INTRINSIC_W_SIDE_EFFECTS",
    (True, False): "G_INTRINSIC_CONVERGENT",
    (True, True): "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS",
}
"""By whether the intrinsic is convergent, and whether it touches memory."""


@instruction_rule(*INTRINSIC_OPCODES.values(), stage=Stage.OPERANDS)
def missing_intrinsic(context: InstructionContext) -> Iterator[Finding]:
    """The first operand after the results says which intrinsic is meant.

    Bad:
        G_INTRINSIC_W_SIDE_EFFECTS 0
    Good:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.hint), 0
    """
    index = result_count(context)
    if index == len(context.operands) or not isinstance(context.operands[index], Intrinsic):
        yield context.finding(f"{context.opcode} must start with 'intrinsic(@llvm.NAME)'", index)


@instruction_rule(*INTRINSIC_OPCODES.values())
def wrong_intrinsic_opcode(context: InstructionContext) -> Iterator[Finding]:
    """The opcode says whether its intrinsic touches memory, and whether it is convergent.
    `check --fix` puts in the right one.

    Bad:
        G_INTRINSIC intrinsic(@llvm.aarch64.hint), 0
    Good:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.hint), 0
    """
    operand = context.operands[result_count(context)]
    assert isinstance(operand, Intrinsic)
    intrinsic = context.function.selection.tables.find_intrinsic(operand.name)
    if intrinsic is None:
        return
    has_effects = intrinsic.reads_memory or intrinsic.writes_memory
    wanted = INTRINSIC_OPCODES[intrinsic.is_convergent, has_effects]
    if wanted != context.opcode:
        memory = "touches memory" if has_effects else "touches no memory"
        convergence = "is convergent" if intrinsic.is_convergent else "is not convergent"
        message = f"@{operand.name} {memory} and {convergence}, so it needs {wanted}"
        yield Finding(message, context.instruction, text=context.opcode, suggestion=wanted)
