"""The bundled tables, against facts from the architectures' manuals and LLVM's sources."""

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.target import OpcodeFlag, OperandKind, load_tables, load_target

EVERYWHERE = {
    *("AArch64", "AMDGPU", "ARM", "AVR", "BPF", "Hexagon", "Lanai", "LoongArch", "MSP430", "Mips"),
    *("NVPTX", "PowerPC", "R600", "RISCV", "Sparc", "SystemZ", "VE", "WebAssembly", "X86", "XCore"),
}


@pytest.fixture(params=(19, 21, 22))
def tables(request):
    return load_tables(request.param)


@pytest.fixture
def subtarget(tables):
    return lambda triple, *rest: tables.find_target(triple).subtarget(triple, *rest)


def test_bundles_hold_every_target_of_their_build():
    assert set(load_tables(18).target_names) == EVERYWHERE
    assert set(load_tables(19).target_names) == EVERYWHERE | {"M68k", "Xtensa"}
    for version in (20, 21, 23):
        assert set(load_tables(version).target_names) == EVERYWHERE | {"SPIRV"}
    assert set(load_tables(22).target_names) == EVERYWHERE | {"M68k", "SPIRV", "Xtensa"}


@pytest.mark.parametrize(("asked", "given"), [(None, 23), (7, 18), (21, 21), (40, 23)])
def test_nearest_version_is_taken(asked, given):
    assert load_tables(asked).version == given


@pytest.mark.parametrize(
    ("triple", "march", "name"),
    [
        ("arm64-apple-ios11.0.0", None, "AArch64"),
        ("armv7l-linux-gnueabihf", None, "ARM"),
        ("thumbv8.1m.main", None, "ARM"),
        ("i686--", None, "X86"),
        ("ppc32--", None, "PowerPC"),
        ("r600", None, "R600"),
        (None, "x86-64", "X86"),
        (None, "systemz", "SystemZ"),
        ("x86_64-linux", "amdgcn", "AMDGPU"),
    ],
)
def test_triple_and_march_find_their_target(triple, march, name):
    assert load_target(triple, march=march).name == name


@pytest.mark.parametrize("triple", ["avr32", "armada", "riscv", "", "-linux"])
def test_other_triples_find_none(tables, triple):
    assert tables.find_target(triple) is None


def test_march_replaces_only_the_architecture(tables):
    assert tables.resolve_triple("x86_64-apple-ios", "arm64") == "aarch64-apple-ios"
    assert tables.resolve_triple("x86_64-apple-ios", "nothing") is None


def test_unknown_names_get_suggestions():
    with pytest.raises(MirtoolError, match="no target for 'risc64-linux'; did you mean 'riscv64'"):
        load_target("risc64-linux")
    with pytest.raises(MirtoolError, match="'i386' is not a triple of AArch64"):
        load_target("aarch64").subtarget("i386")
    assert load_target("riscv32").subtarget(None, "sifive-e77", "+m,+zbbb").ignored() == [
        "RISCV has no CPU 'sifive-e77'; did you mean 'sifive-e76'?",
        "RISCV has no feature 'zbbb'; did you mean 'zbb'?",
    ]


def test_opcode(subtarget):
    add = subtarget("x86_64").opcodes["ADD32rr"]
    assert (add.num_defs, add.implicit_defs, add.implicit_uses) == (1, ("eflags",), ())
    assert [(o.register_class, o.tied_to) for o in add.operands] == [
        ("gr32", None),
        ("gr32", 0),
        ("gr32", None),
    ]
    assert add.flags & OpcodeFlag.COMMUTABLE
    assert not add.flags & OpcodeFlag.TERMINATOR
    branch = subtarget("aarch64").opcodes["B"]
    assert (branch.flag_names, branch.size) == (["barrier", "terminator", "branch"], 4)
    assert branch.operands[0].kind is OperandKind.PCREL


def test_operand_constraints(subtarget):
    operands = subtarget("arm").opcodes["ADDrr"].operands
    assert [o.is_predicate for o in operands] == [False, False, False, True, True, False]
    assert operands[5].is_optional_def
    assert subtarget("aarch64").opcodes["LDRXpost"].operands[0].is_early_clobber


