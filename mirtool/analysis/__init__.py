"""Facts worked out from the model: control flow, dominance, def-use, and the embedded IR."""

from mirtool.analysis.cfg import CFG, IsBarrier
from mirtool.analysis.def_use import DefUse, Site
from mirtool.analysis.dominance import Dominators
from mirtool.ir.data_layout import DataLayout
from mirtool.ir.function import IRBlock, IRFunction, IRLocal
from mirtool.ir.index import EntityKind, IREntity, IRIndex

__all__ = [
    "CFG",
    "DataLayout",
    "DefUse",
    "Dominators",
    "EntityKind",
    "IRBlock",
    "IREntity",
    "IRFunction",
    "IRIndex",
    "IRLocal",
    "IsBarrier",
    "Site",
]
