"""Rules about G_INTRINSIC and its variants."""

from collections.abc import Iterator

from mirtool.generic import INTRINSIC_OPCODES, intrinsic_opcode
from mirtool.model import Intrinsic
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import Stage, instruction_rule


@instruction_rule(*INTRINSIC_OPCODES.values(), stage=Stage.OPERANDS)
def missing_intrinsic(context: InstructionContext) -> Iterator[Finding]:
    """The first operand after the results says which intrinsic is meant.

    Bad:
        G_INTRINSIC_W_SIDE_EFFECTS 0
    Good:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.hint), 0
    """
    index = context.result_count
    if index == len(context.operands) or not isinstance(context.operands[index], Intrinsic):
        yield context.finding(f"{context.opcode} must start with 'intrinsic(@llvm.NAME)'", index)


@instruction_rule(*INTRINSIC_OPCODES.values(), needs="convergent intrinsics have their own opcodes")
def wrong_intrinsic_opcode(context: InstructionContext) -> Iterator[Finding]:
    """The opcode says whether its intrinsic touches memory, and whether it is convergent.

    Bad:
        G_INTRINSIC intrinsic(@llvm.aarch64.hint), 0
    Good:
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.hint), 0
    """
    operand = context.operands[context.result_count]
    assert isinstance(operand, Intrinsic)
    intrinsic = context.tables.find_intrinsic(operand.name)
    if intrinsic is None:
        return
    if (wanted := intrinsic_opcode(intrinsic)) != context.opcode:
        has_effects = intrinsic.reads_memory or intrinsic.writes_memory
        memory = "touches memory" if has_effects else "touches no memory"
        convergence = "is convergent" if intrinsic.is_convergent else "is not convergent"
        message = f"@{operand.name} {memory} and {convergence}, so it needs {wanted}"
        yield Finding(message, context.instruction, text=context.opcode, suggestion=wanted)
