"""How ordinary code for AMDGPU is written."""

import re
from collections.abc import Sequence

from mirtool.backends.amdgpu.isa import Encoding
from mirtool.backends.amdgpu.rules.operands import may_lack_exec
from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode, OpcodeFlag, Subtarget


class AMDGPUIdioms(Idioms):
    call = "SI_CALL"
    returns = "SI_RETURN"
    indirect_jump = "S_SETPC_B64"
    load_address = "S_MOV_B32"
    arguments = "vgpr0", "vgpr1", "vgpr2", "vgpr3"
    results = "vgpr0", "vgpr1"
    bank = "vgpr"
    condition_bank = "vcc"
    # Vector registers do not load the constant bus, and some GPUs need tuples to be aligned.
    preferred_classes = "vgpr_.*", "vreg_.*_align2", "areg_.*_align2"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.word = 32

    def suits(self, opcode: Opcode) -> bool:
        """Some opcodes have operands that constrain each other, or exist only on some GPUs.

        They are those for images, SDWA, DPP on 64 bits and indexed moves, the loads and stores of
        accumulators, and vector instructions that do not declare `$exec` or read several scalars.
        """
        names = {operand.name for operand in opcode.operands}
        classes = [operand.register_class or "" for operand in opcode.operands]
        if re.search("^IMAGE_|_sdwa|MOVREL|DIV_SCALE|FMA[AM]K", opcode.name):
            return False
        if opcode.name.startswith(("GLOBAL_", "TENSOR_")) and not any(classes):
            return False  # llc's verifier crashes on flat instructions without an address.
        if "dpp_ctrl" in names and any("64" in name for name in classes):
            return False
        if opcode.flags & (OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE):
            if any(name.startswith(("agpr", "areg")) for name in classes):
                return False
        if not opcode.ts_flags & Encoding.VALU:
            return "exec" in opcode.implicit_uses or not may_lack_exec(opcode)
        scalars = sum(name.startswith("s") for name in classes[opcode.num_defs :])
        scalars += len({"vcc", "m0"}.intersection(opcode.implicit_uses)) + ("imm" in names)
        return "exec" in opcode.implicit_uses and scalars <= 1

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        """Zero means no modifier and no offset, and is no literal."""
        return (0,)
