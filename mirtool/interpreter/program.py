"""A function, prepared for the machine: its CFG, its types, and which objects escape."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from mirtool.analysis import CFG
from mirtool.interpreter.ir_facts import IRFacts
from mirtool.interpreter.registers import RegisterLayout
from mirtool.interpreter.values import Shape, Unsupported
from mirtool.ir import DataLayout
from mirtool.model import (
    ConstantRef,
    Function,
    Instruction,
    LowLevelType,
    Operand,
    Register,
    StackRef,
    TypedImmediate,
)
from mirtool.selection import Selection
from mirtool.target import OpcodeFlag

NO_TARGET = "the target is not known; give --mtriple, or its tables with --target"
MAX_BITS = 1 << 15
"""The size of the largest register that has a meaning."""
MAX_BLOCK_BYTES = 1024
"""A copy or a fill of more bytes, or of an unknown number, is an opaque event."""

_CONSTANT_MAKERS = frozenset(
    ("G_CONSTANT", "COPY", "G_TRUNC", "G_ZEXT", "G_SEXT", "G_BITCAST", "G_BUILD_VECTOR")
)
_ADDRESS_OPERANDS = {
    **dict.fromkeys(("G_LOAD", "G_SEXTLOAD", "G_ZEXTLOAD", "G_STORE"), (1,)),
    **dict.fromkeys(("G_MEMCPY", "G_MEMCPY_INLINE", "G_MEMMOVE"), (0, 1)),
    **dict.fromkeys(("G_MEMSET", "G_MEMSET_INLINE", "G_BZERO"), (0,)),
    **dict.fromkeys(("LIFETIME_START", "LIFETIME_END"), (0,)),
}


class Program:
    """A generic function on its target."""

    def __init__(self, function: Function, selection: Selection) -> None:
        self.function = function
        subtarget = selection.subtarget(function)
        if subtarget is None:
            raise Unsupported(NO_TARGET)
        self.subtarget = subtarget
        self.target = subtarget.target.name
        self.layout = DataLayout(subtarget.data_layout)
        self.ir_facts = IRFacts(function, selection)
        self.cfg = CFG(function, lambda opcode: bool(self.flags(opcode) & OpcodeFlag.BARRIER))
        self.size = sum(len(block.instructions) for block in function.blocks)
        self.definitions: dict[str, Instruction] = {}
        """The instruction that defines each virtual register, unless it is `redefined`."""
        self.redefined: set[str] = set()
        """The virtual registers that have several defs, as they may outside SSA form."""
        self.physical_registers: set[str] = set()
        self._types: dict[str, LowLevelType] = {}
        self._classes = {f"%{each.id}": each.register_class for each in function.registers or ()}
        self._shapes: dict[str, Shape] = {}
        for instruction in function.instructions():
            for operand in instruction.operands:
                if type(operand) is Register and not instruction.is_debug:
                    self._note(instruction, operand)
        self.registers = RegisterLayout(self.physical_registers, subtarget)
        self.slots = {s.id: (s.size or 0, s.alignment or 1) for s in function.stack or ()}
        """The size and the alignment of each stack object."""
        self.objects, self.escaped = self._follow_objects()
        """The stack object or constant that each register points into, and those objects whose
        address is used for more than loads and stores."""

    def mention(self, registers: Iterable[str]) -> None:
        """Add physical registers to the layout that the function itself does not name."""
        self.physical_registers.update(registers)
        self.registers = RegisterLayout(self.physical_registers, self.subtarget)

    def _note(self, instruction: Instruction, operand: Register) -> None:
        if operand.is_physical:
            self.physical_registers.add(operand.name)
            return
        if operand.is_def and operand.name in self.definitions:
            del self.definitions[operand.name]
            self.redefined.add(operand.name)
        elif operand.is_def and operand.name not in self.redefined:
            self.definitions[operand.name] = instruction
        if operand.type:
            self._types[operand.name] = operand.type
        if operand.register_class:
            self._classes[operand.name] = operand.register_class

    def flags(self, opcode: str) -> int:
        """The `OpcodeFlag` bits of an opcode. One that the tables lack may do anything."""
        description = self.subtarget.opcodes.get(opcode)
        return description.flags if description else OpcodeFlag.UNMODELED_SIDE_EFFECTS

    @cached_property
    def branches(self) -> bool:
        """Whether there is more than one path through the function."""
        return any(len(successors) > 1 for successors in self.cfg.successors)

    def is_undefined(self, register: str) -> bool:
        definition = self.definitions.get(register)
        return definition is not None and definition.opcode in ("G_IMPLICIT_DEF", "IMPLICIT_DEF")

    def is_constant(self, register: str, depth: int = 4) -> bool:
        """Whether a register is built from constants by a few copies, casts and vectors."""
        definition = self.definitions.get(register)
        if definition is None or definition.opcode not in _CONSTANT_MAKERS or not depth:
            return False
        return all(self.is_constant(source.name, depth - 1) for source in definition.uses)

    def true_value(self, shape: Shape, is_float: bool = False) -> int | None:
        """What a comparison gives for true: 1 or -1, or None if only the low bit is defined."""
        if shape.width == 1:
            return 1
        if shape.lanes > 1:
            return self.subtarget.vector_true
        return self.subtarget.float_true if is_float else self.subtarget.scalar_true

    def has_type(self, register: str) -> bool:
        return register in self._types

    def shape(self, register: str) -> Shape:
        """The shape of a virtual register, from its type or else from its class."""
        if register not in self._shapes:
            if register in self._types:
                self._shapes[register] = self.shape_of(self._types[register])
            elif rc := self.subtarget.classes.get(self._classes.get(register, "")):
                self._shapes[register] = Shape(1, rc.size)
            else:
                raise Unsupported(f"the size of {register} is not known")
        return self._shapes[register]

    def shape_of(self, type: LowLevelType) -> Shape:
        width = self.layout.pointer_size(type.number) if type.kind == "p" else type.number
        shape = Shape(type.lanes or 1, width, type)
        if type.scalable:
            raise Unsupported(f"scalable vectors, such as {type}, have no meaning yet")
        if not 0 < shape.size <= MAX_BITS:
            raise Unsupported(f"{type} does not have between 1 and {MAX_BITS} bits")
        return shape

    def block_size(self, instruction: Instruction) -> int | None:
        """The number of bytes that a `G_MEMCPY` or its like writes, if it is small and constant."""
        return self.small_constant(
            instruction.operands[1 if instruction.opcode == "G_BZERO" else 2]
        )

    def small_constant(self, operand: Operand) -> int | None:
        """The value of an operand that comes from a constant of at most `MAX_BLOCK_BYTES`."""
        for _ in range(8):
            if type(operand) is TypedImmediate:
                return int(operand.value) if 0 <= operand.value <= MAX_BLOCK_BYTES else None
            source = self.definitions.get(operand.name) if type(operand) is Register else None
            if source is None or source.opcode not in ("G_CONSTANT", "COPY", "G_ZEXT"):
                break
            operand = source.operands[1]
        return None

    def _follow_objects(self) -> tuple[dict[str, Operand], set[Operand]]:
        objects: dict[str, Operand] = {}
        escaped: set[Operand] = set()
        blocks = [self.cfg.blocks[position] for position in self.cfg.reverse_post_order]
        instructions = [each for block in blocks for each in block.instructions]

        def object_of(operand: Operand) -> Operand | None:
            if type(operand) is StackRef or type(operand) is ConstantRef:
                return type(operand)(operand.id)
            return objects.get(operand.name) if type(operand) is Register else None

        derived: set[int] = set()
        for instruction in instructions:
            if instruction.opcode in ("G_FRAME_INDEX", "G_CONSTANT_POOL", "G_PTR_ADD", "COPY"):
                result, source = instruction.defs[0], object_of(instruction.operands[1])
                if source and result.name in self.definitions:
                    objects[result.name] = source
                    derived.add(id(instruction))
        for instruction in instructions if objects else ():
            if id(instruction) not in derived and not instruction.is_debug:
                harmless = self._address_operands(instruction)
                used = (op for at, op in enumerate(instruction.operands) if at not in harmless)
                escaped.update(filter(None, map(object_of, used)))
        return objects, escaped

    def _address_operands(self, instruction: Instruction) -> Sequence[int]:
        is_block = instruction.opcode.startswith(("G_MEM", "G_BZERO"))
        if is_block and self.block_size(instruction) is None:
            return ()
        return _ADDRESS_OPERANDS.get(instruction.opcode, ())
