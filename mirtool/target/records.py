"""What a target's tables hold. Records name each other by their spelling in MIR, without `$`."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum

from mirtool.records import dataclass

STACK_IDS = {
    0: "default",
    1: "sgpr-spill",
    2: "scalable-vector",
    3: "wasm-local",
    4: "scalable-predicate-vector",
    255: "noalloc",
}
"""MIR's name for each of LLVM's `TargetStackID`s."""


class OpcodeFlag:
    """The bits of `Opcode.flags`: LLVM's `MCID::Flag`, numbered alike for every version.

    They are plain integers, since a test of an `IntFlag` costs thirty times as much.
    """

    PRE_ISEL = 1 << 0
    VARIADIC = 1 << 1
    HAS_OPTIONAL_DEF = 1 << 2
    PSEUDO = 1 << 3
    META = 1 << 4
    RETURN = 1 << 5
    EH_SCOPE_RETURN = 1 << 6
    CALL = 1 << 7
    BARRIER = 1 << 8
    TERMINATOR = 1 << 9
    BRANCH = 1 << 10
    INDIRECT_BRANCH = 1 << 11
    COMPARE = 1 << 12
    MOVE_IMM = 1 << 13
    MOVE_REG = 1 << 14
    BITCAST = 1 << 15
    SELECT = 1 << 16
    DELAY_SLOT = 1 << 17
    FOLDABLE_AS_LOAD = 1 << 18
    MAY_LOAD = 1 << 19
    MAY_STORE = 1 << 20
    MAY_RAISE_FP_EXCEPTION = 1 << 21
    PREDICABLE = 1 << 22
    NOT_DUPLICABLE = 1 << 23
    UNMODELED_SIDE_EFFECTS = 1 << 24
    COMMUTABLE = 1 << 25
    CONVERTIBLE_TO_3_ADDR = 1 << 26
    USES_CUSTOM_INSERTER = 1 << 27
    HAS_POST_ISEL_HOOK = 1 << 28
    REMATERIALIZABLE = 1 << 29
    CHEAP_AS_A_MOVE = 1 << 30
    EXTRA_SRC_REG_ALLOC_REQ = 1 << 31
    EXTRA_DEF_REG_ALLOC_REQ = 1 << 32
    REG_SEQUENCE = 1 << 33
    EXTRACT_SUBREG = 1 << 34
    INSERT_SUBREG = 1 << 35
    CONVERGENT = 1 << 36
    ADD = 1 << 37
    TRAP = 1 << 38
    VARIADIC_OPS_ARE_DEFS = 1 << 39
    AUTHENTICATED = 1 << 40


class OperandKind(IntEnum):
    """LLVM's `MCOI::OperandType`, with each of its ranges as one member."""

    UNKNOWN = 0
    IMMEDIATE = 1
    REGISTER = 2
    MEMORY = 3
    PCREL = 4
    GENERIC = 5
    """A register of a generic opcode; `type_index` says which operands share its type."""
    GENERIC_IMMEDIATE = 6
    TARGET = 7
    """A kind of the target's own; `raw_type` tells them apart."""


@dataclass(frozen=True, slots=True)
class OperandInfo:
    """What an opcode declares about one explicit operand."""

    kind: OperandKind = OperandKind.UNKNOWN
    register_class: str | None = None
    raw_type: int = 0
    """LLVM's number for the operand type. A target's own numbers change between versions."""
    type_index: int | None = None
    tied_to: int | None = None
    """On a use: the index of the definition that it is tied to."""
    is_early_clobber: bool = False
    is_predicate: bool = False
    is_optional_def: bool = False
    is_branch_target: bool = False
    name: str | None = None
    """Its name in TableGen, such as `src0`, where the tables know it."""


@dataclass(frozen=True, slots=True)
class Opcode:
    """An instruction's description: LLVM's `MCInstrDesc`."""

    name: str
    number: int
    operands: tuple[OperandInfo, ...] = ()
    """The explicit operands, definitions first. A variadic opcode takes more."""
    num_defs: int = 0
    flags: int = 0
    """`OpcodeFlag` bits."""
    ts_flags: int = 0
    """The target's own bits. Their layout changes between versions."""
    size: int = 0
    """The size in bytes; 0 if unknown."""
    implicit_uses: tuple[str, ...] = ()
    implicit_defs: tuple[str, ...] = ()

    @property
    def flag_names(self) -> list[str]:
        """The flags that are set, as in `may-load`."""
        return [
            name.lower().replace("_", "-")
            for name, bit in vars(OpcodeFlag).items()
            if name.isupper() and self.flags & bit
        ]

    def operand_index(self, name: str) -> int | None:
        """Where the operand of that name stands, if there is one."""
        for index, operand in enumerate(self.operands):
            if operand.name == name:
                return index
        return None


