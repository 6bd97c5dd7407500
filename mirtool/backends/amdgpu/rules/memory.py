"""AMDGPU's rules about loads, stores and images."""

import re
from collections.abc import Iterator

from mirtool.backends.amdgpu.isa import Encoding, File, encoded_as, generation, processor
from mirtool.backends.amdgpu.operands import fault_of, files, number, words
from mirtool.backends.base import subtarget_of
from mirtool.backends.ranges import check_range
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.instruction import InstructionContext
from mirtool.rulekit.rule import instruction_rule
from mirtool.target import Opcode, OpcodeFlag, Subtarget

_ACCESSES = OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE
_SCALE_OFFSET = 1 << 11
_DIMENSIONS = ((1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2))
"""By `dim`: an image's coordinates, and how many of them have gradients."""
_is_image = encoded_as(Encoding.IMAGE)


@instruction_rule(when=encoded_as(Encoding.FLAT | Encoding.DS | Encoding.SMRD), target="AMDGPU")
def amdgpu_addressing(context: InstructionContext) -> Iterator[Finding]:
    """Not every GPU has each way to address memory. Flat instructions have offsets from gfx9 on,
    gfx90a and gfx12 have no global data share, and gfx8 takes a scalar store's offset from m0.

    Bad (-mtriple=amdgcn -mcpu=fiji):
        $vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 4, 0, implicit $exec, implicit $flat_scr
    Good:
        $vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr
    """
    description = context.description
    if description.ts_flags & Encoding.SMRD:
        index = description.operand_index("soffset")
        if not description.flags & OpcodeFlag.MAY_STORE or index is None:
            return
        if generation(subtarget := subtarget_of(context)) == 8 and context.name(index) != "$m0":
            message = f"on {processor(subtarget)}, the offset of a scalar store must be in $m0"
            yield context.finding(f"{message}, not in {context.name(index)}", index)
        return
    is_flat = description.ts_flags & Encoding.FLAT
    name, feature = ("offset", "flat-inst-offsets") if is_flat else ("gds", "gds")
    if number(context, name) and not (subtarget := subtarget_of(context)).has(feature):
        message = f"on {processor(subtarget)}, '{name}' of {context.opcode} must be 0"
        yield fault_of(context, name, message)


def _can_scale(opcode: Opcode) -> bool:
    if opcode.ts_flags & Encoding.SMRD:
        return not opcode.name.startswith(("S_BUFFER", "S_ATOMIC"))
    needed = ["vaddr"] if opcode.name.startswith("SCRATCH") else ["vaddr", "saddr"]
    has_offset = all(opcode.operand_index(name) is not None for name in needed)
    return bool(opcode.ts_flags & Encoding.FLAT) and has_offset


@instruction_rule(
    when=lambda opcode: opcode.operand_index("cpol") is not None,
    target="AMDGPU",
    needs="AMDGPU checks scaled offsets",
)
def amdgpu_scaled_offset(context: InstructionContext) -> Iterator[Finding]:
    """Bit 11 of the cache policy scales an offset by the size of the access. Only gfx125x has it,
    for scalar loads and for flat instructions whose offset is in a VGPR.

    Bad (-mtriple=amdgcn -mcpu=gfx1200):
        $vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 2048, implicit $exec
    Good (-mtriple=amdgcn -mcpu=gfx1250):
        $vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 2048, implicit $exec
    """
    if number(context, "cpol") & _SCALE_OFFSET:
        subtarget = subtarget_of(context)
        if not (subtarget.has("gfx1250-insts") and _can_scale(context.description)):
            message = f"on {processor(subtarget)}, {context.opcode} cannot scale its offset"
            yield fault_of(context, "cpol", f"{message}; clear bit 11 ({_SCALE_OFFSET}) of cpol")


def _moves_data(opcode: Opcode) -> bool:
    is_spill = opcode.ts_flags & Encoding.SPILL and opcode.ts_flags & Encoding.VALU
    is_scalar = opcode.ts_flags & (Encoding.SMRD | Encoding.SALU)
    return bool(opcode.ts_flags and opcode.flags & _ACCESSES) and not (is_spill or is_scalar)


@instruction_rule(when=_moves_data, target="AMDGPU")
def amdgpu_agpr_access(context: InstructionContext) -> Iterator[Finding]:
    """Only gfx90a and its successors load and store AGPRs. There, the data and the result of one
    instruction are all in AGPRs or all in VGPRs.

    Bad (-mtriple=amdgcn -mcpu=gfx908):
        DS_WRITE2_B32_agpr $vgpr0, $agpr0, $agpr1, 0, 1, 0, implicit $exec
    Good:
        DS_WRITE2_B32_gfx9 $vgpr0, $vgpr1, $vgpr2, 0, 1, 0, implicit $exec
    """
    data = {
        index: files(context, index) == File.AGPR
        for index, declared in enumerate(context.description.operands)
        if declared.name in ("vdst", "vdata", "data0", "data1")
    }
    agpr = next((index for index, is_agpr in data.items() if is_agpr), None)
    if agpr is None:
        return
    subtarget, name = subtarget_of(context), context.name(agpr)
    others = [index for index, is_agpr in data.items() if not is_agpr and context.register(index)]
    if not subtarget.has("gfx90a-insts"):
        message = f"{processor(subtarget)} cannot load or store the AGPR {name}; use a VGPR"
        yield context.finding(message, agpr)
    elif others:
        message = f"{name} and {context.name(others[0])} must both be AGPRs, or both VGPRs"
        yield context.finding(message, agpr)


