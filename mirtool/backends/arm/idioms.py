"""How ordinary code for ARM and Thumb is written."""

import re
from collections.abc import Sequence

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode, OpcodeFlag, Subtarget

_ALWAYS = 14
"""The condition code of an instruction that is not predicated."""
_NEGATIVE_OFFSET = 14
"""An addressing mode, in the low five bits of `ts_flags`."""


class ARMIdioms(Idioms):
    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        is_thumb = subtarget.has("thumb-mode")
        self.call, self.returns = ("tBL", "tBX_RET") if is_thumb else ("BL", "BX_RET")
        self._prefix = "t2" if is_thumb and subtarget.has("thumb2") else "t" * is_thumb

    def suits(self, opcode: Opcode) -> bool:
        """Some pseudos are for SelectionDAG only, and some opcodes take a pair of lanes or an
        offset that must be negative."""
        unfit = r"(t2?)?(ADD|SUB|RSB)S(r|i\d).*|t(ADC|SBC|RSB)S|tLSLSri|MVE_VMOV_q_rr"
        return not re.fullmatch(unfit, opcode.name) and opcode.ts_flags & 0x1F != _NEGATIVE_OFFSET

    def suits_branch(self, opcode: Opcode) -> bool:
        return opcode.name.startswith(f"{self._prefix}B")

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        """Only a conditional branch has a condition, and offsets need no alignment."""
        is_conditional = opcode.flags & OpcodeFlag.BRANCH and not opcode.flags & OpcodeFlag.BARRIER
        return (_ALWAYS,) if opcode.operands[index].is_predicate and not is_conditional else (0,)