@dataclass(frozen=True, slots=True)
class Register:
    """A physical register."""

    name: str
    number: int
    units: int = 0
    """A bit mask of register units. Two registers overlap if they share a bit."""
    subregs: frozenset[str] = frozenset()
    """The subregisters at every depth. Like `superregs`, they exclude the register itself."""
    superregs: frozenset[str] = frozenset()
    subreg_by_index: Mapping[str, str] = field(default_factory=dict, hash=False)
    unit_roots: tuple[str, ...] = ()
    """The root registers of its register units."""
    classes: tuple[str, ...] = ()
    """The classes that hold it, in LLVM's order."""
    encoding: int = 0
    is_constant: bool = False
    is_allocatable: bool = False
    """Whether it is in an allocatable class. It may still be reserved."""


@dataclass(frozen=True, slots=True)
class RegisterClass:
    """A register class, as one subtarget sees it."""

    name: str
    number: int
    members: tuple[str, ...] = ()
    size: int = 0
    """The size of one register, in bits."""
    is_allocatable: bool = True
    types: tuple[str, ...] = ()
    """Its legal types as MIR spells them (`s32`, `<4 x s32>`), or `untyped`, which fits any."""
    subclass_mask: int = 0
    """A bit for each subclass, itself included, at that class's `number`."""
    lane_mask: int = 0
    ts_flags: int = 0
    largest_legal_superclass: str | None = None
    subclass_with_subreg: Mapping[str, str] = field(default_factory=dict, hash=False)
    """For each subregister index, the largest subclass whose registers all have it."""
    superreg_class_masks: Mapping[str, int] = field(default_factory=dict, hash=False)
    """For each subregister index, the classes whose subregisters there are all in this class."""
    member_set: frozenset[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "member_set", frozenset(self.members))

    def has_subclass(self, other: "RegisterClass") -> bool:
        """Whether `other` is this class or one of its subclasses."""
        return bool(self.subclass_mask >> other.number & 1)


@dataclass(frozen=True, slots=True)
class SubregIndex:
    """A subregister index. `size` and `offset` are in bits, and None where they vary."""

    name: str
    number: int
    lane_mask: int = 0
    size: int | None = None
    offset: int | None = None


@dataclass(frozen=True, slots=True)
class RegisterBank:
    """A GlobalISel register bank."""

    name: str
    number: int
    max_size: int = 0
    """The size in bits of the bank's largest register."""
    classes: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class RegisterMask:
    """A named register mask, such as `csr_aarch64_aapcs`."""

    name: str
    preserved: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Intrinsic:
    """An intrinsic, by its name without type suffixes, such as `llvm.memcpy`."""

    name: str
    reads_memory: bool = False
    writes_memory: bool = False
    is_convergent: bool = False
    is_overloaded: bool = False


@dataclass(frozen=True, slots=True)
class Feature:
    """A subtarget feature, with those that it implies directly."""

    name: str
    description: str = ""
    implies: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Cpu:
    """A processor, with the features that it names directly, tuning ones included."""

    name: str
    features: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Branch:
    """An opcode that the target's `analyzeBranch` understands as a branch to a block."""

    name: str
    place: int = 0
    """The index of the operand that names the target block."""
    is_conditional: bool = False
    opposite: str | None = None
    """The opcode of the reversed branch. It is the same one if an operand holds the condition."""


@dataclass(frozen=True, slots=True)
class Pass:
    """A pass that `-run-pass` or `-stop-after` can name. Properties are named by their MIR keys."""

    name: str
    title: str = ""
    """The pass's name in the heading of a debug dump."""
    is_analysis: bool = False
    can_run: bool = False
    """Whether `-run-pass` can construct the pass. If not, the fields below are unknown."""
    is_machine: bool = False
    requires: tuple[str, ...] = ()
    """The properties that a function must have before the pass, such as `isSSA`."""
    sets: tuple[str, ...] = ()
    clears: tuple[str, ...] = ()
