"""What selection knows of a function's virtual registers while it rewrites their instructions."""

from collections import Counter
from collections.abc import Iterable
from itertools import count

from mirtool.analysis import DataLayout
from mirtool.backends.ranges import as_signed
from mirtool.edit.registers import declarations, is_numbered, virtual_operands
from mirtool.model import Function, Instruction, LowLevelType, Operand, Register, TypedImmediate
from mirtool.patterns.classes import bank_of
from mirtool.target import OpcodeFlag, RegisterClass, Subtarget

_EFFECTS = OpcodeFlag.MAY_STORE | OpcodeFlag.CALL | OpcodeFlag.UNMODELED_SIDE_EFFECTS


class VirtualRegisters:
    """The types, classes, defs and uses of a function's virtual registers, kept apart from it."""

    def __init__(self, function: Function, subtarget: Subtarget) -> None:
        self.subtarget = subtarget
        self._layout = DataLayout(subtarget.data_layout)
        declared = declarations(function)
        self.types = {name: each.type for name, each in declared.items() if each.type}
        self.class_or_bank = {name: each.register_class or "_" for name, each in declared.items()}
        """It is `_` for a register that has neither."""
        self.definitions: dict[str, Instruction] = {}
        self.uses: Counter[str] = Counter()
        self._numbers = count(max((int(n[1:]) for n in declared if is_numbered(n)), default=-1) + 1)
        self._regions: dict[int, int] = {}
        """By `id`, a number that instructions share if no side effect lies between them."""
        region = 0
        for block in function.blocks:
            region += 1
            self.count_uses(block.instructions, +1)
            for instruction in block.instructions:
                self.definitions.update((op.name, instruction) for op in instruction.defs)
                self._regions[id(instruction)] = region
                region += self.has_effects(instruction)

    def count_uses(self, instructions: Iterable[Instruction], change: int) -> None:
        """Update the use counts for instructions that are added (+1) or removed (-1)."""
        for instruction, _, operand in virtual_operands(instructions):
            if not operand.is_def and not instruction.is_debug:
                self.uses[operand.name] += change

    def flags(self, instruction: Instruction) -> int:
        """The `OpcodeFlag` bits of an instruction."""
        return self.subtarget.opcodes[instruction.opcode].flags

    def has_effects(self, instruction: Instruction) -> bool:
        """Whether an instruction has side effects, and so can be neither moved nor dropped."""
        return (
            bool(self.flags(instruction) & _EFFECTS)
            or instruction.opcode.startswith("INLINEASM")
            or any(each.ordering or "volatile" in each.flags for each in instruction.memory)
        )

    def can_fold(self, instruction: Instruction, into: Instruction) -> bool:
        """Whether an instruction gives the same value if it is moved down to `into`."""
        if self.flags(instruction) & (OpcodeFlag.MAY_LOAD | OpcodeFlag.CONVERGENT):
            if self._regions[id(instruction)] != self._regions[id(into)]:
                return False
        return not self.has_effects(instruction)

    def constant(self, operand: Operand) -> int | None:
        """The signed value of a register that a `G_CONSTANT` defines."""
        definition = self.definitions.get(operand.name) if isinstance(operand, Register) else None
        match definition:
            case Instruction("G_CONSTANT", [_, TypedImmediate(bits, value)]):
                return as_signed(value, bits)
        return None

    def plain(self, type: LowLevelType) -> LowLevelType:
        """A type as patterns see it: pointers are integers, and floats are scalars like them."""
        bits = self._layout.pointer_size(type.number) if type.kind == "p" else type.number
        return LowLevelType("s", bits, type.lanes, type.scalable)

    def class_of(self, register: str) -> RegisterClass | None:
        """The class of a virtual register, or None while it has only a bank."""
        return self.subtarget.classes.get(self.class_or_bank[register])

    def new_register(self, type: LowLevelType | None = None) -> Register:
        """A use of a fresh register that has no class yet."""
        name = f"%{next(self._numbers)}"
        self.class_or_bank[name] = "_"
        if type:
            self.types[name] = type
        return Register(name)

    def narrowed(self, register: str, rc: RegisterClass) -> RegisterClass | None:
        """A register's class once it is constrained to `rc`; None if that is impossible."""
        if own := self.class_of(register):
            return self.subtarget.common_subclass(own, rc)
        bank = bank_of(self.subtarget, self.class_or_bank[register])
        return rc if bank is None or rc.name in bank.classes else None
