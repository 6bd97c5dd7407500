"""How ordinary code for AArch64 is written."""

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode


class AArch64Idioms(Idioms):
    call = "BL"
    returns = "RET_ReallyLR"
    indirect_jump = "BR"
    load_address = "ADRP"
    arguments = "x0", "x1", "x2", "x3"
    results = "x0", "x1"
    vectors = (2, 32), (4, 16), (4, 32), (2, 64), (8, 8)
    seldom_compiled = "G_[SU]SHLSAT"
    bank = "gpr"
    condition_bits = 32

    def takes_stack_object(self, opcode: Opcode, index: int) -> bool:
        return opcode.name.endswith("ui") and opcode.operands[index].register_class == "gpr64sp"
