"""Target tables: what LLVM knows about each back end, without LLVM.

`mirtool.target.writer` makes target files.
"""

from mirtool.target.family import Family as Family
from mirtool.target.records import (
    Branch,
    Cpu,
    Feature,
    Intrinsic,
    Opcode,
    OpcodeFlag,
    OperandInfo,
    OperandKind,
    Pass,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
)
from mirtool.target.subtarget import Subtarget
from mirtool.target.tables import Tables, bundled_versions, load_tables, load_target
from mirtool.target.target import Target
from mirtool.target.triple import Triple

__all__ = [
    "Branch",
    "Cpu",
    "Feature",
    "Intrinsic",
    "Opcode",
    "OpcodeFlag",
    "OperandInfo",
    "OperandKind",
    "Pass",
    "Register",
    "RegisterBank",
    "RegisterClass",
    "RegisterMask",
    "SubregIndex",
    "Subtarget",
    "Tables",
    "Target",
    "Triple",
    "bundled_versions",
    "load_tables",
    "load_target",
]
