"""GlobalISel's low-level types."""

from typing import Literal

from mirtool.model.fields import FrozenNode, Maybe, Sparse
from mirtool.records import dataclass

TypeKind = Literal["s", "p", "i", "f", "bf"]


@dataclass(frozen=True, slots=True, repr=False)
class LowLevelType(FrozenNode):
    """`s32`, `p0`, `<4 x f32>` or `<vscale x 2 x s64>`."""

    kind: TypeKind
    """The element's letter: scalar, pointer, integer, float or bfloat."""
    number: int
    """The element's size in bits, or a pointer's address space."""
    lanes: Maybe[int] = None
    """The number of elements of a vector."""
    scalable: Sparse[bool] = False

    @property
    def is_vector(self) -> bool:
        return self.lanes is not None

    @property
    def is_pointer(self) -> bool:
        return self.kind == "p" and self.lanes is None

    @property
    def is_scalar(self) -> bool:
        return self.kind != "p" and self.lanes is None

    @property
    def element(self) -> "LowLevelType":
        """A vector's element type, or the type itself if it is not a vector."""
        return LowLevelType(self.kind, self.number) if self.is_vector else self

    def __str__(self) -> str:
        element = f"{self.kind}{self.number}"
        if self.lanes is None:
            return element
        return f"<{'vscale x ' if self.scalable else ''}{self.lanes} x {element}>"
