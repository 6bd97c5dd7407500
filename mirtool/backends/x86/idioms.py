"""How ordinary code for X86 is written."""

from collections.abc import Sequence

from mirtool.backends.idioms import Idioms
from mirtool.target import Opcode, Subtarget


class X86Idioms(Idioms):
    seldom_compiled = "G_(CT.*|[SU]CMP|.*SAT|.MULO|S(ADD|SUB)[OE]|ROT.|FSH.|BITREVERSE|AB.*)"
    bank = "gpr"

    def __init__(self, subtarget: Subtarget) -> None:
        super().__init__(subtarget)
        bits = 64 if subtarget.has("64bit-mode") else 32
        self.call = "CALL64pcrel32" if bits == 64 else "CALLpcrel32"
        self.returns = f"RET{bits}"
        self.indirect_jump = f"JMP{bits}r"
        self.load_address = f"MOV{bits}ri"
        if self.word == 64:
            is_windows = subtarget.triple.os == "windows"
            self.arguments = (
                ("rcx", "rdx", "r8", "r9") if is_windows else ("rdi", "rsi", "rdx", "rcx")
            )
            self.results = "rax", "rdx"

    def immediates(self, opcode: Opcode, index: int) -> Sequence[int]:
        """The tables do not say which operand is an address's scale, so each value could be one."""
        return (1, 2, 4, 8)
