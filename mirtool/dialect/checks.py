"""The checks of llc's verifier that some versions make and others do not."""

from mirtool.dialect.feature import MAIN, NEVER, FeatureRow


def _generic(instruction: str, *types: str) -> str:
    """A sample of one instruction, after `%0`, `%1` and so on are defined with these types."""
    definitions = (f"%{index}:_({each}) = G_IMPLICIT_DEF" for index, each in enumerate(types))
    return "\n".join((*definitions, instruction))


def _ranged_load(range_bits: int, memory_bits: int) -> str:
    return f"""
        --- |
          define void @f() {{ ret void }}
          !0 = !{{i{range_bits} 0, i{range_bits} 2}}
        ...
        ---
        name: f
        body: |
          bb.0:
            %0:_(p0) = G_IMPLICIT_DEF
            %1:_(s32) = G_LOAD %0 :: (load (s{memory_bits}), !range !0)
        ...
        """


_BAD_RANGE = "range is incompatible"

_GENERIC = {
    "G_ASSERT_ALIGN needs an alignment": FeatureRow(
        _generic("%1:_(p0) = G_ASSERT_ALIGN %0, 0", "p0"), refusal="alignment immediate", since=18
    ),
    "G_BSWAP takes pairs of bytes": FeatureRow(
        _generic("%1:_(s8) = G_BSWAP %0", "s8"), refusal="multiple of 16", since=18
    ),
    "G_LROUND takes only scalars": FeatureRow(
        _generic("%1:_(<2 x s32>) = G_LROUND %0", "<2 x s32>"), refusal="scalar types", until=19
    ),
    "G_PTR_ADD takes an offset of the index size": FeatureRow(
        _generic("%2:_(p0) = G_PTR_ADD %0, %1", "p0", "s3"), refusal="index size", since=19
    ),
    "G_SCMP gives at least two bits": FeatureRow(
        _generic("%1:_(s1) = G_SCMP %0, %0", "s8"), refusal="at least 2 bits", since=20
    ),
    "G_SHUFFLE_VECTOR takes only vectors": FeatureRow(
        _generic("%1:_(<2 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(0, 1)", "s32"),
        refusal="must have vector",
        since=22,
    ),
    "G_SMIN takes no pointers": FeatureRow(
        _generic("%1:_(p0) = G_SMIN %0, %0", "p0"), refusal="pointer operands", since=22
    ),
    "G_SPLAT_VECTOR takes no pointer": FeatureRow(
        _generic("%1:_(<vscale x 2 x p0>) = G_SPLAT_VECTOR %0", "p0"),
        refusal="must be a scalar",
        since=19,
        until=19,
    ),
    "G_UNMERGE_VALUES splits only a vector into vectors": FeatureRow(
        _generic("%1:_(<2 x s16>), %2:_(<2 x s16>) = G_UNMERGE_VALUES %0", "s64"),
        refusal="vector destination",
        since=18,
    ),
    "G_UNMERGE_VALUES keeps pointers": FeatureRow(
        _generic("%1:_(<2 x s64>), %2:_(<2 x s64>) = G_UNMERGE_VALUES %0", "<4 x p0>"),
        flags="-mtriple=aarch64",
        refusal="vector destination",
        since=18,
        until=19,
    ),
    "the operands of G_EXTRACT_VECTOR_ELT are checked": FeatureRow(
        _generic("%1:_(s32) = G_EXTRACT_VECTOR_ELT %0, %0", "s32"),
        refusal="must be a vector",
        since=19,
    ),
    "a subvector starts at a multiple of its length": FeatureRow(
        _generic("%1:_(<4 x s32>) = G_EXTRACT_SUBVECTOR %0, 2", "<4 x s32>"),
        refusal="Index must be a multiple",
        since=20,
    ),
    "a scalable vector has fixed subvectors": FeatureRow(
        _generic("%1:_(<4 x s32>) = G_EXTRACT_SUBVECTOR %0, 0", "<vscale x 4 x s32>"), since=23
    ),
    "a load cannot release": FeatureRow(
        _generic("%1:_(s32) = G_LOAD %0 :: (load release (s32))", "p0"),
        refusal="release ordering",
        since=18,
    ),
    "a load's range is checked": FeatureRow(_ranged_load(8, 32), refusal=_BAD_RANGE, since=20),
    "a load's range is as wide as its result": FeatureRow(
        _ranged_load(8, 8), refusal=_BAD_RANGE, since=20, until=20
    ),
    "convergent intrinsics have their own opcodes": FeatureRow(
        "G_INTRINSIC_CONVERGENT intrinsic(@llvm.donothing)", refusal="non-convergent", since=18
    ),
}

