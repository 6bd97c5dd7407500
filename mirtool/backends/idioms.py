"""How ordinary code for a target is written: its branches, calls, returns and operands.

The tables say what operands an opcode takes. They do not say which opcode is the usual call, or
which operands constrain each other, and a program that writes MIR needs to know both.
"""

from collections.abc import Sequence
from functools import cached_property

from mirtool.backends import backend_module
from mirtool.target import Opcode, OpcodeFlag, OperandInfo, OperandKind, Subtarget


class Idioms:
    """The idioms of a target of which only the tables are known. It gets no calls or returns.

    Each back end has a subclass in its folder's `idioms.py`. Opcodes and registers are given by
    their names, without `$`. `call`, `returns` and the like name the usual opcode for that job.
    """

    call = ""
    """A direct call."""
    returns = ""
    indirect_jump = ""
    load_address = ""
    """Puts the address of a symbol, or a part of it, into a register."""
    arguments: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    """The registers in which the C calling convention passes and returns words."""
    vectors: tuple[tuple[int, int], ...] = ()
    """The lanes and the bits of some vectors of integers that GlobalISel can compile."""
    seldom_compiled = ""
    """A regular expression for the generic opcodes on which GlobalISel mostly gives up."""
    bank = ""
    """The register bank of integers and pointers."""
    condition_bank = ""
    condition_bits = 1
    """The bank, if it is another, and the width of the operand of a legal `G_BRCOND`."""
    preferred_classes: tuple[str, ...] = ()
    """Regular expressions for the classes to use where an operand allows several, best first."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.subtarget = subtarget
        self.word = subtarget.pointer_size
        """The width of an integer for which the simple operations are legal."""

    def branches(self, *, conditional: bool) -> list[Opcode]:
        """The conditional branches, or the jumps, that the target's `analyzeBranch` understands."""
        known = self.subtarget.target.branches.values()
        opcodes = (self.subtarget.opcodes[b.name] for b in known if b.is_conditional == conditional)
        # Some that only the assembler uses count as jumps, though control can fall through them.
        fitting = (each for each in opcodes if bool(each.flags & OpcodeFlag.BARRIER) != conditional)
        return list(filter(self.suits_branch, fitting))

    def return_with(self, registers: Sequence[str]) -> str:
        """The text of a return that leaves results in these registers."""
        return f"{self.returns} {', '.join(f'implicit ${name}' for name in registers)}"

    @cached_property
    def call_mask(self) -> str:
        """The register mask of the C calling convention; empty if the target has no masks."""
        saved = set(self.subtarget.callee_saved)
        masks = [m for m in self.subtarget.target.register_masks.values() if saved <= m.preserved]
        return min(masks, key=lambda mask: len(mask.preserved)).name if masks else ""

    def label_operand(self, opcode: Opcode) -> int:
        """The index of the operand that takes a branch's block, or a call's or address's symbol."""
        if branch := self.subtarget.target.branches.get(opcode.name):
            return branch.place
        kinds = [operand.kind for operand in opcode.operands]
        if OperandKind.PCREL in kinds:
            return kinds.index(OperandKind.PCREL)
        plain = (
            index
            for index, operand in enumerate(opcode.operands)
            if not (operand.register_class or operand.is_predicate)
        )
        return next(plain, len(kinds) - 1)

    def suits(self, opcode: Opcode) -> bool:
        """Whether an instruction is valid when each of its operands is chosen on its own."""
        # llc refuses a register where the description is relative to the program counter.
        return not any(o.kind is OperandKind.PCREL and o.register_class for o in opcode.operands)

    def suits_branch(self, opcode: Opcode) -> bool:
        """Whether a branch is valid in that way, and is one that this subtarget would use."""
        return not opcode.num_defs and bool(opcode.operands) and self.suits(opcode)

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        """Some valid values of an immediate operand."""
        ranges = self.subtarget.immediate_ranges(opcode.operands[index])
        if not ranges:
            return (0, 1)
        return [each[at] for each in ranges for at in (0, len(each) // 2, -1)]

    def takes_immediate(self, operand: OperandInfo) -> bool:
        """Whether a register operand may be an immediate, and must be one after allocation."""
        return False

    def takes_stack_object(self, opcode: Opcode, index: int) -> bool:
        """Whether a register operand of a load or store is the base of its address."""
        kinds = [operand.kind for operand in opcode.operands]
        return OperandKind.MEMORY in kinds and index == kinds.index(OperandKind.MEMORY)


def idioms_for(subtarget: Subtarget) -> Idioms:
    """The idioms in the folder of the subtarget's back end, else those that assume nothing."""
    name = subtarget.target.name
    module = backend_module(name, "idioms")
    idioms: Idioms = (getattr(module, f"{name}Idioms") if module else Idioms)(subtarget)
    for job in ("call", "returns", "indirect_jump", "load_address"):
        if getattr(idioms, job) not in subtarget.opcodes:  # A fork may have renamed it.
            setattr(idioms, job, "")
    return idioms
