"""What llc checks or reserves for AMDGPU in some versions and not in others."""

from mirtool.backends.frame import reading_undefined
from mirtool.dialect.feature import BAD_CODE, FeatureRow


def _gpu(name: str) -> str:
    return f"-mtriple=amdgcn-amd-amdhsa -mcpu={name}"


FEATURES = {
    "AMDGPU realigns by a base pointer": FeatureRow(
        reading_undefined("sgpr34", 'void @f() "stackrealign"'), _gpu("gfx900"), since=20
    ),
    "wave32 reserves $vcc_hi": FeatureRow(reading_undefined("vcc_hi"), _gpu("gfx1100"), until=18),
    "an attribute divides VGPRs from AGPRs": FeatureRow(
        reading_undefined("agpr9", 'void @f() "amdgpu-agpr-alloc"="4"'), _gpu("gfx90a"), since=21
    ),
    "a kernel sets up flat scratch unless told not to": FeatureRow(
        reading_undefined("sgpr101", "amdgpu_kernel void @f()"), _gpu("bonaire"), since=21
    ),
    "AMDGPU checks packed inline constants": FeatureRow(
        "$vgpr0 = V_DOT2_F32_F16_dpp $vgpr0, 8, $vgpr1, 8, 1234, 8, $vgpr2, 0, 0, 0, 0, 0, 1, 15, "
        "15, 1, implicit $mode, implicit $exec",
        _gpu("gfx1200"),
        "Illegal immediate value",
        since=22,
    ),
    "AMDGPU refuses copies to scalars": FeatureRow(
        "%0:sgpr_32 = COPY $vgpr0\n%0 = COPY $vgpr0", _gpu("gfx900"), BAD_CODE, since=20
    ),
    "AMDGPU refuses the $vcc_lo that it prints": FeatureRow(
        "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc_lo, implicit $exec",
        _gpu("gfx1100"),
        "missing implicit register operand",
        until=23,
    ),
    "AMDGPU counts a stack object as a register": FeatureRow(
        "stack: [{id: 0, size: 4}]\nbody: |\n  bb.0:\n    $sgpr0 = S_MUL_I32 100, %stack.0",
        _gpu("gfx900"),
        since=20,
    ),
    "AMDGPU checks scaled offsets": FeatureRow(
        "$vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 2048, implicit $exec",
        _gpu("gfx1200"),
        BAD_CODE,
        since=22,
    ),
    "AMDGPU checks SDWA selections": FeatureRow(
        "$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 7, 0, 4, implicit $exec",
        _gpu("gfx900"),
        BAD_CODE,
        since=21,
    ),
    "AMDGPU checks the modifiers of 8-bit floats": FeatureRow(
        "$vgpr0 = V_CVT_F32_FP8_sdwa 1, $vgpr1, 0, 0, 4, implicit $mode, implicit $exec",
        _gpu("gfx942"),
        BAD_CODE,
        since=19,
    ),
    "AMDGPU has a bit of its own for sext": FeatureRow(
        "$vgpr0 = V_CVT_F32_FP8_sdwa 16, $vgpr1, 0, 0, 4, implicit $mode, implicit $exec",
        _gpu("gfx942"),
        "sext, abs and neg",
        since=21,
    ),
    "AMDGPU checks reads of the scratch base": FeatureRow(
        "$sgpr0_sgpr1 = S_BFM_B64 $sgpr4, $src_flat_scratch_base_hi",
        _gpu("gfx1250"),
        BAD_CODE,
        since=22,
    ),
    "AMDGPU checks source modifiers": FeatureRow(
        "$vgpr0 = V_CNDMASK_B32_e64 0, $vgpr1, &a, 0, $vcc, implicit $exec",
        _gpu("gfx900"),
        BAD_CODE,
        since=23,
    ),
    "AMDGPU checks 64-bit literals": FeatureRow(
        "$sgpr0_sgpr1 = S_MOV_B64_term 4294967296", _gpu("gfx1250"), BAD_CODE, since=23
    ),
    "AMDGPU checks the second source of DPP": FeatureRow(
        "$vgpr0 = V_AND_B32_e64_dpp $vgpr0, $vgpr1, $sgpr0, 1, 15, 15, 1, implicit $exec",
        _gpu("gfx1100"),
        "DPP src1",
        since=23,
    ),
    "AMDGPU checks 64-bit DPP on every GPU": FeatureRow(
        "$vgpr0_vgpr1 = V_CEIL_F64_dpp $vgpr0_vgpr1, 0, $vgpr2_vgpr3, 1, 15, 15, 0, "
        "implicit $mode, implicit $exec",
        _gpu("gfx900"),
        "DP ALU dpp",
        until=21,
    ),
}