@instruction_rule(
    when=lambda opcode: _is_image(opcode) and opcode.flags & _ACCESSES, target="AMDGPU"
)
def amdgpu_image_memory(context: InstructionContext) -> Iterator[Finding]:
    """An instruction that reads or writes an image has a memory operand.

    Bad (-mtriple=amdgcn):
        $vgpr0 = IMAGE_LOAD_V1_V1 $vgpr0, $ttmp0_ttmp1_ttmp2_ttmp3_ttmp4_ttmp5_ttmp6_ttmp7, 1, 0, 0, 0, 0, 0, 0, 0, implicit $exec
    Good:
        $vgpr0 = IMAGE_LOAD_V1_V1 $vgpr0, $ttmp0_ttmp1_ttmp2_ttmp3_ttmp4_ttmp5_ttmp6_ttmp7, 1, 0, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32))
    """  # noqa: E501
    if not context.instruction.memory:
        verb = "store" if context.description.flags & OpcodeFlag.MAY_STORE else "load"
        yield context.finding(
            f"{context.opcode} needs a memory operand, such as ':: ({verb} (s32))'"
        )


@instruction_rule(when=_is_image, target="AMDGPU")
def amdgpu_image_result(context: InstructionContext) -> Iterator[Finding]:
    """The result of an image instruction has a register for each bit of `dmask` (four for a
    gather, half as many with `d16`), and one more with `tfe` or `lwe`.

    Bad (-mtriple=amdgcn):
        %0:sgpr_256 = IMPLICIT_DEF
        $vgpr0 = IMAGE_GET_RESINFO_V1_V1 $vgpr0, %0, 3, 0, 0, 0, 0, 0, 0, implicit $exec
    Good:
        %0:sgpr_256 = IMPLICIT_DEF
        $vgpr0 = IMAGE_GET_RESINFO_V1_V1 $vgpr0, %0, 2, 0, 0, 0, 0, 0, 0, implicit $exec
    """
    description = context.description
    index = description.operand_index("vdata")
    if (
        index is None
        or description.flags & OpcodeFlag.MAY_STORE
        or not description.operand_index("dmask")
    ):
        return
    is_gather = description.ts_flags & Encoding.GATHER4
    needed = 4 if is_gather else (number(context, "dmask") % 2**64).bit_count()
    if number(context, "d16") and not subtarget_of(context).has("unpacked-d16-vmem"):
        needed = (needed + 1) // 2
    needed += bool(number(context, "tfe") or number(context, "lwe"))
    if needed > (room := words(context, index)):
        message = f"dmask, d16, tfe and lwe ask for {needed} registers"
        yield context.finding(f"{message}, but the result of {context.opcode} has {room}", index)


def _address_words(opcode: str, dimension: int, is_16_bit: bool, subtarget: Subtarget) -> int:
    """The size of an image's address. The parts of the opcode's name say what is in it."""
    parts = set(re.split(r"_V\d", opcode)[0].split("_"))
    coordinates, gradients = _DIMENSIONS[dimension]
    coordinates = 1 if "RESINFO" in parts else coordinates + bool(parts & {"L", "CL", "MIP"})
    count = len(parts & {"O", "B", "C"}) + ((coordinates + 1) // 2 if is_16_bit else coordinates)
    if parts.isdisjoint(("D", "CD")):
        return count
    is_packed = "G16" in parts or (is_16_bit and not subtarget.has("g16"))
    return count + 2 * ((gradients + 1) // 2 if is_packed else gradients)


def _most_separate_words(opcode: Opcode, subtarget: Subtarget) -> int:
    """How many registers an address can list one by one; the last operand holds any more."""
    return 4 if generation(subtarget) >= 12 and opcode.ts_flags & Encoding.VSAMPLE else 5


@instruction_rule(
    when=lambda opcode: _is_image(opcode) and opcode.operand_index("dim"), target="AMDGPU"
)
def amdgpu_image_address(context: InstructionContext) -> Iterator[Finding]:
    """From gfx10 on, `dim` (0 to 7) says what kind of image it is. With the opcode and `a16`, that
    fixes the size of the address, which the opcode's second `_V` suffix must match.

    Bad (-mtriple=amdgcn -mcpu=gfx1010):
        %0:sgpr_256 = IMPLICIT_DEF
        $vgpr0 = IMAGE_GET_RESINFO_V1_V1_gfx10 $vgpr0, %0, 1, 8, 0, 0, 0, 0, 0, 0, implicit $exec
    Good:
        %0:sgpr_256 = IMPLICIT_DEF
        $vgpr0 = IMAGE_GET_RESINFO_V1_V1_gfx10 $vgpr0, %0, 1, 1, 0, 0, 0, 0, 0, 0, implicit $exec
    """
    description, subtarget = context.description, subtarget_of(context)
    names = [each.name for each in description.operands]
    dimension = number(context, "dim") % 256  # llc reads one byte of it.
    if dimension >= len(_DIMENSIONS):
        yield from check_range(context, names.index("dim"), "dim", range(len(_DIMENSIONS)))
        return
    first = description.operand_index("vaddr0")
    end = description.operand_index("srsrc") or description.operand_index("rsrc")
    if first is None or end is None:
        return
    flag = "r128" if subtarget.has("r128-a16") else "a16" if subtarget.has("a16") else ""
    needed = _address_words(context.opcode, dimension, bool(number(context, flag)), subtarget)
    given = end - first
    if given == 1:
        given, needed = words(context, first), 16 if needed > 12 else needed
    elif subtarget.has("partial-nsa-encoding") and needed > _most_separate_words(
        description, subtarget
    ):
        given += words(context, end - 1) - 1
    if given != needed:
        message = f"with dim {dimension}, the address takes {needed} register{'s' * (needed != 1)}"
        yield context.finding(f"{message}, but {context.opcode} has {given}", first)
