"""AMDGPU's operands: which register file they are in, and which constants cost nothing."""

from functools import lru_cache
from typing import NamedTuple

from mirtool.backends.amdgpu.isa import File, files_of
from mirtool.backends.base import family_of, subtarget_of
from mirtool.backends.ranges import as_signed
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.target import OperandKind, Target
from mirtool.target.family import Family

INLINE_INTEGERS = range(-16, 65)
_FLOATS = {
    "f16": (16, (0x3800, 0x3C00, 0x4000, 0x4400), 0x3118),
    "bf16": (16, (0x3F00, 0x3F80, 0x4000, 0x4080), 0x3E22),
    "f32": (32, (0x3F00 << 16, 0x3F80 << 16, 0x4000 << 16, 0x4080 << 16), 0x3E22F983),
    "f64": (64, (0x3FE0 << 48, 0x3FF0 << 48, 0x4000 << 48, 0x4010 << 48), 0x3FC45F306DC9C882),
}
"""By format: its size, the bits of 0.5, 1, 2 and 4, and those of 1/(2 pi)."""
_FLOATS["i64"] = _FLOATS["f64"]  # The hardware does not know what the bits are used as.


class SourceType(NamedTuple):
    """What one of the target's operand types takes."""

    format: str | None = None
    """The format of its inline constants: a key of `_FLOATS`, or `i16`. None if it has none."""
    takes: str = "anything"
    """One of `anything`, `inline` (a register or an inline constant), `constant` (only such a
    constant) and `literal` (a number)."""
    needs: str | None = None
    """The feature that an LLVM must have to refuse anything else."""
    is_packed: bool = False
    checks_alignment: bool = False
    """Whether llc looks at a register's alignment, beyond what its class says."""


_PACKED = "AMDGPU checks packed inline constants"
_EXAMPLES = {
    SourceType("f32", checks_alignment=True): "S_OR_B32 S_ADD_F32 S_FMAAK_F32 V_PK_ADD_F32",
    SourceType("f64", is_packed=True, checks_alignment=True): "V_PK_ADD_NC_U64 V_PK_ADD_F64",
    SourceType("f32"): "V_PK_MOV_B32",
    SourceType("i64"): "S_OR_B64",
    SourceType("f64"): "V_ADD_F64_e64",
    SourceType("i16"): "V_ADD_U16_e64",
    SourceType("f16"): "S_ADD_F16 V_FMAAK_F16",
    SourceType("bf16"): "V_DOT2_BF16_BF16_e64.src2",
    SourceType("bf16", "inline", needs=_PACKED): "V_DOT2_BF16_BF16_e64_dpp.src2",
    SourceType("f32", is_packed=True): "V_PK_ADD_I16",
    SourceType("f16", is_packed=True): "V_PK_ADD_F16",
    SourceType("f16", "inline", is_packed=True, needs=_PACKED): "V_DOT2_F32_F16_dpp.src1",
    SourceType("bf16", is_packed=True): "V_DOT2_F32_BF16",
    SourceType("bf16", "inline", is_packed=True, needs=_PACKED): "V_DOT2_F32_BF16_dpp.src1",
    SourceType("i16", "inline", checks_alignment=True): "V_ADD_U16_sdwa",
    SourceType("f16", "inline", checks_alignment=True): "V_FMA_MIX_F32",
    SourceType("f32", "inline", checks_alignment=True): (
        "V_OR_B32_sdwa V_ADD_F32_sdwa V_MFMA_I32_4X4X4I8_e64.src2 V_MFMA_F32_4X4X1F32_e64.src2"
    ),
    SourceType("f64", "inline", checks_alignment=True): (
        "S_CBRANCH_G_FORK V_MFMA_F64_4X4X4F64_vgprcd_e64.src2 V_MFMA_F64_4X4X4F64_e64.src2"
    ),
    SourceType("f32", "constant"): "S_BARRIER_SIGNAL_IMM",
    SourceType(None, "literal"): "S_FMAAK_F32.imm V_FMAAK_F64.imm",
}
"""LLVM numbers the types anew in each version, so each is known by operands that have it. The
operand is `src0` unless it is named."""


@lru_cache(maxsize=8)
def operand_types(target: Target) -> dict[int, SourceType]:
    """The types that are known, by `OperandInfo.raw_type`."""
    types = {}
    for operand_type, examples in _EXAMPLES.items():
        for example in examples.split():
            name, _, operand = example.partition(".")
            opcode = target.opcodes.get(name)
            index = opcode.operand_index(operand or "src0") if opcode else None
            if opcode and index is not None and opcode.operands[index].kind is OperandKind.TARGET:
                types[opcode.operands[index].raw_type] = operand_type
    return types


def is_inline_constant(context: InstructionContext, index: int) -> bool:
    """Whether the operand is a number that its own field encodes, and so needs no literal."""
    value = context.immediate(index)
    if value is None:
        return False
    kind = operand_types(family_of(context).target).get(
        context.description.operands[index].raw_type
    )
    if kind is None or kind.format is None:
        return True
    if kind.format == "i16":
        return value in INLINE_INTEGERS
    bits, floats, inverse_two_pi = _FLOATS[kind.format]

    def has_inverse() -> bool:
        return kind.is_packed or subtarget_of(context).has("inv-2pi-inline-imm")

    if bits == 16 and not kind.is_packed and not (-(2**15) <= value < 2**16 and has_inverse()):
        return False
    width = max(bits, 32) if kind.is_packed else bits
    pattern = value % 2**width
    return (
        as_signed(value, width) in INLINE_INTEGERS
        or pattern & ~(1 << bits - 1) in floats
        or (pattern == inverse_two_pi and has_inverse())
    )


def files(context: InstructionContext, index: int | None) -> int:
    """The `File` bits of a register operand; none for any other, or if there is no operand."""
    register = None if index is None else context.register(index)
    if index is None or register is None:
        return File.NONE
    if register.name[0] == "$":
        return _physical_file(family_of(context), register.name[1:])
    register_class = context.register_class(index)
    return files_of(register_class) if register_class else File.NONE


def _physical_file(family: Family, name: str) -> int:
    if name.startswith(("vgpr", "agpr")):
        return File.VGPR if name[0] == "v" else File.AGPR
    register = family.registers.get(name)
    classes = map(family.classes.__getitem__, register.classes if register else ())
    return File.SGPR if any(files_of(each) == File.SGPR for each in classes) else File.NONE


def words(context: InstructionContext, index: int) -> int:
    """How many 32-bit registers an operand is declared to have."""
    name = context.description.operands[index].register_class
    return family_of(context).classes[name].size // 32 if name else 0


def number(context: InstructionContext, name: str) -> int:
    """The immediate of that name; 0 if the opcode has none."""
    index = context.description.operand_index(name)
    return 0 if index is None else context.immediate(index) or 0


def fault_of(context: InstructionContext, name: str, message: str) -> Finding:
    """A finding about the operand of that name."""
    return context.finding(message, context.description.operand_index(name))
