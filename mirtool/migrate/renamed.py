"""The renamings that cannot be derived from two sets of tables.

Either the older release has no tables, or more than the name changed. Each group has the release
that brought the new names.
"""

from typing import NamedTuple


class Renamed(NamedTuple):
    """Some names that changed together, each old one with its new one."""

    release: int
    names: dict[str, str]
    target: str | None = None


_X86_RETURNS = {
    f"{stem}{letter}": f"{stem}{bits}"
    for stem in ("RET", "RETI", "LRET", "LRETI")
    for letter, bits in (("W", 16), ("L", 32), ("Q", 64))
}

OPCODES = (
    Renamed(10, {"G_GEP": "G_PTR_ADD"}),
    Renamed(14, _X86_RETURNS, "X86"),
    Renamed(23, {f"G_{each}_ZERO_UNDEF": f"G_{each}_ZERO_POISON" for each in ("CTLZ", "CTTZ")}),
)

PASSES = (
    Renamed(9, {"expand-isel-pseudos": "finalize-isel"}),
    Renamed(17, {"simple-register-coalescing": "register-coalescer"}),
    Renamed(19, {"riscv-init-undef": "init-undef"}),
    Renamed(23, {"callbrprepare": "inline-asm-prepare"}),
)

_LEFT_EXPERIMENTAL = {
    15: ("vector.extract", "vector.insert"),
    19: ("vector.reverse", "vector.splice", "vector.interleave2", "vector.deinterleave2"),
    20: ("stepvector",),
}

INTRINSICS = (
    *(
        Renamed(release, {f"llvm.experimental.{name}": f"llvm.{name}" for name in names})
        for release, names in _LEFT_EXPERIMENTAL.items()
    ),
    Renamed(16, {"llvm.flt.rounds": "llvm.get.rounding"}),
    Renamed(22, {"llvm.experimental.vector.partial.reduce.add": "llvm.vector.partial.reduce.add"}),
)
