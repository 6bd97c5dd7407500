"""How ordinary code for RISC-V is written."""

import re
from collections.abc import Sequence

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode, OperandInfo, OperandKind, Subtarget

_ROUNDING_MODES = range(5), range(7, 8)


class RISCVIdioms(Idioms):
    call = "PseudoCALL"
    returns = "PseudoRET"
    indirect_jump = "PseudoBRIND"
    load_address = "LUI"
    arguments = "x10", "x11", "x12", "x13"
    results = "x10", "x11"
    bank = "gprb"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.condition_bits = self.word

    def suits(self, opcode: Opcode) -> bool:
        """llc's verifier crashes on an immediate for which it has no range, and on SiFive's matrix
        pseudos after allocation."""
        own = (each for each in opcode.operands if each.kind is OperandKind.TARGET)
        return not opcode.name.startswith("PseudoSF_") and all(
            each.register_class or self.subtarget.immediate_ranges(each) for each in own
        )

    def suits_branch(self, opcode: Opcode) -> bool:
        """Compressed, long and vendors' branches need a late pass or a feature."""
        return opcode.name == "PseudoBR" or bool(re.fullmatch("B(EQ|NE|LT|GE)U?", opcode.name))

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        ranges = self.subtarget.immediate_ranges(opcode.operands[index])
        if ranges == _ROUNDING_MODES:
            return range(4)  # Fixed-point instructions have no others.
        return super().immediates(opcode, index) if ranges else (0,)

    def takes_immediate(self, operand: OperandInfo) -> bool:
        """A vector length is an immediate or a virtual register."""
        return operand.kind is OperandKind.TARGET
