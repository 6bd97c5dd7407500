"""The body of a machine function: blocks and instructions."""

from dataclasses import KW_ONLY, field, fields
from typing import Any, Literal

from mirtool.model.fields import (
    NO_COMMENTS,
    Comments,
    FrozenNode,
    Maybe,
    Node,
    Refers,
    Sparse,
    Unstored,
    Wide,
)
from mirtool.model.memory import MemoryOperand
from mirtool.model.operands import Operand, Register
from mirtool.records import dataclass, getter

INSTRUCTION_FLAGS = (
    *("frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn"),
    *("reassoc", "nuw", "nsw", "exact", "fpexcept", "nofpexcept", "nomerge", "unpredictable"),
    *("noconvergent", "nneg", "disjoint", "nusw", "samesign", "inbounds", "lr-split"),
)
"""The instruction flags of every LLVM version, in the order in which llc prints them."""

BLOCK_FLAGS = (
    *("address-taken", "machine-block-address-taken", "label-must-be-emitted", "landing-pad"),
    *("inlineasm-br-indirect-target", "ehfunclet-entry", "ehscope-entry"),
    *("cleanup-funclet-entry", "ehcont-target"),
)
"""The block attributes that take no value, in the order in which llc prints them."""


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class DILocation(FrozenNode):
    """`!DILocation(line: 3, column: 7, scope: !4)`. Metadata is held by its id."""

    line: Wide
    column: Maybe[Wide] = None
    scope: int
    inlined_at: Maybe["int | DILocation"] = None
    implicit_code: Maybe[bool] = None
    atom_group: Maybe[Wide] = None
    atom_rank: Maybe[Wide] = None
    ir_layers: Maybe[int] = None


def _attachment(refers: Refers | None = None) -> Any:
    """Declare an attachment, which follows the operands. Its keyword is its name with dashes."""
    return field(default=None, metadata={"attachment": refers})


@dataclass(slots=True, repr=False)
class Instruction(Node):
    """One machine instruction. Metadata is held by its id, a symbol by its name."""

    opcode: str
    operands: list[Operand] = field(default_factory=list)
    """All operands as LLVM numbers them: the definitions before `=` come first."""
    flags: Sparse[tuple[str, ...]] = ()
    memory: Sparse[tuple[MemoryOperand, ...]] = ()
    _: KW_ONLY
    in_bundle: Sparse[bool] = False
    """Whether it is bundled with the instruction before it, and so stands between braces."""
    pre_instr_symbol: Maybe[str] = _attachment(Refers.SYMBOL)
    post_instr_symbol: Maybe[str] = _attachment(Refers.SYMBOL)
    heap_alloc_marker: Maybe[int] = _attachment(Refers.METADATA)
    pcsections: Maybe[int] = _attachment(Refers.METADATA)
    mmra: Maybe[int] = _attachment(Refers.METADATA)
    cfi_type: Maybe[int] = _attachment()
    deactivation_symbol: Maybe[str | int] = _attachment(Refers.GLOBAL)
    debug_instr_number: Maybe[int] = _attachment()
    debug_location: Maybe[int | DILocation] = _attachment(Refers.LOCATION)
    comments: Sparse[Comments] = NO_COMMENTS
    line: Unstored[int] = field(default=0, compare=False)

    @property
    def defs(self) -> list[Register]:
        """The registers that it writes, implicit ones too."""
        return [op for op in self.operands if isinstance(op, Register) and op.is_def]

    @property
    def uses(self) -> list[Register]:
        """The register operands that are not definitions."""
        return [op for op in self.operands if isinstance(op, Register) and not op.is_def]

    @property
    def is_phi(self) -> bool:
        return self.opcode in ("PHI", "G_PHI")

    @property
    def is_debug(self) -> bool:
        return self.opcode.startswith("DBG_")


ATTACHMENT_KINDS: dict[str, Refers | None] = {
    each.name.replace("_", "-"): each.metadata["attachment"]
    for each in fields(Instruction)
    if "attachment" in each.metadata
}
"""What each attachment refers to, by its keyword; None for a plain number."""
ATTACHMENTS = {keyword: keyword.replace("-", "_") for keyword in ATTACHMENT_KINDS}
"""The field of each attachment by its keyword, in the order that llc requires."""


@dataclass(frozen=True, slots=True, repr=False)
class Successor(FrozenNode):
    """`%bb.1(0x40000000)`."""

    number: int
    probability: Maybe[int] = None
    name: Maybe[str] = None


@dataclass(frozen=True, slots=True, repr=False)
class BlockLiveIn(FrozenNode):
    """`$x0`, or `$q0:0x0000000000000003` where only some lanes are live."""

    register: str
    lane_mask: Maybe[Wide] = None


@dataclass(slots=True, repr=False)
class Block(Node):
    """A machine basic block."""

    number: int
    instructions: list[Instruction] = field(default_factory=list)
    _: KW_ONLY
    name: Maybe[str] = None
    """The IR block named in the label, as in `bb.0.entry`."""
    ir_block: Maybe[str | int] = None
    """The IR block named as an attribute, as in `bb.0 (%ir-block.0)`."""
    flags: Sparse[tuple[str, ...]] = ()
    ir_block_address_taken: Maybe[str | int] = None
    alignment: Maybe[Wide] = None
    max_bytes_for_alignment: Maybe[int] = None
    section: Maybe[Literal["Exception", "Cold"] | int] = None
    bb_id: Maybe[tuple[int] | tuple[int, int]] = None
    """The base id, and the clone id if there is one."""
    call_frame_size: Maybe[int] = None
    successors: Maybe[list[Successor]] = None
    """None if the block has no `successors:` line, so that llc infers them."""
    liveins: Sparse[list[BlockLiveIn]] = field(default_factory=list)
    comments: Sparse[Comments] = NO_COMMENTS
    successors_comments: Sparse[Comments] = NO_COMMENTS
    liveins_comments: Sparse[Comments] = NO_COMMENTS
    line: Unstored[int] = field(default=0, compare=False)
    successors_line: Unstored[int] = field(default=0, compare=False)
    liveins_line: Unstored[int] = field(default=0, compare=False)


_BLOCK_FIELDS = [each.name for each in fields(Block)]
label_of = getter(*_BLOCK_FIELDS[_BLOCK_FIELDS.index("name") : _BLOCK_FIELDS.index("successors")])
"""The name and the attributes that a block's label gives after its number."""
PLAIN_LABEL = label_of(Block(0))
