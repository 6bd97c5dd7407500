"""The processors that code can be run on."""

from dataclasses import dataclass, field

from mirtool.selection import Selection


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """A processor, in the names of MIR and of the emulator Unicorn."""

    family: str
    """Unicorn's name for it, as in `UC_ARCH_ARM64`. So are `mode` and `model`."""
    mode: str
    model: str | None = None
    registers: dict[str, tuple[str, int]]
    """Each whole register that holds data, with its name in Unicorn and its width."""
    stack_pointer: str
    link_register: str | None
    """None where a call pushes its return address."""
    arguments: tuple[str, ...]
    results: tuple[str, ...]
    """The first integer registers in which a C function gets its arguments and gives results."""
    controls: dict[str, int] = field(default_factory=dict)
    """The control registers that must be set for floating-point code to run."""
    boxed_suffixes: tuple[str, ...] = ()
    """A register with such a name is only valid if the rest of the whole register is all ones."""
    misread_features: tuple[str, ...] = ()
    """The emulator would take the instructions of these for others, or gets them wrong."""
    misread_words: tuple[tuple[int, int], ...] = ()
    """Likewise for single instructions of 32 bits, as a mask and the bits under it."""


ARCHITECTURES = {
    "aarch64": Architecture(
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
        arguments=("$x0", "$x1", "$x2", "$x3"),
        results=("$x0", "$x1"),
        controls={"CPACR_EL1": 3 << 20},
        misread_words=((0x3F20EC00, 0x38204000),),  # LDSMAX and LDSMIN compare without the sign.
    ),
    "x86_64": Architecture(
        family="X86",
        mode="64",
        registers={
            **{f"$r{n}": (f"R{n}".upper(), 64) for n in ("ax", "bx", "cx", "dx", "si", "di", "bp")},
            **{f"$r{n}": (f"R{n}", 64) for n in range(8, 16)},
            **{f"$xmm{n}": (f"XMM{n}", 128) for n in range(16)},
        },
        stack_pointer="RSP",
        link_register=None,
        arguments=("$rdi", "$rsi", "$rdx", "$rcx"),
        results=("$rax", "$rdx"),
        misread_features=("avx", "bmi", "bmi2", "lzcnt"),
    ),
    "riscv64": Architecture(
        family="RISCV",
        mode="RISCV64",
        registers={
            **{f"$x{n}": (f"X{n}", 64) for n in range(3, 32)},
            **{f"$f{n}_d": (f"F{n}", 64) for n in range(32)},
        },
        stack_pointer="SP",
        link_register="RA",
        arguments=("$x10", "$x11", "$x12", "$x13"),
        results=("$x10", "$x11"),
        controls={"MSTATUS": 3 << 13},
        boxed_suffixes=("_f", "_h"),
        misread_features=("zcmp", "zcmt"),
    ),
}


def architecture_of(selection: Selection) -> Architecture | None:
    subtarget = selection.subtarget()
    if subtarget is None or subtarget.pointer_size != 64:
        return None
    triple = subtarget.triple
    is_elf = triple.os not in ("darwin", "windows", "uefi") and triple.object_format != "macho"
    return ARCHITECTURES.get(triple.arch) if is_elf else None


def can_execute(selection: Selection) -> bool:
    """Whether the target is little-endian AArch64, X86-64 or 64-bit RISC-V, with ELF objects."""
    return architecture_of(selection) is not None
