"""`machineFunctionInfo`: the state that a target keeps for each function.

A file need not say what its target is, and no two targets share a key. So one mapping holds the
keys of all of them, and each key knows its target.
"""

from functools import partial
from typing import Literal

from mirtool.model.fields import Refers
from mirtool.model.mapping import I32, U16, U32, U64, Alignment, YamlMapping, key

aarch64 = partial(key, target="AArch64")
amdgpu = partial(key, target="AMDGPU")
amdgpu_register = partial(amdgpu, refers=Refers.PHYSICAL)
wasm = partial(key, target="WebAssembly")


class Argument(YamlMapping):
    """Where an AMDGPU function finds one of its hidden arguments."""

    flow = True
    reg: str | None = amdgpu_register("reg")
    offset: U32 | None = amdgpu("offset")
    mask: U32 | None = amdgpu("mask")


class ArgumentInfo(YamlMapping):
    """AMDGPU's `argumentInfo`."""

    private_segment_buffer: Argument | None = amdgpu("privateSegmentBuffer")
    dispatch_ptr: Argument | None = amdgpu("dispatchPtr")
    queue_ptr: Argument | None = amdgpu("queuePtr")
    kernarg_segment_ptr: Argument | None = amdgpu("kernargSegmentPtr")
    dispatch_id: Argument | None = amdgpu("dispatchID")
    flat_scratch_init: Argument | None = amdgpu("flatScratchInit")
    private_segment_size: Argument | None = amdgpu("privateSegmentSize")
    first_kern_arg_preload_reg: Argument | None = amdgpu("firstKernArgPreloadReg")
    work_group_id_x: Argument | None = amdgpu("workGroupIDX")
    work_group_id_y: Argument | None = amdgpu("workGroupIDY")
    work_group_id_z: Argument | None = amdgpu("workGroupIDZ")
    work_group_info: Argument | None = amdgpu("workGroupInfo")
    lds_kernel_id: Argument | None = amdgpu("LDSKernelId")
    private_segment_wave_byte_offset: Argument | None = amdgpu("privateSegmentWaveByteOffset")
    implicit_arg_ptr: Argument | None = amdgpu("implicitArgPtr")
    implicit_buffer_ptr: Argument | None = amdgpu("implicitBufferPtr")
    work_item_id_x: Argument | None = amdgpu("workItemIDX")
    work_item_id_y: Argument | None = amdgpu("workItemIDY")
    work_item_id_z: Argument | None = amdgpu("workItemIDZ")


class Mode(YamlMapping):
    """AMDGPU's floating-point `mode`."""

    ieee: bool | None = amdgpu("ieee", True)
    dx10_clamp: bool | None = amdgpu("dx10-clamp", True)
    fp32_denormals: bool | None = amdgpu("fp32-denormals", True)
    fp64_fp16_denormals: bool | None = amdgpu("fp64-fp16-denormals", True)
    fp32_input_denormals: bool | None = amdgpu("fp32-input-denormals", True)
    fp32_output_denormals: bool | None = amdgpu("fp32-output-denormals", True)
    fp64_fp16_input_denormals: bool | None = amdgpu("fp64-fp16-input-denormals", True)
    fp64_fp16_output_denormals: bool | None = amdgpu("fp64-fp16-output-denormals", True)


