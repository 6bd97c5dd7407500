"""What the generator must know of a target beyond its tables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mirtool.target import Opcode, OpcodeFlag, OperandInfo, OperandKind, Subtarget

_ROUNDING_MODES = range(5), range(7, 8)
_VECTOR_ALU = 1 << 1
"""A bit of AMDGPU's `ts_flags`."""
_NEGATIVE_OFFSET = 14
"""An addressing mode, in the low five bits of ARM's."""


class Idiom(NamedTuple):
    """An opcode, and the operand that takes a block or a symbol."""

    opcode: str
    at: int = 0


class Habits:
    """Those of a target of which only the tables are known: it gets no branches or calls."""

    jump: Idiom | None = None
    conditionals: tuple[Idiom, ...] = ()
    indirect_jump: str | None = None
    call: Idiom | None = None
    call_mask = ""
    address: Idiom | None = None
    """Puts the address of a symbol into a register."""
    returns: str | None = None
    bank: str | None = None
    """That of integers and pointers."""
    condition: tuple[str | None, str] = (None, "s1")
    """The bank, if it is another, and the type that a legal G_BRCOND takes."""
    preferred_classes: tuple[str, ...] = ()
    """Regular expressions for those to take where an operand allows others too, best first."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.subtarget = subtarget
        self.word = subtarget.pointer_size
        """The bits of an integer for which the simple operations are legal."""

    def suits(self, opcode: Opcode) -> bool:
        """Whether operands chosen one by one make a valid instruction of it."""
        return True

    def numbers(self, operand: OperandInfo) -> Sequence[int]:
        """Valid values of an immediate."""
        ranges = self.subtarget.immediate_ranges(operand)
        if not ranges:
            return (0, 1)
        return [each[at] for each in ranges for at in (0, len(each) // 2, -1)]

    def takes_number(self, operand: OperandInfo) -> bool:
        """Whether an operand with a class takes an immediate too, and must once it is allocated."""
        return False

    def takes_stack_object(self, opcode: Opcode, index: int) -> bool:
        """Whether the register operand of a load or store is the base of its address."""
        kinds = [operand.kind for operand in opcode.operands]
        return OperandKind.MEMORY in kinds and index == kinds.index(OperandKind.MEMORY)


class _AArch64(Habits):
    jump = Idiom("B")
    conditionals = (Idiom("CBZW", 1), Idiom("CBNZX", 1), Idiom("TBZW", 2), Idiom("Bcc", 1))
    indirect_jump = "BR"
    call, call_mask = Idiom("BL"), "csr_aarch64_aapcs"
    address = Idiom("ADRP", 1)
    returns = "RET_ReallyLR"
    bank, condition = "gpr", (None, "s32")

    def takes_stack_object(self, opcode: Opcode, index: int) -> bool:
        return opcode.name.endswith("ui") and opcode.operands[index].register_class == "gpr64sp"


class _X86(Habits):
    jump = Idiom("JMP_1")
    conditionals = (Idiom("JCC_1"),)
    bank = "gpr"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        bits = 64 if subtarget.has("64bit-mode") else 32
        self.indirect_jump, self.returns = f"JMP{bits}r", f"RET{bits}"
        self.call = Idiom("CALL64pcrel32" if bits == 64 else "CALLpcrel32")
        self.call_mask, self.address = f"csr_{bits}", Idiom(f"MOV{bits}ri", 1)

    def numbers(self, operand: OperandInfo) -> Sequence[int]:
        """The tables do not say which operand is an address's scale, so all could be one."""
        return (1, 2, 4, 8)


class _RISCV(Habits):
    jump = Idiom("PseudoBR")
    conditionals = (Idiom("BEQ", 2), Idiom("BLT", 2), Idiom("BGEU", 2))
    indirect_jump = "PseudoBRIND"
    call, call_mask = Idiom("PseudoCALL"), "csr_ilp32_lp64"
    address = Idiom("LUI", 1)
    returns = "PseudoRET"
    bank = "gprb"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.condition = None, f"s{self.word}"

    def suits(self, opcode: Opcode) -> bool:
        """llc's verifier crashes on an immediate for which it has no range, and on SiFive's
        matrix pseudos once they are allocated."""
        own = (each for each in opcode.operands if each.kind is OperandKind.TARGET)
        return not opcode.name.startswith("PseudoSF_") and all(
            each.register_class or self.subtarget.immediate_ranges(each) for each in own
        )

    def numbers(self, operand: OperandInfo) -> Sequence[int]:
        ranges = self.subtarget.immediate_ranges(operand)
        if ranges == _ROUNDING_MODES:
            return range(4)  # Fixed-point instructions have no others.
        return super().numbers(operand) if ranges else (0,)

    def takes_number(self, operand: OperandInfo) -> bool:
        """A vector's length, which cannot be a physical register."""
        return operand.kind is OperandKind.TARGET


class _AMDGPU(Habits):
    jump = Idiom("S_BRANCH")
    conditionals = tuple(Idiom(f"S_CBRANCH_{on}") for on in ("SCC1", "EXECZ", "VCCNZ"))
    indirect_jump = "S_SETPC_B64"
    call, call_mask = Idiom("SI_CALL", 2), "csr_amdgpu"
    address = Idiom("S_MOV_B32", 1)
    returns = "SI_RETURN"
    bank, condition = "vgpr", ("vcc", "s1")
    # Vector registers do not load the constant bus, and some GPUs need tuples to be aligned.
    preferred_classes = ("vgpr_.*", "vreg_.*_align2", "areg_.*_align2")

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        self.word = 32

    def suits(self, opcode: Opcode) -> bool:
        """Not those whose operands constrain each other, or that only some GPUs have: images,
        SDWA, DPP on 64 bits, indexed moves, loads and stores of accumulators, and vector
        instructions that ignore `$exec` or read several scalars."""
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
        if not opcode.ts_flags & _VECTOR_ALU:
            return True
        scalars = sum(name.startswith("s") for name in classes[opcode.num_defs :])
        scalars += len({"vcc", "m0"}.intersection(opcode.implicit_uses)) + ("imm" in names)
        return "exec" in opcode.implicit_uses and scalars <= 1

    def numbers(self, operand: OperandInfo) -> Sequence[int]:
        """No modifier, no offset, and no literal."""
        return (0,)


class _ARM(Habits):
    def suits(self, opcode: Opcode) -> bool:
        """Not the pseudos that only SelectionDAG may hold, nor those with a pair of lanes or an
        offset that must be negative."""
        unfit = r"(t2?)?(ADD|SUB|RSB)S(r|i\d).*|t(ADC|SBC|RSB)S|tLSLSri|MVE_VMOV_q_rr"
        return not re.fullmatch(unfit, opcode.name) and opcode.ts_flags & 0x1F != _NEGATIVE_OFFSET

    def numbers(self, operand: OperandInfo) -> Sequence[int]:
        """The condition "always", and offsets that need no alignment."""
        return (14,) if operand.is_predicate else (0,)


class _Mips(Habits):
    def suits(self, opcode: Opcode) -> bool:
        """Not the bit fields, whose position and size constrain each other."""
        return not re.fullmatch("D?(EXT|INS)(M|U|_MM)?", opcode.name)


_BY_TARGET = {
    "AArch64": _AArch64,
    "AMDGPU": _AMDGPU,
    "ARM": _ARM,
    "Mips": _Mips,
    "RISCV": _RISCV,
    "X86": _X86,
}


def habits_of(subtarget: Subtarget) -> Habits:
    return _BY_TARGET.get(subtarget.target.name, Habits)(subtarget)