_OPERANDS = {
    "register flags are checked": FeatureRow(
        "killed %0:_(s8) = G_IMPLICIT_DEF", refusal="killed def", since=18
    ),
    "an undef definition needs a subregister": FeatureRow(
        "undef %0:_(s8) = G_IMPLICIT_DEF", refusal="require a subregister", since=18
    ),
    "extra operands are refused": FeatureRow(
        _generic("%1:_(s8) = COPY %0, 1", "s8"), refusal="Extra explicit operand", since=18
    ),
    "an alignment divides its offset": FeatureRow(
        _generic("%1:_(s32) = G_LOAD %0 :: (load (s32) from stack + 4, align 8)", "p0"),
        refusal="more aligned than offset",
        since=18,
    ),
    "REG_SEQUENCE is checked": FeatureRow(
        _generic("%1:_(s8) = REG_SEQUENCE %0", "s8"), refusal="for REG_SEQUENCE", since=18
    ),
    "inline assembly may unwind": FeatureRow('INLINEASM &"", 64', since=22),
    "a class that is never allocated is refused": FeatureRow(
        "%0:ccr = COPY $nzcv", flags="-mtriple=aarch64", refusal="non-allocatable", since=18
    ),
    "a physical register fits any type of one of its classes": FeatureRow(
        "%0:_(s32) = COPY $q0_q1", flags="-mtriple=aarch64", since=22
    ),
    "a subregister's class is judged by its register's own": FeatureRow(
        "%0:qpr_vfp2 = IMPLICIT_DEF\n$d0 = VMOVD %0.dsub_0, 14, $noreg",
        flags="-mtriple=armv7",
        refusal="Illegal virtual register",
        since=23,
    ),
    "a tied undef use is its register's only one": FeatureRow(
        "%0:gpr64 = MOVKXi undef %1:gpr64, 1, 0, implicit undef %1",
        flags="-mtriple=aarch64",
        refusal="Tied undef use",
        since=MAIN,
    ),
}

_FUNCTIONS = {
    "BUNDLE can have memory operands": FeatureRow(
        """
        %0:_(p0) = G_IMPLICIT_DEF
        BUNDLE :: (load (s32)) {
          %1:_(s32) = G_LOAD %0 :: (load (s32))
        }
        """,
        since=22,
    ),
    "a label gives the size of an open call frame": FeatureRow(
        "bb.0 (call-frame-size 8):", flags="-mtriple=aarch64", refusal="Call frame size", since=18
    ),
    "a call frame needs adjustsStack": FeatureRow(
        """
        %0:gpr64 = IMPLICIT_DEF
        %0:gpr64 = IMPLICIT_DEF
        ADJCALLSTACKDOWN 0, 0, implicit-def $sp, implicit $sp
        ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
        """,
        flags="-mtriple=aarch64",
        refusal="AdjustsStack not set",
        since=19,
    ),
    "the stack protector's place is checked": FeatureRow(
        """
        frameInfo: { stackSize: 16, stackProtector: '%stack.0' }
        stack:
          - { id: 0, offset: -8, size: 8 }
          - { id: 1, offset: -8, size: 8 }
        body: |
          bb.0:
        """,
        refusal="Stack protector",
        since=20,
    ),
    "a register is read with any that covers its units": FeatureRow(
        """
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $v12
            KILL implicit $v14m2, implicit $v12_v13_v14_v15_v16
        """,
        flags="-mtriple=riscv64 -mattr=+v",
        since=20,
    ),
    "only a real PHI forbids allocatable live-ins": FeatureRow(
        """
        tracksRegLiveness: true
        noPhis: false
        body: |
          bb.0:
            liveins: $x0
          bb.1:
            liveins: $x0
        """,
        flags="-mtriple=aarch64",
        since=MAIN,
    ),
}

_GLOBAL_ISEL_TRIPLES = {
    "AArch64": "aarch64",
    "AMDGPU": "amdgcn",
    "R600": "r600",
    "WebAssembly": "wasm32",
    "ARM": "arm",
    "BPF": "bpf",
    "Mips": "mips",
    "PowerPC": "ppc64",
    "RISCV": "riscv64",
    "SPIRV": "spirv64",
    "X86": "x86_64",
}
_TYPED_SINCE_23 = ("AArch64", "AMDGPU", "R600", "WebAssembly")

TYPED_LLTS = {target: f"i32 and f32 differ on {target}" for target in _GLOBAL_ISEL_TRIPLES}
"""For each target, the name of the feature that `i32` and `f32` are distinct types."""

_TYPES = {
    TYPED_LLTS[target]: FeatureRow(
        _generic("%1:_(f32) = COPY %0", "i32"),
        flags=f"-mtriple={triple}",
        refusal="mismatching types",
        since=23 if target in _TYPED_SINCE_23 else NEVER,
    )
    for target, triple in _GLOBAL_ISEL_TRIPLES.items()
}

CHECKS: dict[str, FeatureRow] = {**_GENERIC, **_OPERANDS, **_FUNCTIONS, **_TYPES}
