"""SystemZ's own rules."""

from collections.abc import Iterator

from mirtool.model import FixedStackRef, Register, StackRef
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OperandKind


def _has_address(opcode: Opcode) -> bool:
    return any(operand.kind is OperandKind.MEMORY for operand in opcode.operands)


@instruction_rule(when=_has_address, target="SystemZ")
def systemz_address(context: InstructionContext) -> Iterator[Finding]:
    """An address has a register or a stack object for its base and index, and a number for its
    displacement and length.

    Bad (-mtriple=s390x):
        $r2d = LG $r3d, $noreg, 8
    Good:
        $r2d = LG $r3d, 8, $noreg
    """
    for index, declared in enumerate(context.description.operands):
        if declared.kind is not OperandKind.MEMORY:
            continue
        if declared.register_class:
            fits = isinstance(context.operands[index], Register | StackRef | FixedStackRef)
        else:
            fits = context.immediate(index) is not None
        if not fits:
            wanted = "a register or a stack object" if declared.register_class else "a number"
            message = f"this part of the address of {context.opcode} is {wanted}"
            yield context.finding(f"{message}, not {context.name(index)}", index)
            return