class MachineFunctionInfo(YamlMapping):
    """`machineFunctionInfo`, for any target."""

    has_red_zone: bool | None = aarch64("hasRedZone")
    stack_size_sve: U64 | None = aarch64("stackSizeSVE")
    stack_size_zpr: U64 | None = aarch64("stackSizeZPR")
    stack_size_ppr: U64 | None = aarch64("stackSizePPR")
    has_stack_frame: bool | None = aarch64("hasStackFrame")
    has_streaming_mode_changes: bool | None = aarch64("hasStreamingModeChanges")

    explicit_kern_arg_size: U64 | None = amdgpu("explicitKernArgSize", 0)
    max_kern_arg_align: Alignment | None = amdgpu("maxKernArgAlign", 1)
    lds_size: U32 | None = amdgpu("ldsSize", 0)
    gds_size: U32 | None = amdgpu("gdsSize", 0)
    dyn_lds_align: Alignment | None = amdgpu("dynLDSAlign", 1)
    is_entry_function: bool | None = amdgpu("isEntryFunction", False)
    is_chain_function: bool | None = amdgpu("isChainFunction", False)
    no_signed_zeros_fp_math: bool | None = amdgpu("noSignedZerosFPMath", False)
    memory_bound: bool | None = amdgpu("memoryBound", False)
    wave_limiter: bool | None = amdgpu("waveLimiter", False)
    has_spilled_sgprs: bool | None = amdgpu("hasSpilledSGPRs", False)
    has_spilled_vgprs: bool | None = amdgpu("hasSpilledVGPRs", False)
    num_wave_dispatch_sgprs: U16 | None = amdgpu("numWaveDispatchSGPRs", 0)
    num_wave_dispatch_vgprs: U16 | None = amdgpu("numWaveDispatchVGPRs", 0)
    scratch_rsrc_reg: str | None = amdgpu_register("scratchRSrcReg", "$private_rsrc_reg")
    scratch_wave_offset_reg: str | None = amdgpu_register("scratchWaveOffsetReg")
    frame_offset_reg: str | None = amdgpu_register("frameOffsetReg", "$fp_reg")
    stack_ptr_offset_reg: str | None = amdgpu_register("stackPtrOffsetReg", "$sp_reg")
    bytes_in_stack_arg_area: U32 | None = amdgpu("bytesInStackArgArea", 0)
    returns_void: bool | None = amdgpu("returnsVoid", True)
    argument_info: ArgumentInfo | None = amdgpu("argumentInfo")
    ps_input_addr: U32 | None = amdgpu("psInputAddr", 0)
    ps_input_enable: U32 | None = amdgpu("psInputEnable", 0)
    max_memory_cluster_dwords: U32 | None = amdgpu("maxMemoryClusterDWords", 8)
    mode: Mode | None = amdgpu("mode")
    high_bits_of_32_bit_address: U32 | None = amdgpu("highBitsOf32BitAddress", 0)
    occupancy: U32 | None = amdgpu("occupancy", 0)
    spill_phys_vgprs: list[str] | None = amdgpu_register("spillPhysVGPRs", [])
    wwm_reserved_regs: list[str] | None = amdgpu_register("wwmReservedRegs", [])
    scavenge_fi: str | None = amdgpu("scavengeFI", refers=Refers.STACK_POSITION)
    vgpr_for_agpr_copy: str | None = amdgpu_register("vgprForAGPRCopy", "")
    sgpr_for_exec_copy: str | None = amdgpu_register("sgprForEXECCopy", "")
    long_branch_reserved_reg: str | None = amdgpu_register("longBranchReservedReg", "")
    has_init_whole_wave: bool | None = amdgpu("hasInitWholeWave", False)
    dynamic_vgpr_block_size: U32 | None = amdgpu("dynamicVGPRBlockSize", 0)
    scratch_reserved_for_dynamic_vgprs: U32 | None = amdgpu("scratchReservedForDynamicVGPRs", 0)
    num_kernarg_preload_sgprs: U32 | None = amdgpu("numKernargPreloadSGPRs", 0)
    is_whole_wave_function: bool | None = amdgpu("isWholeWaveFunction", False)
    min_num_agprs: U32 | None = amdgpu("minNumAGPRs", 2**32 - 1)

    is_lr_spilled: bool | None = key("isLRSpilled", False, target="ARM")

    stack_align_base_reg: str | None = key(
        "stackAlignBaseReg", "", target="Hexagon", refers=Refers.PHYSICAL
    )

    var_args_frame_index: I32 | None = key("varArgsFrameIndex", 0, target="RISCV")
    var_args_save_size: I32 | None = key("varArgsSaveSize", 0, target="RISCV")

    params: list[str] | None = wasm("params", [], flow=True)
    results: list[str] | None = wasm("results", [], flow=True)
    is_cfg_stackified: bool | None = wasm("isCFGStackified", False)
    wasm_eh_func_info: dict[str, I32] | None = wasm("wasmEHFuncInfo", {})

    amx_prog_model: Literal["None", "DirectReg", "ManagedRA"] | None = key(
        "amxProgModel", "None", target="X86"
    )
