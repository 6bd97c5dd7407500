"""Facts worked out from the model: control flow, dominance, loops, def-use and liveness."""

from mirtool.analysis.cfg import CFG, IsBarrier
from mirtool.analysis.def_use import DefUse, Site
from mirtool.analysis.dominance import Dominators
from mirtool.analysis.liveness import Liveness, LiveRegisters
from mirtool.analysis.loops import Loop, Loops
from mirtool.analysis.survey import Properties, properties_of
from mirtool.ir.body import IRBlock, IRLocal
from mirtool.ir.data_layout import DataLayout
from mirtool.ir.function import IRFunction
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
    "LiveRegisters",
    "Liveness",
    "Loop",
    "Loops",
    "Properties",
    "Site",
    "properties_of",
]
