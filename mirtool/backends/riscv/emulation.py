"""The processor and the relocations of 64-bit RISC-V."""

from mirtool.backends.emulation import Processor, Relocation, absolute, data, relative


class _Split(Relocation):
    """It rounds the upper 20 bits, since the lower 12 are added to them with their sign."""

    def encode(self, old: int, value: int) -> int:
        return super().encode(old, value + 0x800 & ~0xFFF | value & 0xFFF)


_UPPER, _I_TYPE, _S_TYPE = ((12, 20, 12),), ((0, 12, 20),), ((0, 5, 7), (5, 7, 25))
_C_BRANCH = ((8, 1, 12), (3, 2, 10), (6, 2, 5), (1, 2, 3), (5, 1, 2))
_C_JUMP = (
    *((11, 1, 12), (4, 1, 11), (8, 2, 9), (10, 1, 8)),
    *((6, 1, 7), (7, 1, 6), (1, 3, 3), (5, 1, 2)),
)
_IGNORED = Relocation(absolute, 0, ())


_RELOCATIONS = {
    1: data(absolute, 4),  # 32
    2: data(absolute, 8),  # 64
    16: Relocation(relative, 4, ((12, 1, 31), (5, 6, 25), (1, 4, 8), (11, 1, 7))),  # BRANCH
    17: Relocation(relative, 4, ((20, 1, 31), (1, 10, 21), (11, 1, 20), (12, 8, 12))),  # JAL
    **dict.fromkeys((18, 19), _Split(relative, 8, (*_UPPER, (0, 12, 52)))),  # CALL, CALL_PLT
    20: _Split(relative, 4, _UPPER, uses_got=True),  # GOT_HI20
    23: _Split(relative, 4, _UPPER),  # PCREL_HI20
    24: Relocation(absolute, 4, _I_TYPE, is_paired=True),  # PCREL_LO12_I
    25: Relocation(absolute, 4, _S_TYPE, is_paired=True),  # PCREL_LO12_S
    26: _Split(absolute, 4, _UPPER),  # HI20
    27: Relocation(absolute, 4, _I_TYPE),  # LO12_I
    28: Relocation(absolute, 4, _S_TYPE),  # LO12_S
    35: data(absolute, 4, is_added=True),  # ADD32
    39: data(lambda address, place: -address, 4, is_added=True),  # SUB32
    **dict.fromkeys((43, 51), _IGNORED),  # ALIGN, RELAX
    44: Relocation(relative, 2, _C_BRANCH),  # RVC_BRANCH
    45: Relocation(relative, 2, _C_JUMP),  # RVC_JUMP
    **dict.fromkeys((57, 59), data(relative, 4)),  # 32_PCREL, PLT32
}

PROCESSOR = Processor(
    arch="riscv64",
    family="RISCV",
    mode="RISCV64",
    registers={
        **{f"$x{n}": (f"X{n}", 64) for n in range(3, 32)},
        **{f"$f{n}_d": (f"F{n}", 64) for n in range(32)},
    },
    stack_pointer="SP",
    link_register="RA",
    controls={"MSTATUS": 3 << 13},
    boxed_suffixes=("_f", "_h"),
    misread_features=("zcmp", "zcmt"),
    elf_machine="EM_RISCV",
    relocations=_RELOCATIONS,
)
