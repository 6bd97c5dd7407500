"""X86's own rules."""

from collections.abc import Iterator

from mirtool.backends.ranges import check_range, signed
from mirtool.diagnostics import Severity
from mirtool.model.operands import NO_REGISTER
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OperandKind

_FORM = 0x7F
_MEMORY_FORMS = frozenset((19, 20, *range(22, 40)))
"""The encodings with a ModRM byte that addresses memory, as `Opcode.ts_flags` numbers them."""
_IMMEDIATE_BITS = {1: 8, 4: 16, 6: 32, 8: 32}
_SIGN_EXTENDED = 8
"""The kinds of immediate, likewise."""
_SCALES = range(1, 3), range(4, 9, 4)


def _has_address(opcode: Opcode) -> bool:
    return opcode.ts_flags & _FORM in _MEMORY_FORMS


def _base_index(opcode: Opcode) -> int:
    """Where the address starts. That of LEA is not declared as one, and comes last."""
    kinds = [operand.kind for operand in opcode.operands]
    return kinds.index(OperandKind.MEMORY) if OperandKind.MEMORY in kinds else len(kinds) - 5


@instruction_rule(when=_has_address, target="X86")
def x86_address(context: InstructionContext) -> Iterator[Finding]:
    """An address is a base, a scale, an index, a displacement and a segment. The scale of an
    index is 1, 2, 4 or 8, and the displacement has 32 bits and a sign.

    Bad (-mtriple=x86_64):
        $eax = MOV32rm $rdi, 3, $rsi, 0, $noreg
    Good:
        $eax = MOV32rm $rdi, 4, $rsi, 0, $noreg
    """
    base = _base_index(context.description)
    scale, index, displacement = base + 1, base + 2, base + 3
    if context.register(base) is None or context.immediate(displacement) is None:
        return
    if context.name(index) != NO_REGISTER:
        if context.immediate(scale) is None:
            message = f"the scale of {context.opcode} is a number, not {context.name(scale)}"
            yield context.finding(message, scale)
        yield from check_range(context, scale, "the scale", *_SCALES)
    yield from check_range(context, displacement, "the displacement", signed(32))


def _immediate_kind(opcode: Opcode) -> int:
    return opcode.ts_flags >> 18 & 0xF


@instruction_rule(
    when=lambda opcode: _immediate_kind(opcode) in _IMMEDIATE_BITS,
    target="X86",
    severity=Severity.WARNING,
)
def x86_truncated_immediate(context: InstructionContext) -> Iterator[Finding]:
    """An immediate is too wide for its encoding. llc accepts it, and emits another value.

    Bad (-mtriple=x86_64):
        $rax = MOV64ri32 4294967295
    Good:
        $rax = MOV64ri 4294967295
    """
    kind, declared = _immediate_kind(context.description), context.description.operands
    numbers = [index for index, each in enumerate(declared) if each.kind is OperandKind.IMMEDIATE]
    values = signed(_IMMEDIATE_BITS[kind])
    if kind != _SIGN_EXTENDED:
        values = range(values.start, 2 * values.stop)
    if len(numbers) == 1:
        yield from check_range(context, numbers[0], "the immediate", values)