def test_generic_opcodes_and_intrinsics_need_no_target(tables):
    assert [o.type_index for o in tables.generic_opcodes["G_ICMP"].operands] == [0, None, 1, 1]
    assert "ADD32rr" not in tables.generic_opcodes
    assert tables.generic_opcodes["LOAD_STACK_GUARD"].operands[0].register_class is None
    assert tables.find_intrinsic("llvm.memcpy.inline.p0.p0.i64").name == "llvm.memcpy.inline"
    assert not tables.find_intrinsic("llvm.fabs.f32").reads_memory
    assert tables.find_intrinsic("llvm.amdgcn.s.barrier").is_convergent
    assert tables.find_intrinsic("llvm.trap.i32") is None
    assert tables.find_intrinsic("llvm.no.such") is None


def test_operand_classes_follow_the_subtarget(subtarget):
    def base(*where):
        return subtarget(*where).opcodes["MOV32rm"].operands[1].register_class

    assert (base("x86_64", "", "+egpr"), base("i386", "", "+egpr")) == ("gr64", "gr32")

    def result(cpu):
        return subtarget("amdgcn", cpu).opcodes["V_FMA_F64_e64"].operands[0].register_class

    assert (result("gfx900"), result("gfx90a")) == ("vreg_64", "vreg_64_align2")


def test_amdgpu_operands_have_names(subtarget):
    opcodes = subtarget("amdgcn").opcodes
    assert [o.name for o in opcodes["V_SUB_U32_e64"].operands] == ["vdst", "src0", "src1", "clamp"]
    assert opcodes["DS_READ_B32"].operand_index("gds") == 3
    assert opcodes["DS_READ_B32"].operand_index("src0") is None


def test_registers(subtarget):
    x86 = subtarget("x86_64")
    al, ah, eax = (x86.registers[name] for name in ("al", "ah", "eax"))
    assert (eax.subreg_by_index["sub_8bit_hi"], eax.superregs) == ("ah", {"rax"})
    assert al.units & eax.units == al.units
    assert not al.units & ah.units
    assert x86.target.aliases("ah") == {"ax", "eax", "rax"}
    assert x86.register_size("eax") == 32
    assert (x86.dwarf_number("rsp"), subtarget("i386-linux").dwarf_number("esp")) == (7, 4)
    assert x86.dwarf_number("al") is None
    assert subtarget("aarch64").registers["xzr"].is_constant
    assert "noreg" not in x86.registers


def test_classes_banks_and_indices(subtarget):
    aarch64 = subtarget("aarch64")
    gpr64, common = aarch64.classes["gpr64"], aarch64.classes["gpr64common"]
    assert (gpr64.members[:2], gpr64.size, gpr64.types) == (("x0", "x1"), 64, ("s64",))
    assert gpr64.has_subclass(common)
    assert not common.has_subclass(gpr64)
    assert [rc.name for rc in aarch64.superclasses(gpr64)] == ["gpr64all"]
    assert aarch64.common_subclass(gpr64, aarch64.classes["gpr64sp"]) is common
    assert aarch64.common_subclass(gpr64, aarch64.classes["fpr64"]) is None
    assert aarch64.minimal_class("q20", "<4 x s32>").name == "fpr128"
    assert aarch64.minimal_class("q20", "s16") is None
    assert "<vscale x 2 x s64>" in aarch64.classes["zpr"].types
    assert "gpr64" in aarch64.banks["gpr"].classes
    index = subtarget("x86_64").subreg_indices["sub_8bit_hi"]
    assert (index.size, index.offset) == (8, 8)


@pytest.mark.parametrize(("triple", "name"), [("x86_64", "gr32"), ("i386", "gr32_abcd")])
def test_low_byte_is_out_of_reach_in_32_bit_mode(subtarget, triple, name):
    x86 = subtarget(triple)
    gr32, gr8 = x86.classes["gr32"], x86.classes["gr8"]
    assert gr32.subclass_with_subreg["sub_8bit"] == name
    assert x86.matching_superreg_class(gr32, gr8, "sub_8bit").name == name
    assert x86.matching_superreg_class(gr32, gr8, "sub_16bit") is None


