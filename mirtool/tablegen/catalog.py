"""A target's selection patterns as a target file holds them, with all that they refer to.

Patterns stay as they were written, as the text of their dags. Each table is keyed by the names
of records; one record can be in several, as an immediate is both an operand and a fragment.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mirtool.model import LowLevelType
from mirtool.target.conditions import Condition

SECTION = "patterns"

Import = Literal["imported", "partly", "skipped", "unknown"]
Extension = Literal["", "none", "any", "sign", "zero"]


@dataclass(frozen=True, slots=True)
class Pattern:
    """A `Pat<>`, or the `Pattern` field of an instruction."""

    name: str
    source: str
    result: str
    places: tuple[str, ...] = ()
    """`File.td:12` of the definition, then of each `defm` that led to it."""
    predicates: tuple[str, ...] = ()
    added_complexity: int = 0
    global_isel: Import = "unknown"
    """`partly` if GlobalISel imports only some of the forms that TableGen makes of it."""
    skip_reason: str = ""
    """Why GlobalISel skips the pattern, in TableGen's own words."""

    @property
    def is_imported(self) -> bool:
        """Whether GlobalISel imports it, in at least one form."""
        return self.global_isel in ("imported", "partly")

    @property
    def place(self) -> str:
        """The pattern's source line, with that of the outermost `defm`."""
        return " in ".join(dict.fromkeys((*self.places[:1], *self.places[-1:])))

    def __str__(self) -> str:
        # TableGen prints a bare `$a` as `?:$a`.
        return f"{self.source} => {self.result}".replace("?:$", "$")


@dataclass(frozen=True, slots=True)
class ValueType:
    """`i32` or `v4f32`. Types that hold no plain value, such as `untyped`, are `other`."""

    kind: Literal["int", "float", "other"]
    bits: int = 0
    """The size of one element."""
    lanes: int = 0
    """The number of elements of a vector; 0 for a scalar."""
    scalable: bool = False
    element: str = ""

    @property
    def size(self) -> int:
        """In bits."""
        return self.bits * (self.lanes or 1)

    @property
    def low_level(self) -> LowLevelType | None:
        """The type in generic MIR, where a vector of one element is a scalar."""
        if self.kind == "other":
            return None
        lanes = self.lanes if self.scalable or self.lanes > 1 else None
        return LowLevelType("s", self.bits, lanes, self.scalable)


def scalar_kind(name: str, type: ValueType) -> Literal["i", "f", "bf"]:
    """The letter of a value type's elements in generic MIR that tells integers from floats."""
    return "i" if type.kind == "int" else "bf" if name.endswith("bf16") else "f"


@dataclass(frozen=True, slots=True)
class TypeConstraint:
    """An `SDTCis...` constraint. Values are numbered as in TableGen: the results come first."""

    kind: str
    value: int
    other: int = 0
    type: str = ""


@dataclass(frozen=True, slots=True)
class Operator:
    """A SelectionDAG node or an intrinsic, with the generic opcodes that stand for it."""

    results: int
    constraints: tuple[TypeConstraint, ...] = ()
    opcode: str = ""
    """The equivalent generic opcode; empty if GlobalISel has none."""
    variants: Mapping[str, str] = field(default_factory=dict)
    """Opcodes for special cases: `sign`- or `zero`-extending loads, and `float` comparisons."""
    intrinsic: str = ""
    commutative: bool = False
    atomic: bool | None = None
    """Whether the access must be atomic, or must not."""
    pointers: tuple[int, ...] = ()
    """The values, numbered as in `TypeConstraint`, that are pointers in generic MIR."""
    immediates: tuple[int, ...] = ()
    """The positions of the values that are immediate operands, and not registers."""


@dataclass(frozen=True, slots=True)
class FragmentPredicate:
    """What a fragment asks of the node that it matches."""

    fragment: str
    code: str = ""
    """The C++ of the predicate."""
    extension: Extension = ""
    """How a load extends its value. A truncating store has `any`."""
    memory_type: str = ""
    memory_element: str = ""
    address_spaces: tuple[int, ...] = ()
    alignment: int = 0
    orderings: tuple[str, ...] = ()
    uses: int | None = None
    indexed: bool = False

    @property
    def is_about_memory(self) -> bool:
        """Whether it takes a memory operand to decide it."""
        sized = self.extension or self.memory_type or self.memory_element
        return bool(sized or self.address_spaces or self.alignment or self.orderings)


@dataclass(frozen=True, slots=True)
class Fragment:
    """A `PatFrags`, and so also a `PatFrag`, `PatLeaf` or `ImmLeaf`."""

    parameters: tuple[str, ...]
    alternatives: tuple[str, ...]
    check: FragmentPredicate | None = None
    transform: str = ""
    """The `SDNodeXForm` that applies where a result names the fragment."""


@dataclass(frozen=True, slots=True)
class OperandType:
    """What may stand in `ins` and `outs`, or as a leaf: a class, a register or an operand."""

    types: tuple[str, ...] = ()
    register_class: str = ""
    register: str = ""
    zero_register: str = ""
    """The register that takes the place of a constant 0."""
    parts: tuple[str, ...] = ()
    """The operand types of the machine operands that it consists of, if it lists them."""
    defaults: tuple[str, ...] = ()
    """The dags that stand for the operand where a pattern leaves it out."""

    @property
    def is_class(self) -> bool:
        """Whether it is a `RegisterClass` itself, and does not just name one."""
        return bool(self.types and self.register_class)


@dataclass(frozen=True, slots=True)
class InstructionOperands:
    """The operand types of an instruction."""

    outs: tuple[str, ...] = ()
    ins: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Catalog:
    """The section `patterns` of a target file."""

    patterns: tuple[Pattern, ...]
    """In TableGen's order, which breaks ties between them."""
    types: Mapping[str, ValueType]
    operators: Mapping[str, Operator]
    fragments: Mapping[str, Fragment]
    operands: Mapping[str, OperandType]
    instructions: Mapping[str, InstructionOperands]
    comparisons: Mapping[str, tuple[str, str]]
    """By condition code: MIR's predicate for integers and for floats, where there is one."""
    complex_patterns: Mapping[str, str]
    """Each `ComplexPattern`, with its type."""
    transforms: tuple[str, ...]
    modes: Mapping[str, Condition]
    by_mode: Mapping[str, Mapping[str, str]]
    """The types and classes that stand for another in each hardware mode."""
