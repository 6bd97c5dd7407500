"""The renamings that cannot be derived from two sets of tables.

Either the older release has no tables, or more than the name changed. Those of one target's opcodes
are in its `backends/NAME/history.py`.
"""

from mirtool.backends.history import Renamed

OPCODES = (
    Renamed(10, {"G_GEP": "G_PTR_ADD"}),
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