def test_sizes_follow_the_hardware_mode(subtarget):
    for bits in (32, 64):
        riscv = subtarget(f"riscv{bits}")
        assert riscv.classes["gpr"].size == riscv.banks["gprb"].max_size == bits
        assert riscv.pointer_size == riscv.vector_index_size == bits
        assert riscv.immediate_ranges(riscv.opcodes["SLLI"].operands[2]) == (range(bits),)
    assert subtarget("x86_64-linux-gnux32").pointer_size == 32
    assert subtarget("x86_64-linux-gnux32").call_frame_setup == "ADJCALLSTACKDOWN32"


def test_features(subtarget):
    assert subtarget("x86_64", "", "avx2").has("sse4.2")
    assert not subtarget("x86_64", "haswell", "-sse4.1").has("avx2")
    assert subtarget("x86_64", "haswell", "-avx,+avx2").has("avx")
    assert subtarget("x86_64").has("sse2")
    assert not subtarget("i386").has("sse2")
    assert subtarget("thumbv7m").has("mclass")
    assert subtarget("thumb", "cortex-a8").has("thumb-mode")
    assert not subtarget("thumb", "cortex-a8", "-thumb-mode").has("thumb-mode")
    assert subtarget("arm64", "apple-m1").has("fullfp16")


@pytest.mark.parametrize(
    ("cpu", "features", "size"),
    [("", "", 64), ("gfx900", "", 64), ("gfx1030", "", 32), ("gfx1100", "+wavefrontsize64", 64)],
)
def test_wave_size(subtarget, cpu, features, size):
    assert subtarget("amdgcn-amd-amdhsa", cpu, features).wave_size == size
    assert subtarget("aarch64").wave_size is None


def test_reserved_registers(subtarget):
    linux = subtarget("aarch64-linux-gnu")
    assert {"sp", "wzr"} <= linux.reserved
    assert "x18" not in linux.maybe_reserved
    assert "x18" in subtarget("aarch64-linux-android").reserved
    assert {"x3", "x20"} <= subtarget("aarch64", "", "+reserve-x3,+reserve-x20").reserved
    assert "fp" in linux.maybe_reserved - linux.reserved
    assert "fp" in linux.reserved_in("frame-pointer") - linux.reserved_in("known-call-frame")
    assert "rbx" in subtarget("x86_64").reserved_in("base-pointer")
    gpu = subtarget("amdgcn-amd-amdhsa", "gfx900")
    assert "exec" in gpu.reserved
    assert "sgpr32" in gpu.reserved_in("plain") - gpu.reserved_in("kernel")
    assert "vgpr255" in gpu.maybe_reserved - gpu.reserved
    assert gpu.reserved_in("no such kind") == gpu.reserved_in("plain")


def test_names_that_the_parser_asks_for(tables):
    aarch64, amdgpu = tables.target("AArch64"), tables.target("AMDGPU")
    assert "x19" in aarch64.register_masks["csr_aarch64_aapcs"].preserved
    assert "x0" not in aarch64.register_masks["csr_aarch64_aapcs"].preserved
    assert "aarch64-page" in aarch64.direct_flags
    assert "aarch64-nc" in aarch64.bitmask_flags
    assert "amdgpu-noclobber" in amdgpu.memory_flags
    assert "amdgpu-constdata-start" in amdgpu.target_indices
    assert ("WWM_REG" in amdgpu.vreg_flags) == (tables.version > 19)
    assert amdgpu.subtarget().stack_ids == {"default", "sgpr-spill", "noalloc"}


def test_targets_fitting():
    tables = load_tables(21)
    assert tables.targets_fitting(["COPY", "ADDI"]) == ["PowerPC", "RISCV"]
    assert tables.targets_fitting(["ADDI"], ["x10"], ["gprb"]) == ["RISCV"]
    assert tables.targets_fitting(["ADDXri"], ["rax"]) == []
