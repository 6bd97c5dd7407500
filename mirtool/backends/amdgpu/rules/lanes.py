"""AMDGPU's rules about sub-dword addressing (SDWA) and moves between lanes (DPP)."""

import re
from collections.abc import Iterator

from mirtool.backends.amdgpu.isa import Encoding, File, encoded_as, generation, processor
from mirtool.backends.amdgpu.operands import fault_of, files, number
from mirtool.backends.base import subtarget_of
from mirtool.backends.ranges import check_range
from mirtool.model import Register
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Subtarget

_SELECTIONS = range(7)
_PRESERVE = 2
_NEG_ABS, _SEXT = 0b11, 1 << 4
_ROW_SHIFTS = frozenset(range(0x101, 0x130)) - {0x110, 0x120}
_EVERYWHERE = frozenset(range(0x100)) | _ROW_SHIFTS | {0x140, 0x141}
_FEATURES = {
    **dict.fromkeys((0x130, 0x134, 0x138, 0x13C), "dpp-wavefront-shifts"),
    **dict.fromkeys((0x142, 0x143), "dpp-row-bcast"),
}
"""The controls that gfx10 dropped, each with its feature in the versions that have one for it."""
_ROW_SHARES, _ROW_MASKS = range(0x150, 0x160), range(0x160, 0x170)
_is_sdwa = encoded_as(Encoding.SDWA)


@instruction_rule(when=_is_sdwa, target="AMDGPU")
def amdgpu_sdwa_operand(context: InstructionContext) -> Iterator[Finding]:
    """SDWA exists on gfx8 to gfx10, and works on registers: on gfx8, only on VGPRs. A selection
    is a byte (0 to 3), a word (4 or 5) or all (6).

    Bad (-mtriple=amdgcn -mcpu=gfx900):
        $vgpr0 = V_MOV_B32_sdwa 0, 1, 0, 6, 0, 4, implicit $exec
    Good:
        $vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 6, 0, 4, implicit $exec
    """
    subtarget = subtarget_of(context)
    if not subtarget.has("sdwa"):
        yield context.finding(f"{processor(subtarget)} has no SDWA, and so no {context.opcode}")
        return
    takes_scalars = subtarget.has("sdwa-scalar")
    checks_selections = context.dialect.has("AMDGPU checks SDWA selections")
    for index, declared in enumerate(context.description.operands):
        if declared.name in ("src0_sel", "src1_sel", "dst_sel") and checks_selections:
            yield from check_range(context, index, declared.name, _SELECTIONS)
        elif declared.name in ("vdst", "src0", "src1", "src2"):
            if not (
                context.register(index) if takes_scalars else files(context, index) & File.VGPR
            ):
                message = f"on {processor(subtarget)}, {declared.name} of {context.opcode} must be"
                wanted = "a register" if takes_scalars else "a VGPR"
                yield context.finding(f"{message} {wanted}, not {context.name(index)}", index)


@instruction_rule(when=_is_sdwa, target="AMDGPU")
def amdgpu_sdwa_modifier(context: InstructionContext) -> Iterator[Finding]:
    """With SDWA, gfx8 has no `omod`, and later GPUs no `clamp` or `omod` in a comparison. The
    conversions from 8-bit floats take no source modifiers.

    Bad (-mtriple=amdgcn -mcpu=fiji):
        $vgpr0 = V_FLOOR_F32_sdwa 0, $vgpr1, 0, 1, 6, 0, 4, implicit $mode, implicit $exec
    Good:
        $vgpr0 = V_FLOOR_F32_sdwa 0, $vgpr1, 0, 0, 6, 0, 4, implicit $mode, implicit $exec
    """
    opcode, subtarget = context.opcode, subtarget_of(context)
    is_comparison = opcode.startswith("V_CMP") and opcode.endswith("_sdwa")
    lacks_both = is_comparison and not subtarget.has("sdwa-out-mods-vopc")
    for name, is_lacking in (
        ("clamp", lacks_both),
        ("omod", lacks_both or not subtarget.has("sdwa-omod")),
    ):
        if is_lacking and number(context, name):
            yield fault_of(
                context, name, f"on {processor(subtarget)}, {name} of {opcode} must be 0"
            )
    is_from_8_bits = re.fullmatch("V_CVT_(PK_)?F32_(FP|BF)8_sdwa", opcode)
    if is_from_8_bits and context.dialect.has("AMDGPU checks the modifiers of 8-bit floats"):
        sext = _SEXT if context.dialect.has("AMDGPU has a bit of its own for sext") else 0
        if number(context, "src0_modifiers") & (_NEG_ABS | sext):
            yield fault_of(
                context, "src0_modifiers", f"{opcode} cannot take 'neg', 'abs' or 'sext'"
            )


