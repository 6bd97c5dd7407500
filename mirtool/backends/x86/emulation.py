"""The processor and the relocations of X86-64."""

from mirtool.backends.emulation import Processor, absolute, data, relative

_RELOCATIONS = {
    1: data(absolute, 8),  # 64
    **dict.fromkeys((2, 4), data(relative, 4)),  # PC32, PLT32
    **dict.fromkeys((9, 41, 42), data(relative, 4, uses_got=True)),  # GOTPCREL and its kin
    **dict.fromkeys((10, 11), data(absolute, 4)),  # 32, 32S
    24: data(relative, 8),  # PC64
}

PROCESSOR = Processor(
    arch="x86_64",
    family="X86",
    mode="64",
    registers={
        **{f"$r{n}": (f"R{n}".upper(), 64) for n in ("ax", "bx", "cx", "dx", "si", "di", "bp")},
        **{f"$r{n}": (f"R{n}", 64) for n in range(8, 16)},
        **{f"$xmm{n}": (f"XMM{n}", 128) for n in range(16)},
    },
    stack_pointer="RSP",
    link_register=None,
    misread_features=("avx", "bmi", "bmi2", "lzcnt"),
    division_exception=0,
    elf_machine="EM_X86_64",
    relocations=_RELOCATIONS,
)
