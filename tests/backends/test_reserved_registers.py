"""A function reserves just the registers that llc lets it read without a definition."""

import re
from itertools import cycle

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.selection import select_target

DYNAMIC = "stack: [{ id: 0, type: variable-sized }]"
REALIGNED = "stack: [{ id: 0, type: variable-sized }, { id: 1, size: 4, alignment: 64 }]"
SIZED = "frameInfo: { maxCallFrameSize: 0 }"
SAVED = "frameInfo: { isCalleeSavedInfoValid: true }"
NAMED = "machineFunctionInfo: { stackPtrOffsetReg: '$sgpr32', wwmReservedRegs: ['$vgpr3'] }"

FUNCTIONS = [
    ("aarch64", "void @f()", ""),
    ("aarch64", "void @f()", SIZED),
    ("aarch64", 'void @f() "frame-pointer"="non-leaf"', SIZED),
    ("aarch64", "void @f() naked speculative_load_hardening", ""),
    ("aarch64", "void @f()", REALIGNED),
    ("aarch64", "aarch64_vector_pcs void @f()", SAVED),
    ("aarch64-windows", "void @f()", SIZED),
    ("arm64-apple-ios", "void @f()", SIZED),
    ("armv7-linux-gnueabi", "void @f()", "frameInfo: { maxAlignment: 8 }"),
    ("armv7-apple-ios", "void @f()", "frameInfo: { maxAlignment: 8 }"),
    ("thumbv6m-eabi", "void @f()", DYNAMIC),
    ("x86_64", "void @f()", SAVED),
    ("x86_64", "ghccc void @f()", SAVED),
    ("x86_64", 'void @f() "frame-pointer"="reserved"', ""),
    ("x86_64", "void @f()", REALIGNED),
    ("i386", "void @f()", "frameInfo: { maxAlignment: 8 }"),
    ("riscv64", "void @f()", DYNAMIC),
    ("riscv64 -mattr=+v", 'void @f() "stackrealign"', ""),
    ("mips", "void @f()", REALIGNED),
    ("powerpc64le", "void @f()", "frameInfo: { maxAlignment: 32 }"),
    ("s390x", "void @f()", "frameInfo: { maxAlignment: 32 }"),
    ("s390x", "void @f()", DYNAMIC),
    ("loongarch64", "void @f()", REALIGNED),
    ("amdgcn -mcpu=gfx900", "void @f()", ""),
    ("amdgcn -mcpu=gfx908", 'void @f() "amdgpu-waves-per-eu"="9"', NAMED),
    ("amdgcn -mcpu=gfx90a", 'void @f() "amdgpu-agpr-alloc"="13"', REALIGNED),
    ("amdgcn -mcpu=gfx1100", 'amdgpu_ps void @f() "amdgpu-num-vgpr"="24"', ""),
    ("amdgcn-amd-amdhsa -mcpu=bonaire", "amdgpu_kernel void @f()", ""),
]


def file_reading(registers, signature, header):
    return (
        f"--- |\n  define {signature} {{ unreachable }}\n...\n"
        f"---\nname: f\ntracksRegLiveness: true\n{header}\nbody: |\n  bb.0:\n"
        + "".join(f"    KILL implicit ${name}\n" for name in registers)
    )


def is_worth_trying(register):
    """AMDGPU has thousands of tuples and halves, which go as their parts do."""
    return register.count("gpr") <= 2 and not register.endswith(("lo16", "hi16"))


@pytest.mark.parametrize(
    ("target", "signature", "header", "llvm"),
    [
        (*function, llvm)
        for function, older in zip(FUNCTIONS, cycle((19, 20, 21, 22)), strict=False)
        for llvm in (older, 23)
    ],
)
def test_the_undefined_registers_are_those_of_llc(target, signature, header, llvm, llc_of):
    given = dict(flag.split("=") for flag in f"mtriple={target}".split(" -"))
    options = TargetOptions(**given, llvm=llvm)
    selection = select_target(mirtool.Module(), options)
    registers = list(filter(is_worth_trying, selection.target.registers))
    text = file_reading(registers, signature, header)

    stderr = llc_of(llvm).with_flags(selection.llc_flags).reprint(text).stderr
    theirs = set(re.findall(r"- operand 0: +implicit \$(\w+)", stderr))
    lines = text.split("\n")
    found = mirtool.verify(mirtool.loads(text), options, select=["undefined-physical-register"])
    ours = {lines[each.line - 1].partition("$")[2] for each in found}

    assert theirs
    assert ours - {"vcc"} == theirs - {"vcc"}  # In wave32, llc names it vcc_lo.
