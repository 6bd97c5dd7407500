"""The opcodes, flags and constants from which computations are made."""

from mirtool.dialect import Dialect
from mirtool.fuzz.dice import Dice


def _opcodes(names: str) -> tuple[str, ...]:
    return tuple(f"G_{name}" for name in names.split())


FAMILIES = tuple(
    map(
        _opcodes,
        (
            "ADD SUB",
            "ADD SUB MUL SHL XOR",
            "AND OR XOR",
            "SHL LSHR ASHR AND",
            "SHL LSHR ASHR OR SEXT_INREG ZEXT SEXT TRUNC",
            "ZEXT SEXT TRUNC ADD AND FREEZE",
            "SELECT SELECT SUB ZEXT SEXT XOR",
            "SELECT SMIN SMAX UMIN UMAX ABS SCMP UCMP",
            "ROTL ROTR FSHL FSHR BSWAP BITREVERSE OR",
            "SDIV UDIV SREM UREM MUL UMULH SMULH",
            "UADDO USUBO SADDO SSUBO UMULO SMULO UADDE USUBE SADDE SSUBE",
            "UADDSAT SADDSAT USUBSAT SSUBSAT USHLSAT SSHLSAT ABDS ABDU",
            "CTLZ CTTZ CTPOP CTLS CTLZ_ZERO_UNDEF CTTZ_ZERO_UNDEF "
            "CTLZ_ZERO_POISON CTTZ_ZERO_POISON",
        ),
    )
)
"""Opcodes that combines match together. A function draws from one or two families, so that the
same few opcodes nest in every order. Each LLVM uses those of them that it has."""
VECTOR_FAMILY = _opcodes(
    "BUILD_VECTOR INSERT_VECTOR_ELT EXTRACT_VECTOR_ELT SHUFFLE_VECTOR VECREDUCE_ADD VECREDUCE_AND "
    "VECREDUCE_OR VECREDUCE_XOR VECREDUCE_SMAX VECREDUCE_UMIN"
)
CONDITIONS = _opcodes("ICMP ICMP ICMP ICMP ICMP ICMP AND OR XOR")
"""The opcodes that give a value of one bit."""
SHIFTS = _opcodes("SHL LSHR ASHR USHLSAT SSHLSAT")
"""The shifts, which give poison unless their amount is below the width."""

POISON_FLAGS = {
    "nuw": _opcodes("ADD SUB MUL SHL TRUNC"),
    "nsw": _opcodes("ADD SUB MUL SHL TRUNC"),
    "exact": _opcodes("LSHR ASHR SDIV UDIV"),
    "nneg": _opcodes("ZEXT"),
    "disjoint": _opcodes("OR"),
    "samesign": _opcodes("ICMP"),
}
"""Each flag that can make a result poison, with the opcodes that take it."""


def poison_flags(opcode: str, dialect: Dialect | None = None) -> list[str]:
    """The flags with which an opcode can give poison: those of `dialect`, else of every LLVM."""
    flags = (flag for flag, opcodes in POISON_FLAGS.items() if opcode in opcodes)
    return [f for f in flags if f in ("nuw", "nsw", "exact") or (dialect and dialect.has(f))]


def constant(dice: Dice, bits: int) -> int:
    """A number of the kind that combines look for, as a signed integer of that width."""
    power, sign = 1 << dice.below(bits), 1 << bits - 1
    small = 0, 1, -1, dice.between(2, 9), -dice.between(2, 9), bits - 1
    masks = power, power - 1, -power, sign, sign - 1, power * dice.between(1, 255)
    return (dice.pick((*small, *masks)) + sign) % (2 * sign) - sign
