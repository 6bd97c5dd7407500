"""The answers that hold for a target that has none of its own."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirtool.verifier.context import FunctionContext
    from mirtool.verifier.instruction import InstructionContext


class Backend:
    """A target's own answers. Registers are named without `$`."""

    def reserved(self, context: "FunctionContext") -> frozenset[str]:
        """The registers that the function is sure to reserve."""
        return context.subtarget.reserved if context.subtarget else frozenset()

    def maybe_reserved(self, context: "FunctionContext") -> frozenset[str]:
        """Those, and the ones that it may reserve."""
        return context.subtarget.maybe_reserved if context.subtarget else frozenset()

    def callee_saved(self, context: "FunctionContext") -> frozenset[str]:
        """The registers that the function's calling convention may have it preserve."""
        return frozenset(context.subtarget.callee_saved if context.subtarget else ())

    def implicit_register(self, context: "FunctionContext", name: str) -> str:
        """The register that llc puts in place of an implicit operand once it has read a file."""
        return name

    def allows_register_as_target(self, context: "InstructionContext", index: int) -> bool:
        """Whether a register can stand for an operand that is relative to the program counter."""
        return False
