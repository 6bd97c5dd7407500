"""How ordinary code for ARM and Thumb is written."""

import re
from collections.abc import Sequence

from mirtool.backends.arm import ALWAYS
from mirtool.backends.arm.rules import DAG_ONLY, offsets_of
from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode, OpcodeFlag, Subtarget


class ARMIdioms(Idioms):
    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        is_thumb = subtarget.has("thumb-mode")
        self.call, self.returns = ("tBL", "tBX_RET") if is_thumb else ("BL", "BX_RET")
        self._prefix = "t2" if is_thumb and subtarget.has("thumb2") else "t" * is_thumb

    def suits(self, opcode: Opcode) -> bool:
        """Some pseudos are for SelectionDAG only, and some opcodes take a pair of lanes or an
        offset that must be negative."""
        is_unfit = re.fullmatch(f"{DAG_ONLY}|MVE_VMOV_q_rr", opcode.name)
        return not is_unfit and 0 in (offsets_of(opcode) or [0])

    def suits_branch(self, opcode: Opcode) -> bool:
        return opcode.name.startswith(f"{self._prefix}B")

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        """Only a conditional branch has a condition, and offsets need no alignment."""
        is_conditional = opcode.flags & OpcodeFlag.BRANCH and not opcode.flags & OpcodeFlag.BARRIER
        return (ALWAYS,) if opcode.operands[index].is_predicate and not is_conditional else (0,)
