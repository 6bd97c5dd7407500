"""The hooks that stand for a target's C++ code, with the defaults that many targets share."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import ClassVar

from mirtool.backends import conventions, exits
from mirtool.backends.exits import Exit, Terminator, TerminatorKind
from mirtool.backends.frame import FRAME_FEATURES, Frame
from mirtool.dialect.feature import FeatureRow
from mirtool.dialect.table import FEATURES
from mirtool.model import Block, Instruction, MachineFunctionInfo
from mirtool.model.memory import Pointer
from mirtool.model.references import HeaderReference
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.instruction import InstructionContext
from mirtool.target import Subtarget
from mirtool.target.family import Family


class Backend:
    """The hooks of a target of which only the tables are known. Registers have no `$`."""

    features: ClassVar[Mapping[str, FeatureRow]] = {}
    """The target's own rows of the dialect table. Defining the class adds them to it."""
    implicit_renamings: ClassVar[Mapping[str, str]] = {}
    """All that `renamed_implicit_registers` gives on any subtarget."""
    checks_immediates_by_type = False
    """Whether `verifyInstruction` limits an immediate by its operand type alone. If so, an import
    finds the ranges by trying values."""
    ignored_predicates: ClassVar[Mapping[str, str]] = {}
    """The TableGen predicates that llc does not keep to, each with the feature that causes it."""
    has_custom_memory = True
    """Whether a memory operand may point to `custom` memory. In a fork it may."""

    def __init_subclass__(cls) -> None:
        FEATURES.update(cls.features)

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
        """The class that a register named in `machineFunctionInfo` must be in, if any."""
        return None

    def state_reserving(self, registers: Collection[str]) -> MachineFunctionInfo | None:
        """A `machineFunctionInfo` that reserves as many of these registers as one usually can."""
        return None

    def address_space_of(self, pointer: Pointer) -> int:
        """The address space of memory that has no IR value, such as the stack."""
        return 0

    def mnemonic_fault(self, subtarget: Subtarget, opcode: str, words: str) -> str | None:
        """Why an opcode does not take an immediate that is written in words; None if it does."""
        return None

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        """How the block ends; None where llc cannot tell, or mirtool cannot tell what llc does."""
        return None

    def is_predicated(self, context: FunctionContext, instruction: Instruction) -> bool:
        """Whether the instruction only runs on a condition."""
        return False


class KnownBackend(Backend):
    """A target whose reserved registers and branches are known. A subclass says what differs."""

    features: ClassVar[Mapping[str, FeatureRow]] = FRAME_FEATURES
    has_custom_memory = False
    base_pointer_flag = ""
    """The option of llc that forbids a base pointer if it is set to false."""
    convention_masks: ClassVar[Mapping[str, str]] = {}
    """By calling convention or attribute, a regular expression for the register masks that it adds
    to those of the C convention; an empty one if it preserves nothing at all."""

    def reserved(self, context: FunctionContext) -> frozenset[str]:
        subtarget = subtarget_of(context)
        frame = Frame(context, self.alignment(context))
        kinds, named = self.function_kinds(frame, subtarget), self.also_reserved(frame, subtarget)
        return _reserved(subtarget, tuple(kinds), tuple(named))

    def maybe_reserved(self, context: FunctionContext) -> frozenset[str]:
        return context.reserved

    def callee_saved(self, context: FunctionContext) -> frozenset[str]:
        return conventions.callee_saved(context, self.convention_masks)

    def mnemonic_fault(self, subtarget: Subtarget, opcode: str, words: str) -> str | None:
        return f"{opcode} takes no operand in words; write a number for '.{words}'"

    def alignment(self, context: FunctionContext) -> int:
        """The alignment of the stack in bytes, from the tables or else from the data layout."""
        layout = context.types.layout
        bits = layout.stack_alignment if layout else None
        return subtarget_of(context).stack_alignment or (128 if bits is None else bits) // 8

    def function_kinds(self, frame: Frame, subtarget: Subtarget) -> Iterator[str]:
        """The kinds of function that it counts as, in the terms of `Subtarget.reserved_in`."""
        if self.reserves_frame_pointer(frame, subtarget):
            yield "frame-pointer"
        may_have_base = frame.selection.is_on(self.base_pointer_flag, default=True)
        if may_have_base and self.has_base_pointer(frame, subtarget):
            yield "base-pointer"
        if "speculative_load_hardening" in frame.attributes:
            yield "load-hardening"
        if frame.convention == "graalcc":
            yield "graal"

    def also_reserved(self, frame: Frame, subtarget: Subtarget) -> Iterable[str]:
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
            (instruction, kind)
            for instruction in exits.terminators(context, block)
            if (kind := self.kind_of(context, instruction)) is not TerminatorKind.IGNORED
        ]

    def kind_of(self, context: FunctionContext, instruction: Instruction) -> TerminatorKind:
        """What a terminator is to the branch analysis. By default its opcode decides."""
        kinds = exits.branch_kinds(family_of(context).target)
        return kinds.get(instruction.opcode) or TerminatorKind.OPAQUE


class BackwardsBackend(KnownBackend):
    """A target whose `analyzeBranch` walks back over any number of terminators."""

    def analyze_branch(self, context: FunctionContext, block: Block) -> Exit | None:
        return exits.read_backwards(self.terminators(context, block), self.joins)

    def joins(self, branch: Instruction, found: Exit) -> bool:
        """Whether an earlier conditional branch can be ignored, given the exit found so far."""
        return exits.repeats(branch, found)


def family_of(context: FunctionContext | InstructionContext) -> Family:
    """The target's tables, in code that runs only for a known target."""
    assert context.family is not None
    return context.family


def subtarget_of(context: FunctionContext | InstructionContext) -> Subtarget:
    """The subtarget, for its features. A rule that asks for it runs again for each subtarget."""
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