@instruction_rule(when=_is_sdwa, target="AMDGPU")
def amdgpu_sdwa_preserve(context: InstructionContext) -> Iterator[Finding]:
    """If `dst_unused` is 2, the rest of the result keeps its old value. That value is an implicit
    operand, tied to the result.

    Bad (-mtriple=amdgcn -mcpu=gfx900):
        $vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, 2, 4, implicit $exec
    Good:
        $vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, 2, 4, implicit $exec, implicit $vgpr0(tied-def 0)
    """
    if number(context, "dst_unused") != _PRESERVE:
        return
    result = context.name(0)
    tied = [each for each in context.operands if type(each) is Register and each.tied_def == 0]
    if any(each.tied_to == 0 for each in context.description.operands):
        message = f"{context.opcode} ties a source to its result, so dst_unused cannot be 2"
        yield fault_of(context, "dst_unused", message)
    elif not tied:
        old = result if result[0] == "$" else "%old"
        message = f"to preserve the rest of {result}, add 'implicit {old}(tied-def 0)'"
        yield fault_of(context, "dst_unused", message)
    elif tied[0].is_physical and tied[0].name != result:
        message = f"the preserved {tied[0].name} must be the same register as the result, {result}"
        yield Finding(message, context.instruction, tied[0])


@instruction_rule(
    when=lambda opcode: opcode.ts_flags & Encoding.DPP and opcode.operand_index("src1"),
    target="AMDGPU",
    needs="AMDGPU checks the second source of DPP",
)
def amdgpu_dpp_source(context: InstructionContext) -> Iterator[Finding]:
    """Before gfx115x, the second source of a DPP instruction is a vector register.

    Bad (-mtriple=amdgcn -mcpu=gfx1100):
        $vgpr0 = V_AND_B32_e64_dpp $vgpr0, $vgpr1, $sgpr0, 1, 15, 15, 1, implicit $exec
    Good:
        $vgpr0 = V_AND_B32_e64_dpp $vgpr0, $vgpr1, $vgpr2, 1, 15, 15, 1, implicit $exec
    """
    subtarget, index = subtarget_of(context), context.description.operand_index("src1") or 0
    is_scalar = files(context, index) == File.SGPR or context.immediate(index) is not None
    if is_scalar and not subtarget.has("dpp-src1-sgpr"):
        message = f"on {processor(subtarget)}, src1 of {context.opcode} must be a VGPR"
        yield context.finding(f"{message}, not {context.name(index)}", index)


def _is_64_bit(context: InstructionContext) -> bool:
    opcode = context.description
    if not subtarget_of(context).has("dpp-64bit"):
        if not context.dialect.has("AMDGPU checks 64-bit DPP on every GPU"):
            return False
    return opcode.name != "V_MOV_B64_DPP_PSEUDO" and any(
        each.name in ("vdst", "src0", "src1", "src2")
        and (each.register_class or "").startswith("vreg_64")
        for each in opcode.operands
    )


def _has_control(subtarget: Subtarget, control: int) -> bool:
    is_gfx10 = generation(subtarget) >= 10
    if feature := _FEATURES.get(control):
        return subtarget.has(feature) if feature in subtarget.target.features else not is_gfx10
    if control in _ROW_SHARES:
        return is_gfx10 or subtarget.has("gfx90a-insts")
    return control in _ROW_MASKS and is_gfx10


@instruction_rule(when=lambda opcode: opcode.operand_index("dpp_ctrl") is not None, target="AMDGPU")
def amdgpu_dpp_control(context: InstructionContext) -> Iterator[Finding]:
    """`dpp_ctrl` is a pattern that the GPU has. gfx10 dropped the shifts of a whole wave and the
    broadcasts, and added `row_share` and `row_xmask`. 64-bit operations only take 336 to 351.

    Bad (-mtriple=amdgcn -mcpu=gfx1010):
        $vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 304, 15, 15, 0, implicit $exec
    Good:
        $vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 257, 15, 15, 0, implicit $exec
    """
    subtarget, control = subtarget_of(context), number(context, "dpp_ctrl") % 2**32
    if control not in _EVERYWHERE and not _has_control(subtarget, control):
        message = f"{control} ({control:#x}) is no dpp_ctrl on {processor(subtarget)}"
        yield fault_of(context, "dpp_ctrl", message)
    elif control not in _ROW_SHARES and _is_64_bit(context):
        message = f"dpp_ctrl of the 64-bit {context.opcode} must be 336 to 351, not {control}"
        yield fault_of(context, "dpp_ctrl", message)
