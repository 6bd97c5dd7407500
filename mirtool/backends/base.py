"""The questions that a target answers, and the answers that many share."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from mirtool.backends import conventions, exits
from mirtool.backends.exits import Branch, Exit, Role
from mirtool.backends.frame import Frame
from mirtool.model import Block, Instruction
from mirtool.target import Subtarget

if TYPE_CHECKING:
    from mirtool.rulekit.context import FunctionContext
    from mirtool.rulekit.instruction import InstructionContext


class Backend:
    """The answers for a target of which only the tables are known. Registers have no `$`."""

    def reserved(self, context: "FunctionContext") -> frozenset[str]:
        """The registers that the function is sure to reserve."""
        return context.subtarget.reserved if context.subtarget else frozenset()

    def maybe_reserved(self, context: "FunctionContext") -> frozenset[str]:
        """Those, and the ones that it may reserve."""
        return context.subtarget.maybe_reserved if context.subtarget else frozenset()

    def callee_saved(self, context: "FunctionContext") -> frozenset[str]:
        """The registers that the function's calling convention may have it preserve."""
        return conventions.callee_saved(context)

    def renamed_implicit_registers(self, context: "FunctionContext") -> dict[str, str]:
        """By `$name`, what llc puts in place of an implicit operand once it has read a file."""
        return {}

    def allows_register_as_target(self, context: "InstructionContext", index: int) -> bool:
        """Whether a register can stand for an operand that is relative to the program counter."""
        return False

    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        """How the block ends; None where llc cannot tell, or mirtool cannot tell what llc does."""
        return None

    def is_predicated(self, context: "FunctionContext", instruction: Instruction) -> bool:
        """Whether the instruction only runs on a condition."""
        return False


class KnownBackend(Backend):
    """A target of LLVM's own. A subclass says where it differs from the usual one."""

    stack_alignment = 16
    jumps = ""
    conditionals = ""
    """Regular expressions for the opcodes of the branches that the target analyses."""

    def __init__(self) -> None:
        self._roles: dict[str, Role] = {}

    def reserved(self, context: "FunctionContext") -> frozenset[str]:
        subtarget = subtarget_of(context)
        frame = Frame(context, self.alignment(context))
        return _reserved(subtarget, tuple(self.function_kinds(frame, subtarget)))

    def maybe_reserved(self, context: "FunctionContext") -> frozenset[str]:
        return context.reserved

    def alignment(self, context: "FunctionContext") -> int:
        """That of the stack, in bytes."""
        return self.stack_alignment

    def function_kinds(self, frame: Frame, subtarget: Subtarget) -> Iterator[str]:
        """Which kinds of `Subtarget.reserved_in` the function is of."""
        if self.reserves_frame_pointer(frame, subtarget):
            yield "frame-pointer"
        if self.has_base_pointer(frame, subtarget):
            yield "base-pointer"
        if "speculative_load_hardening" in frame.attributes:
            yield "load-hardening"
        if frame.convention == "graalcc":
            yield "graal"

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.needs_pointer and not frame.is_naked

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.is_dynamic and frame.is_realigned

    def analyze_branch(self, context: "FunctionContext", block: Block) -> Exit | None:
        return exits.read_whole(self.branches(context, block))

    def branches(self, context: "FunctionContext", block: Block) -> list[Branch]:
        """The terminators that the analysis looks at."""
        return [
            Branch(instruction, role)
            for instruction in exits.terminators(context, block)
            if (role := self.role(context, instruction)) is not Role.IGNORED
        ]

    def role(self, context: "FunctionContext", instruction: Instruction) -> Role:
        opcode = instruction.opcode
        if opcode not in self._roles:
            patterns = {self.jumps: Role.JUMP, self.conditionals: Role.CONDITIONAL}
            fitting = (role for text, role in patterns.items() if re.fullmatch(text, opcode))
            self._roles[opcode] = next(fitting, Role.OPAQUE)
        return self._roles[opcode]


def subtarget_of(context: "FunctionContext") -> Subtarget:
    """The subtarget, in code that runs only for a known target."""
    assert context.subtarget is not None
    return context.subtarget


@lru_cache(maxsize=512)
def _reserved(subtarget: Subtarget, kinds: tuple[str, ...]) -> frozenset[str]:
    reserved = subtarget.reserved_in("plain")
    for kind in kinds:
        added = subtarget.reserved_in(kind)
        if kind == "base-pointer":  # The tables' function has a frame pointer as well.
            own = added - subtarget.reserved_in("frame-pointer")
            added &= own.union(*(subtarget.registers[name].superregs for name in own))
        reserved |= added
    return reserved
