"""Machine operands: one frozen dataclass per kind, in a union tagged by `kind`.

A name that LLVM may quote is held as it stands between the quotes, with the escapes that llc
writes (`\\0A`), since it need not be valid Unicode. An `int` in place of a name is an IR slot.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

from pydantic import Field

from mirtool.model.fields import TEXT_IF_LARGE, FrozenNode, Maybe, Sparse, Wide
from mirtool.model.types import LowLevelType
from mirtool.records import dataclass

NO_REGISTER = "$noreg"

_WordOrNumber = Annotated[str | int, TEXT_IF_LARGE]


@dataclass(frozen=True, slots=True, repr=False)
class Register(FrozenNode):
    """`%0`, `killed $eax` or `undef %sum.sub0:vreg_64`."""

    name: str
    """The name with its sigil: `%` for a virtual register, `$` for a physical one."""
    is_def: Sparse[bool] = False
    register_class: Maybe[str] = None
    """The class or bank written after `:` on this operand; `_` for neither."""
    type: Maybe[LowLevelType] = None
    subreg: Maybe[str] = None
    tied_def: Maybe[int] = None
    implicit: Sparse[bool] = False
    internal: Sparse[bool] = False
    dead: Sparse[bool] = False
    killed: Sparse[bool] = False
    undef: Sparse[bool] = False
    early_clobber: Sparse[bool] = False
    renamable: Sparse[bool] = False
    debug_use: Sparse[bool] = False
    comment: Maybe[str] = None
    kind: Literal["register"] = "register"

    @property
    def is_virtual(self) -> bool:
        return self.name[0] == "%"

    @property
    def is_physical(self) -> bool:
        return self.name[0] == "$" and self.name != NO_REGISTER

    @property
    def reads(self) -> bool:
        """Whether the operand reads the register. A def of a subregister reads the other lanes."""
        return not (self.undef or self.internal) and (not self.is_def or self.subreg is not None)


@dataclass(frozen=True, slots=True, repr=False)
class Flagged(FrozenNode):
    """The base of all operands except registers."""

    _: KW_ONLY
    target_flags: Sparse[tuple[str, ...]] = ()
    comment: Maybe[str] = None
    """The text of a `/* */` comment that follows the operand."""


@dataclass(frozen=True, slots=True, repr=False)
class Immediate(Flagged):
    """`42`."""

    value: Wide
    kind: Literal["immediate"] = "immediate"


@dataclass(frozen=True, slots=True, repr=False)
class TypedImmediate(Flagged):
    """`i32 7` or `i1 true`."""

    bits: int
    value: Annotated[bool | int, TEXT_IF_LARGE]
    kind: Literal["typed-immediate"] = "typed-immediate"


@dataclass(frozen=True, slots=True, repr=False)
class FloatImmediate(Flagged):
    """`double 1.5e+00` or `half 0xH3C00`. The literal stays text, so that no bit changes."""

    type: str
    literal: str
    kind: Literal["float-immediate"] = "float-immediate"


@dataclass(frozen=True, slots=True, repr=False)
class Mnemonic(Flagged):
    """An immediate in a target's own words, such as `.Vmcnt_2`; held without the dot."""

    name: str
    kind: Literal["mnemonic"] = "mnemonic"


@dataclass(frozen=True, slots=True, repr=False)
class SubRegisterIndex(Flagged):
    """`%subreg.sub_32`."""

    name: str
    kind: Literal["subregister-index"] = "subregister-index"


@dataclass(frozen=True, slots=True, repr=False)
class BlockRef(Flagged):
    """`%bb.1` or `%bb.1.loop`."""

    number: int
    name: Maybe[str] = None
    kind: Literal["block"] = "block"


@dataclass(frozen=True, slots=True, repr=False)
class StackRef(Flagged):
    """`%stack.0` or `%stack.0.buffer`. Only forks of LLVM take an offset, as in `%stack.0 + 3`."""

    id: int
    name: Maybe[str] = None
    offset: Sparse[Wide] = 0
    kind: Literal["stack"] = "stack"


@dataclass(frozen=True, slots=True, repr=False)
class FixedStackRef(Flagged):
    """`%fixed-stack.0`. Only forks of LLVM take an offset."""

    id: int
    offset: Sparse[Wide] = 0
    kind: Literal["fixed-stack"] = "fixed-stack"


@dataclass(frozen=True, slots=True, repr=False)
class ConstantRef(Flagged):
    """`%const.0 + 4`."""

    id: int
    offset: Sparse[Wide] = 0
    kind: Literal["constant"] = "constant"


@dataclass(frozen=True, slots=True, repr=False)
class JumpTableRef(Flagged):
    """`%jump-table.0`. Only forks of LLVM take an offset."""

    id: int
    offset: Sparse[Wide] = 0
    kind: Literal["jump-table"] = "jump-table"


@dataclass(frozen=True, slots=True, repr=False)
class GlobalRef(Flagged):
    """`@table + 8`."""

    name: str | int
    offset: Sparse[Wide] = 0
    kind: Literal["global"] = "global"


@dataclass(frozen=True, slots=True, repr=False)
class ExternalSymbol(Flagged):
    """`&memcpy`, or the text of inline assembly."""

    name: str
    offset: Sparse[Wide] = 0
    kind: Literal["external-symbol"] = "external-symbol"


