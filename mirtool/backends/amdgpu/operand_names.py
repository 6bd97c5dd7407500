"""The names of AMDGPU's operands.

LLVM's library tells which operands have the same name, but not what that name is. A few opcodes
whose operands are well known supply the words.
"""

from collections.abc import Sequence

_SOURCES = "src0_modifiers src0 src1_modifiers src1"
_KNOWN_OPERANDS = {
    "V_FMA_F32_e64": f"vdst {_SOURCES} src2_modifiers src2 clamp omod",
    "V_ADD_F32_sdwa": f"vdst {_SOURCES} clamp omod dst_sel dst_unused src0_sel src1_sel",
    "V_ADD_F32_dpp": f"vdst old {_SOURCES} dpp_ctrl row_mask bank_mask bound_ctrl",
    "V_ADD_F32_dpp8_gfx10": f"vdst old {_SOURCES} dpp8 fi",
    "V_PK_FMA_F16": f"vdst {_SOURCES} src2_modifiers src2 clamp op_sel op_sel_hi neg_lo neg_hi",
    "V_CVT_SR_FP8_F32_gfx12_e64": f"vdst {_SOURCES} vdst_in byte_sel",
    "V_FMAMK_F32": "vdst src0 imm src1",
    "V_MFMA_F32_4X4X1F32_e64": "vdst src0 src1 src2 cbsz abid blgp",
    "V_DUAL_ADD_F32_e32_X_ADD_F32_e32_gfx11": "vdstX vdstY src0X vsrc1X src0Y vsrc1Y",
    "DS_WRITE2_B32": "addr data0 data1 offset0 offset1 gds",
    "BUFFER_ATOMIC_ADD_OFFEN_RTN": "vdata vdata_in vaddr srsrc soffset offset cpol",
    "TBUFFER_LOAD_FORMAT_X_OFFEN": "vdata vaddr srsrc soffset offset format cpol swz",
    "GLOBAL_LOAD_DWORD_SADDR": "vdst saddr vaddr offset cpol",
    "S_STORE_DWORD_IMM": "sdata sbase offset cpol",
    "S_MOVK_I32": "sdst simm16",
    "IMAGE_SAMPLE_V1_V1": "vdata vaddr srsrc ssamp dmask unorm cpol r128 tfe lwe da d16",
    "IMAGE_SAMPLE_V1_V2_gfx12": (
        "vdata vaddr0 vaddr1 rsrc samp dmask dim unorm cpol r128 a16 tfe lwe d16"
    ),
    "EXP": "tgt src0 src1 src2 src3 vm compr en",
}


def name_operands(opcodes: Sequence[str], numbered: list[dict[str, int]]) -> list[dict[int, str]]:
    """For each opcode, turn the numbers that the probe found for its operands into names.

    The result is empty if the known opcodes have other operands in this LLVM.
    """
    known = {
        pair
        for opcode, numbers in zip(opcodes, numbered, strict=False)
        if len(names := _KNOWN_OPERANDS.get(opcode, "").split()) == len(numbers)
        for pair in zip(numbers.values(), names, strict=True)
    }
    words = dict(known)
    if not len(known) == len(words) == len(set(words.values())):
        return []
    return [
        {int(position): words[number] for position, number in numbers.items() if number in words}
        for numbers in numbered
    ]
