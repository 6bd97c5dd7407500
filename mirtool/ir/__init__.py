"""The LLVM IR that a MIR file embeds: an index of it, checks of it, and edits to its text."""

from mirtool.ir.body import IRBlock as IRBlock
from mirtool.ir.body import IRLocal as IRLocal
from mirtool.ir.data_layout import DataLayout as DataLayout
from mirtool.ir.function import IRFunction as IRFunction
from mirtool.ir.index import EntityKind as EntityKind
from mirtool.ir.index import IREntity as IREntity
from mirtool.ir.index import IRIndex as IRIndex
from mirtool.ir.index import index_of as index_of
