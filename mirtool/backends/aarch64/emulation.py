"""The processor and the relocations of AArch64."""

from mirtool.backends.emulation import Processor, Relocation, absolute, data, relative


def _pages(address: int, place: int) -> int:
    return (address >> 12) - (place >> 12)


_ADR = ((0, 2, 29), (2, 19, 5))

_RELOCATIONS = {
    257: data(absolute, 8),  # ABS64
    258: data(absolute, 4),  # ABS32
    260: data(relative, 8),  # PREL64
    **dict.fromkeys((261, 314), data(relative, 4)),  # PREL32, PLT32
    **{263 + n: Relocation(absolute, 4, ((n // 2 * 16, 16, 5),)) for n in range(7)},  # MOVW
    **dict.fromkeys((273, 280), Relocation(relative, 4, ((2, 19, 5),))),  # LD_PREL, CONDBR
    274: Relocation(relative, 4, _ADR),  # ADR_PREL_LO21
    275: Relocation(_pages, 4, _ADR),  # ADR_PREL_PG_HI21
    **{  # ADD_ABS_LO12_NC, and LDST8 to LDST128
        number: Relocation(absolute, 4, ((scale, 12 - scale, 10),))
        for number, scale in {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}.items()
    },
    **dict.fromkeys((282, 283), Relocation(relative, 4, ((2, 26, 0),))),  # JUMP26, CALL26
    311: Relocation(_pages, 4, _ADR, uses_got=True),  # ADR_GOT_PAGE
    312: Relocation(absolute, 4, ((3, 9, 10),), uses_got=True),  # LD64_GOT_LO12_NC
}

PROCESSOR = Processor(
    arch="aarch64",
    family="ARM64",
    mode="ARM",
    model="MAX",
    registers={
        **{f"$x{n}": (f"X{n}", 64) for n in range(29)},
        "$fp": ("X29", 64),
        **{f"$q{n}": (f"Q{n}", 128) for n in range(32)},
    },
    stack_pointer="SP",
    link_register="LR",
    controls={"CPACR_EL1": 3 << 20},
    misread_words=((0x3F20EC00, 0x38204000),),  # LDSMAX and LDSMIN compare without the sign.
    elf_machine="EM_AARCH64",
    relocations=_RELOCATIONS,
)
