"""The questions that a target answers, and the answers that many share."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import ClassVar

from mirtool.backends import conventions, exits
from mirtool.backends.exits import Exit, Role, Terminator
from mirtool.backends.frame import Frame
from mirtool.model import Block, Instruction, MachineFunctionInfo
from mirtool.model.memory import Pointer
from mirtool.model.references import HeaderReference
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.instruction import InstructionContext
from mirtool.target import Subtarget


class Backend:
    """The answers for a target of which only the tables are known. Registers have no `$`."""

    has_custom_memory = True
    """Whether a memory operand may point to `custom` memory. A fork's may, for all we know."""

    def reserved(self, context: FunctionContext) -> frozenset[str]:
        """The registers that the function is sure to reserve."""
        return context.subtarget.reserved if context.subtarget else frozenset()

    def maybe_reserved(self, context: FunctionContext) -> frozenset[str]:
        """The registers that it is sure to reserve, and those that it may."""
        return context.subtarget.maybe_reserved if context.subtarget else frozenset()

    def callee_saved(self, context: FunctionContext) -> frozenset[str]:
        """The registers that the function's calling convention may have it preserve."""
        return conventions.callee_saved(context)

    def renamed_implicit_registers(self, subtarget: Subtarget) -> dict[str, str]:
        """The implicit operands that llc replaces once it has read a file, by `$name`."""
        return {}

    def allows_register_as_target(self, context: InstructionContext, index: int) -> bool:
        """Whether a register can stand for an operand that is relative to the program counter."""
        return False

    def state_class(self, info: MachineFunctionInfo, reference: HeaderReference) -> str | None:
        """The class that a register in the function's state must be in, if any."""
        return None

    def state_reserving(self, registers: Collection[str]) -> MachineFunctionInfo | None:
        """The usual state that reserves those of these registers which a target's state can."""
        return None

    def address_space_of(self, pointer: Pointer) -> int:
        """The address space of memory that has no IR value, such as the stack."""
        return 0

    def mnemonic_fault(self, subtarget: Subtarget, opcode: str, words: str) -> str | None:
        """Why an immediate that is written in words is none of this opcode's, if it is not."""
        return None

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        """How the block ends; None where llc cannot tell, or mirtool cannot tell what llc does."""
        return None

    def is_predicated(self, context: FunctionContext, instruction: Instruction) -> bool:
        """Whether the instruction only runs on a condition."""
        return False


class KnownBackend(Backend):
    """A target of LLVM's own. A subclass says where it differs from the usual one."""

    has_custom_memory = False
    base_pointer_flag = ""
    """The flag of llc's that forbids a base pointer when it is cleared."""
    convention_masks: ClassVar[Mapping[str, str]] = {}
    """By calling convention or attribute, a regular expression for the register masks that it adds
    to those of the C convention; an empty one if it preserves nothing at all."""

    def reserved(self, context: FunctionContext) -> frozenset[str]:
        subtarget = subtarget_of(context)
        frame = Frame(context, self.alignment(context))
        kinds, named = self.function_kinds(frame, subtarget), self.set_aside(frame, subtarget)
        return _reserved(subtarget, tuple(kinds), tuple(named))

    def maybe_reserved(self, context: FunctionContext) -> frozenset[str]:
        return context.reserved

    def callee_saved(self, context: FunctionContext) -> frozenset[str]:
        return conventions.callee_saved(context, self.convention_masks)

    def mnemonic_fault(self, subtarget: Subtarget, opcode: str, words: str) -> str | None:
        return f"{opcode} takes no operand in words; write a number for '.{words}'"

    def alignment(self, context: FunctionContext) -> int:
        """The alignment of the stack, in bytes. Tables that do not say have a data layout."""
        subtarget = subtarget_of(context)
        if subtarget.stack_alignment:
            return subtarget.stack_alignment
        in_layout = re.search(r"-S(\d+)", subtarget.data_layout)
        return int(in_layout[1]) // 8 if in_layout else 16

    def function_kinds(self, frame: Frame, subtarget: Subtarget) -> Iterator[str]:
        """Which kinds of `Subtarget.reserved_in` the function is of."""
        if self.reserves_frame_pointer(frame, subtarget):
            yield "frame-pointer"
        may_have_base = frame.selection.is_on(self.base_pointer_flag, default=True)
        if may_have_base and self.has_base_pointer(frame, subtarget):
            yield "base-pointer"
        if "speculative_load_hardening" in frame.attributes:
            yield "load-hardening"
        if frame.convention == "graalcc":
            yield "graal"

    def set_aside(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
        """The registers that llc's flags or the function's header reserve beyond the tables."""
        return ()

    def reserves_frame_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.needs_pointer and not frame.is_naked

    def has_base_pointer(self, frame: Frame, subtarget: Subtarget) -> bool:
        return frame.is_dynamic and frame.is_realigned

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_whole(self.terminators(context, block))

    def terminators(self, context: FunctionContext, block: Block) -> list[Terminator]:
        """The terminators that the branch analysis looks at."""
        return [
            Terminator(instruction, role)
            for instruction in exits.terminators(context, block)
            if (role := self.role(context, instruction)) is not Role.IGNORED
        ]

    def role(self, context: FunctionContext, instruction: Instruction) -> Role:
        """What a terminator is to the branch analysis. By default its opcode decides."""
        branch = exits.branches_of(subtarget_of(context).target).get(instruction.opcode)
        if branch is None:
            return Role.OPAQUE
        return Role.CONDITIONAL if branch.is_conditional else Role.JUMP


class BackwardsBackend(KnownBackend):
    """A target whose branch analysis starts from the end of a block, and takes any number."""

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_backwards(self.terminators(context, block), self.joins)

    def joins(self, branch: Instruction, found: Exit) -> bool:
        """Whether a further conditional branch leaves the exit as it is."""
        return exits.repeats(branch, found)


def subtarget_of(context: FunctionContext | InstructionContext) -> Subtarget:
    """The subtarget, in code that runs only for a known target."""
    assert context.subtarget is not None
    return context.subtarget


@lru_cache(maxsize=512)
def _reserved(
    subtarget: Subtarget, kinds: tuple[str, ...], named: tuple[str, ...]
) -> frozenset[str]:
    def with_superregs(names: Iterable[str]) -> frozenset[str]:
        known = [subtarget.registers[name] for name in names if name in subtarget.registers]
        return frozenset(name for each in known for name in (each.name, *each.superregs))

    reserved = subtarget.reserved_in("plain") | with_superregs(named)
    for kind in kinds:
        added = subtarget.reserved_in(kind)
        if kind == "base-pointer":  # The tables' function has a frame pointer as well.
            added &= with_superregs(added - subtarget.reserved_in("frame-pointer"))
        reserved |= added
    return reserved
