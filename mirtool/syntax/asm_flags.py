"""The numbers that stand for the flags and the operand groups of inline assembly."""

from collections.abc import Iterable

from mirtool.syntax.keywords import ASM_FLAGS, ASM_ROLES

MEMORY_CONSTRAINTS = (
    *("es", "i", "k", "m", "o", "v", "A", "Q", "R", "S", "T", "Um", "Un", "Uq", "Us", "Ut"),
    *("Uv", "Uy", "X", "Z", "ZB", "ZC", "Zy", "p", "ZQ", "ZR", "ZS", "ZT"),
)
"""The memory constraints, in the order of their numbers since LLVM 18."""
TIED = 1 << 31
"""The bit that marks an operand group as tied to an earlier one."""


def flags_word(words: Iterable[str]) -> int:
    """The immediate that encodes flags such as `sideeffect`."""
    return sum(ASM_FLAGS.get(word, 0) for word in set(words))


def group_word(
    role: str,
    size: int,
    *,
    constraint: int | None = None,
    tied_to: int | None = None,
    foldable: bool = False,
) -> int:
    """The operand that starts a group of `size` operands.

    `constraint` is the number of a register class, or an index into `MEMORY_CONSTRAINTS`.
    """
    word = (*ASM_ROLES, "func").index(role) + 1 | size << 3 | foldable << 30
    if tied_to is not None:
        return word | TIED | tied_to << 16
    return word if constraint is None else word | constraint + 1 << 16
