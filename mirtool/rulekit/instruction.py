"""The context that an instruction rule receives."""

from mirtool.analysis.survey import RegisterKind
from mirtool.generic.operands import GenericOperands
from mirtool.model import (
    Immediate,
    Instruction,
    LowLevelType,
    Operand,
    Register,
    SubRegisterIndex,
)
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.syntax import format_operand
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import Opcode, RegisterClass, Subtarget, Tables

SAW_SUBTARGET, SAW_FUNCTION = 1, 2
_UNDESCRIBED = Opcode("", -1)


def is_implicit(operand: Operand) -> bool:
    return type(operand) is Register and operand.implicit


class InstructionContext:
    """An instruction with its description and its subtarget.

    Operands are numbered as llc numbers them. Instructions of the same shape are checked only once
    for a `family`. A rule that reads `subtarget` is run once for each subtarget, and a rule that
    reads `function` is run on every instruction.
    """

    __slots__ = (
        *("_function", "_generic", "_vregs", "description", "dialect", "explicit", "family"),
        *("instruction", "opcode", "operands", "others", "saw", "registers", "types"),
    )

    def __init__(self, instruction: Instruction, function: FunctionContext) -> None:
        self.instruction = instruction
        self.opcode = instruction.opcode
        self.description = function.opcodes.get(self.opcode, _UNDESCRIBED)
        self.family = function.family
        self.dialect = function.dialect
        self.types = function.types
        self.saw = 0
        """The `SAW_SUBTARGET` and `SAW_FUNCTION` bits, which record what the rule has read."""
        self._function, self._vregs = function, function.vregs
        self._generic: GenericOperands | None = None
        written = instruction.operands
        self.explicit = [
            each for each in written if type(each) is not Register or not each.implicit
        ]
        self.operands = written
        """The operands in llc's order: implicit registers come last, except in inline assembly."""
        count = len(self.explicit)
        if count < len(written) and written[:count] != self.explicit:
            if self.opcode not in INLINE_ASM:
                self.operands = self.explicit + list(filter(is_implicit, written))
        self.registers: list[tuple[int, Register]] = []
        """The operands that are registers, each with its index."""
        self.others: list[tuple[int, Operand]] = []
        """The operands that are not registers, each with its index."""
        for index, operand in enumerate(self.operands):
            if type(operand) is Register:
                self.registers.append((index, operand))
            else:
                self.others.append((index, operand))

    @property
    def function(self) -> FunctionContext:
        """The function that holds the instruction."""
        self.saw |= SAW_FUNCTION
        return self._function

    @property
    def subtarget(self) -> Subtarget | None:
        """The function's subtarget. It is never None in a rule that is for one target."""
        self.saw |= SAW_SUBTARGET
        return self._function.subtarget

    @property
    def tables(self) -> Tables:
        return self._function.tables

    @property
    def is_ssa(self) -> bool:
        """Whether the function is in SSA form."""
        return self._function.properties.is_ssa

    def register(self, index: int) -> Register | None:
        """The operand at `index`, or None if it is absent or not a register."""
        operand = self.operands[index] if index < len(self.operands) else None
        return operand if type(operand) is Register else None

    def vreg(self, index: int) -> RegisterKind | None:
        """The class, bank and type of the operand, if it is a virtual register."""
        operand = self.operands[index] if index < len(self.operands) else None
        return self._vregs.get(operand.name) if type(operand) is Register else None

    def type(self, index: int) -> LowLevelType | None:
        """The type of a virtual register, wherever in the function it is written."""
        vreg = self.vreg(index)
        return vreg.type if vreg else None

    def register_class(self, index: int) -> RegisterClass | None:
        vreg = self.vreg(index)
        return vreg.register_class if vreg else None

    def immediate(self, index: int) -> int | None:
        """The value of a number or a subregister index, as a signed 64-bit integer."""
        operand = self.operands[index] if index < len(self.operands) else None
        if isinstance(operand, Immediate):
            return operand.value - 2**64 if operand.value >= 2**63 else operand.value
        if isinstance(operand, SubRegisterIndex) and self.family:
            return self.family.subreg_indices[operand.name].number
        return None

    @property
    def generic(self) -> GenericOperands:
        """The operands with their types, for the signature of a generic opcode."""
        if self._generic is None:
            operands, vregs = self.operands, self._vregs
            values: list[object] = [*operands]
            for index, register in self.registers:
                if (vreg := vregs.get(register.name)) and vreg.type:
                    values[index] = vreg.type
            for index, _ in self.others:
                if (number := self.immediate(index)) is not None:
                    values[index] = Immediate(number)
            self._generic = GenericOperands(
                self.opcode, values, self.types, lambda index: _name(operands[index])
            )
        return self._generic

    @property
    def result_count(self) -> int:
        """The number of leading explicit defs. It serves opcodes whose count of results varies."""
        count = 0
        while (register := self.register(count)) and register.is_def and not register.implicit:
            count += 1
        return count

    def name(self, index: int) -> str:
        """How a message names an operand. A register is shown without its flags and type."""
        return _name(self.operands[index])

    def finding(self, message: str, index: int | None = None) -> Finding:
        """A fault of the operand at `index`, or of the instruction."""
        if index is None or index >= len(self.operands):
            return Finding(message, self.instruction)
        is_in_place = self.operands is self.instruction.operands
        return Finding(message, self.instruction, index if is_in_place else self.operands[index])


def _name(operand: Operand) -> str:
    return operand.name if isinstance(operand, Register) else format_operand(operand)