@dataclass(frozen=True, slots=True, repr=False)
class MCSymbol(Flagged):
    """`<mcsymbol .Ltmp0>`."""

    name: str
    offset: Sparse[Wide] = 0
    kind: Literal["mc-symbol"] = "mc-symbol"


@dataclass(frozen=True, slots=True, repr=False)
class BlockAddress(Flagged):
    """`blockaddress(@f, %ir-block.next)`."""

    function: str | int
    block: str | int
    offset: Sparse[Wide] = 0
    kind: Literal["block-address"] = "block-address"


@dataclass(frozen=True, slots=True, repr=False)
class TargetIndex(Flagged):
    """`target-index(amdgpu-constdata-start)`."""

    name: str
    offset: Sparse[Wide] = 0
    kind: Literal["target-index"] = "target-index"


@dataclass(frozen=True, slots=True, repr=False)
class RegisterMask(Flagged):
    """`csr_64`: the registers that a call preserves, by the target's name for them."""

    name: str
    kind: Literal["register-mask"] = "register-mask"


@dataclass(frozen=True, slots=True, repr=False)
class CustomRegisterMask(Flagged):
    """`CustomRegMask($x19,$x20)`."""

    registers: tuple[str, ...]
    kind: Literal["custom-register-mask"] = "custom-register-mask"


@dataclass(frozen=True, slots=True, repr=False)
class LiveOut(Flagged):
    """`liveout($rax, $rbx)`."""

    registers: tuple[str, ...]
    kind: Literal["live-out"] = "live-out"


@dataclass(frozen=True, slots=True, repr=False)
class LaneMask(Flagged):
    """`lanemask(0x0000000000000003)`."""

    mask: Wide
    kind: Literal["lane-mask"] = "lane-mask"


@dataclass(frozen=True, slots=True, repr=False)
class MetadataRef(Flagged):
    """`!7`."""

    id: int
    kind: Literal["metadata"] = "metadata"


@dataclass(frozen=True, slots=True, repr=False)
class DIExpression(Flagged):
    """`!DIExpression(DW_OP_plus_uconst, 8)`."""

    elements: tuple[_WordOrNumber, ...] = ()
    kind: Literal["di-expression"] = "di-expression"


@dataclass(frozen=True, slots=True, repr=False)
class DebugInstrRef(Flagged):
    """`dbg-instr-ref(1, 0)`."""

    instruction: int
    operand: int
    kind: Literal["debug-instr-ref"] = "debug-instr-ref"


@dataclass(frozen=True, slots=True, repr=False)
class CFIDirective(Flagged):
    """`offset $rbp, -16`. An argument is a register's name, a number or a symbol."""

    directive: str
    arguments: tuple[MCSymbol | _WordOrNumber, ...] = ()
    kind: Literal["cfi"] = "cfi"


@dataclass(frozen=True, slots=True, repr=False)
class Intrinsic(Flagged):
    """`intrinsic(@llvm.trap)`."""

    name: str
    kind: Literal["intrinsic"] = "intrinsic"


@dataclass(frozen=True, slots=True, repr=False)
class Predicate(Flagged):
    """`intpred(slt)` or `floatpred(oeq)`."""

    name: str
    is_float: Sparse[bool] = False
    kind: Literal["predicate"] = "predicate"


@dataclass(frozen=True, slots=True, repr=False)
class ShuffleMask(Flagged):
    """`shufflemask(0, undef)`; None stands for `undef`."""

    elements: tuple[Wide | None, ...]
    kind: Literal["shuffle-mask"] = "shuffle-mask"


@dataclass(frozen=True, slots=True, repr=False)
class AsmFlags(Flagged):
    """`sideeffect attdialect`: the flags of inline assembly, written as words."""

    words: tuple[str, ...]
    kind: Literal["asm-flags"] = "asm-flags"


@dataclass(frozen=True, slots=True, repr=False)
class AsmGroup(Flagged):
    """`regdef:GR32` or `reguse tiedto:$0`: the flag of an inline assembly group, in words."""

    role: str
    constraint: Maybe[str] = None
    tied_to: Maybe[int] = None
    foldable: Sparse[bool] = False
    kind: Literal["asm-group"] = "asm-group"


Operand = Annotated[
    Register
    | Immediate
    | TypedImmediate
    | FloatImmediate
    | Mnemonic
    | SubRegisterIndex
    | BlockRef
    | StackRef
    | FixedStackRef
    | ConstantRef
    | JumpTableRef
    | GlobalRef
    | ExternalSymbol
    | MCSymbol
    | BlockAddress
    | TargetIndex
    | RegisterMask
    | CustomRegisterMask
    | LiveOut
    | LaneMask
    | MetadataRef
    | DIExpression
    | DebugInstrRef
    | CFIDirective
    | Intrinsic
    | Predicate
    | ShuffleMask
    | AsmFlags
    | AsmGroup,
    Field(discriminator="kind"),
]


def asm_group_size(operands: Sequence[Operand], index: int) -> int:
    """How many operands belong to the `AsmGroup` at `index`.

    Words give no count, so the group runs up to the next group, metadata or implicit register.
    Its first operand always belongs to it, since a clobber's one register is implicit.
    """
    end = index + 2
    while end < len(operands):
        operand = operands[end]
        is_implicit = isinstance(operand, Register) and operand.implicit
        if is_implicit or isinstance(operand, AsmGroup | MetadataRef | DIExpression):
            break
        end += 1
    return end - index - 1
