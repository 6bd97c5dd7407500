"""How physical registers overlap, by the names that operands give them."""

from functools import lru_cache

from mirtool.model import CustomRegisterMask, Operand, RegisterMask
from mirtool.target import Target


class _Subregisters(dict[str, frozenset[str]]):
    """Maps `$name` to the register and its subregisters, without `$`; empty if it is unknown."""

    def __init__(self, target: Target) -> None:
        self.registers = target.registers

    def __missing__(self, name: str) -> frozenset[str]:
        register = self.registers.get(name[1:])
        parts = self[name] = register.subregs | {register.name} if register else frozenset()
        return parts


parts_of = lru_cache(maxsize=64)(_Subregisters)


def preserved_by(operand: Operand, target: Target) -> frozenset[str] | None:
    """The registers, without `$`, that a mask preserves. None if the operand is no known mask."""
    if type(operand) is CustomRegisterMask:
        return frozenset(name[1:] for name in operand.registers)
    if type(operand) is RegisterMask and (mask := target.register_masks.get(operand.name)):
        return mask.preserved
    return None
