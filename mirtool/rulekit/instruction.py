"""What a rule about one instruction is given."""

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
from mirtool.rulekit.survey import VReg
from mirtool.syntax import format_operand
from mirtool.syntax.parse_instructions import INLINE_ASM
from mirtool.target import Opcode, RegisterClass

_UNDESCRIBED = Opcode("", -1)


def is_implicit(operand: Operand) -> bool:
    return type(operand) is Register and operand.implicit


class InstructionContext:
    """An instruction with its description. Operands are counted as llc counts them."""

    __slots__ = (
        "description",
        "explicit",
        "function",
        "instruction",
        "opcode",
        "operands",
        "position",
    )

    def __init__(self, instruction: Instruction, function: FunctionContext, position: int) -> None:
        self.instruction = instruction
        self.function = function
        self.position = position
        """That of its block in the function."""
        self.opcode = instruction.opcode
        self.description = function.descriptions[self.opcode] or _UNDESCRIBED
        written = instruction.operands
        self.explicit = [
            each for each in written if type(each) is not Register or not each.implicit
        ]
        self.operands = written
        """llc moves the implicit registers to the end, unless this is inline assembly."""
        count = len(self.explicit)
        if (
            count < len(written)
            and written[:count] != self.explicit
            and self.opcode not in INLINE_ASM
        ):
            self.operands = self.explicit + list(filter(is_implicit, written))

    def register(self, index: int) -> Register | None:
        """The operand, if there is one and it is a register."""
        operand = self.operands[index] if index < len(self.operands) else None
        return operand if type(operand) is Register else None

    def vreg(self, index: int) -> VReg | None:
        register = self.register(index)
        return self.function.vregs.get(register.name) if register else None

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
        if isinstance(operand, SubRegisterIndex) and self.function.subtarget:
            return self.function.subtarget.subreg_indices[operand.name].number
        return None

    def name(self, index: int) -> str:
        """An operand for a message: a register by its name alone."""
        register = self.register(index)
        return register.name if register else format_operand(self.operands[index])

    def finding(self, message: str, index: int | None = None) -> Finding:
        """A fault of the operand at `index`, or of the instruction."""
        if index is None or index >= len(self.operands):
            return Finding(message, self.instruction)
        is_in_place = self.operands is self.instruction.operands
        return Finding(message, self.instruction, index if is_in_place else self.operands[index])
