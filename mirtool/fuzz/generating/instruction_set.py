"""The opcodes and classes of a subtarget that the generator can use."""

import re
from functools import cached_property, lru_cache

from mirtool.backends.idioms import idioms_for
from mirtool.dialect import Dialect
from mirtool.generic import TypeFacts
from mirtool.model import LowLevelType
from mirtool.target import Opcode, OpcodeFlag, RegisterClass, Subtarget

_NOT_ORDINARY = (
    OpcodeFlag.TERMINATOR
    | OpcodeFlag.BRANCH
    | OpcodeFlag.BARRIER
    | OpcodeFlag.RETURN
    | OpcodeFlag.CALL
    | OpcodeFlag.PRE_ISEL
)


class InstructionSet:
    """What the generator works out once for all the functions of a subtarget."""

    def __init__(self, subtarget: Subtarget, dialect: Dialect) -> None:
        self.subtarget = subtarget
        self.tables = subtarget.target.tables
        self.idioms = idioms_for(subtarget)
        self.facts = TypeFacts.of(subtarget, dialect)
        self._classes: dict[str, RegisterClass] = {}

    def integer(self, bits: int) -> LowLevelType:
        """An integer type as this LLVM writes it for this target: `s32` or `i32`."""
        return LowLevelType("i" if self.facts.typed else "s", bits)

    @cached_property
    def jumps(self) -> list[Opcode]:
        return self.idioms.branches(conditional=False)

    @cached_property
    def conditional_branches(self) -> list[Opcode]:
        return self.idioms.branches(conditional=True)

    @cached_property
    def opcodes(self) -> list[Opcode]:
        """The target's own opcodes that can stand in the middle of a block."""
        subtarget = self.subtarget
        framing = subtarget.call_frame_setup, subtarget.call_frame_destroy
        return [
            opcode
            for name, opcode in subtarget.opcodes.items()
            if not (opcode.flags & _NOT_ORDINARY or name in framing)
            and name not in self.tables.generic_opcodes
            and self._can_fill(opcode)
            and self.idioms.suits(opcode)
        ]

    def _can_fill(self, opcode: Opcode) -> bool:
        """Whether every result has a class, and a tied use can be the same register."""
        classes, operands = self.subtarget.classes, opcode.operands
        for index, operand in enumerate(operands):
            name = operand.register_class
            if name is None:
                if index < opcode.num_defs or operand.tied_to is not None:
                    return False
            elif not classes[name].members:
                return False
            elif operand.tied_to is not None:
                result = classes[operands[operand.tied_to].register_class or name]
                if not result.has_subclass(self.class_for(name)):
                    return False
        return True

    @cached_property
    def classes(self) -> list[RegisterClass]:
        """The classes that the target's instructions define and virtual registers can have."""
        results = (each.operands[0].register_class for each in self.opcodes if each.num_defs)
        classes = {each.name: each for each in map(self.class_for, filter(None, results))}
        return [each for each in classes.values() if each.is_allocatable]

    def class_for(self, name: str) -> RegisterClass:
        """The class to use for an operand of the class `name`: allocatable if it can be."""
        if name not in self._classes:
            wanted = self.subtarget.classes[name]
            candidates = [wanted, *self.subtarget.subclasses(wanted)]
            usable = [each for each in candidates if each.is_allocatable and each.members]
            patterns = self.idioms.preferred_classes
            preferred = (
                each for text in patterns for each in usable if re.fullmatch(text, each.name)
            )
            self._classes[name] = (*preferred, *usable, wanted)[0]
        return self._classes[name]


instruction_set_of = lru_cache(maxsize=32)(InstructionSet)
