"""What low-level types mean on one subtarget: their sizes, and which of them are one type."""

from functools import lru_cache

from mirtool.dialect import Dialect
from mirtool.dialect.checks import TYPED_LLTS
from mirtool.ir.data_layout import DataLayout
from mirtool.model import LowLevelType
from mirtool.records import dataclass
from mirtool.target import Family


class UnknownFactError(LookupError):
    """The answer depends on an unknown fact, such as the pointer size of an unknown target.

    The verifier skips a rule that raises it.
    """


@dataclass(frozen=True, eq=False)
class TypeFacts:
    """What a subtarget and its LLVM decide about low-level types."""

    dialect: Dialect
    layout: DataLayout | None = None
    """The target's data layout; None if the target is unknown. llc ignores the IR's own."""
    vector_index_size: int | None = None
    typed: bool | None = None
    """Whether `i32` and `f32` are types of their own, or only other names for `s32`. None if that
    is not known."""

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(family: Family | None, dialect: Dialect) -> "TypeFacts":
        if family is None:
            return TypeFacts(dialect)
        feature = TYPED_LLTS.get(family.target.name)
        typed = dialect.has(feature) if feature and dialect.is_certain(feature) else None
        return TypeFacts(dialect, DataLayout(family.data_layout), family.vector_index_size, typed)

    def element_size(self, low_level_type: LowLevelType) -> int:
        """The bits of a scalar, of a pointer, or of one lane of a vector."""
        if low_level_type.kind != "p":
            return low_level_type.number
        return self._known_layout().pointer_size(low_level_type.number)

    def size(self, low_level_type: LowLevelType) -> int:
        """A type's size in bits. For a scalable vector it is the minimum size."""
        return self.element_size(low_level_type) * (low_level_type.lanes or 1)

    def offset_size(self, address_space: int) -> int:
        """The bits of an offset from a pointer, which LLVM rounds up to whole bytes."""
        return -(-self._known_layout().index_size(address_space) // 8) * 8

    @property
    def stack_space(self) -> int:
        """The address space of the stack."""
        return self._known_layout().stack_space

    def same(self, a: LowLevelType, b: LowLevelType) -> bool:
        """Whether two types are interchangeable. `s32` matches both `i32` and `f32`."""
        if a.number != b.number or a.lanes != b.lanes or a.scalable != b.scalable:
            return False
        if a.kind == b.kind or "p" in (a.kind, b.kind):
            return a.kind == b.kind
        return "s" in (a.kind, b.kind) or not self.typed

    def identical(self, a: LowLevelType, b: LowLevelType) -> bool:
        """Whether two spellings are sure to name the very same type."""
        if self.typed is False and {a.kind, b.kind} <= {"s", "i", "f"}:
            return self.same(a, b)
        return a == b

    def _known_layout(self) -> DataLayout:
        if self.layout is None:
            raise UnknownFactError("the size of a pointer is not known without the target")
        return self.layout
