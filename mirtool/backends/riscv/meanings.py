"""RISC-V's own generic opcodes, which stand for the instructions that work on 32 bits."""

from collections.abc import Callable

from mirtool.interpreter.domain.terms import Term, concat
from mirtool.interpreter.opcodes.bits import zeros
from mirtool.interpreter.step import Step, lanewise

_WORD_OPERATIONS: dict[str, Callable[..., Term]] = {
    "G_SLLW": lambda a, by: a << (by & 31),
    "G_SRLW": lambda a, by: a >> (by & 31),
    "G_SRAW": lambda a, by: a.ashr(by & 31),
    "G_ROLW": lambda a, by: a << (by & 31) | a >> (-by & 31),
    "G_RORW": lambda a, by: a >> (by & 31) | a << (-by & 31),
    "G_DIVW": lambda a, b: b.eq(0).choose(-1, a.divide(b, signed=True)),
    "G_DIVUW": Term.divide,
    "G_REMUW": Term.remainder,
    "G_CLZW": lambda a: zeros(a, leading=True).resize(32),
    "G_CTZW": lambda a: zeros(a, leading=False).resize(32),
    "G_CLSW": lambda a: zeros(a.sign.choose(~a, a), leading=True).resize(32) - 1,
}


@lanewise(*_WORD_OPERATIONS, target="RISCV")
def word_operation(step: Step, *sources: Term) -> Term:
    result = _WORD_OPERATIONS[step.opcode](*(source.resize(32) for source in sources))
    return result.resize(step.width, signed=True)


@lanewise("G_BREV8", target="RISCV")
def reverse_each_byte(step: Step, a: Term) -> Term:
    return concat(bit for byte in a.split(8) for bit in reversed(byte.split(1)))
