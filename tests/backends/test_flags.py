"""The flags of a RUN line that change llc's verdict change ours."""

import pytest

import mirtool

READS = "tracksRegLiveness: true\n{1}\nbody: |\n  bb.0:\n    KILL implicit ${0}\n".format
REALIGNED = "stack: [{ id: 0, type: variable-sized }, { id: 1, size: 4, alignment: 64 }]"
INDEXES = """body: |
  bb.0:
    %0:_(p0) = G_IMPLICIT_DEF
    %1:_(s32) = G_IMPLICIT_DEF
    %2:_(p0) = G_PTR_ADD %0, %1
"""


@pytest.mark.parametrize(
    ("target", "flag", "function"),
    [
        ("x86_64", "-frame-pointer=all", READS("rbp", "")),
        ("x86_64", "-stackrealign", READS("rbp", "")),
        ("x86_64", "-x86-use-base-pointer=false", READS("rbx", REALIGNED)),
        ("armv7-eabi", "-relocation-model=rwpi", READS("r9", "")),
        ("armv7-eabi", "-target-abi=apcs-gnu", READS("r11", "frameInfo: {maxAlignment: 8}")),
        ("powerpc-linux", "-relocation-model=pic", READS("r30", "")),
        ("powerpc64le", "-ppc-always-use-base-pointer", READS("x30", "")),
        ("riscv32", "-target-abi=ilp32e", READS("x8", "frameInfo: {maxAlignment: 8}")),
        ("sparc", "-sparc-reserve-app-registers", READS("g3", "")),
        ("mips64", "-target-abi=n32", INDEXES),
    ],
)
def test_a_flag_turns_the_verdict_as_in_llc(target, flag, function, llc):
    ours, theirs = [], []
    for flags in ([f"-mtriple={target}"], [f"-mtriple={target}", flag]):
        text = f"# RUN: llc {' '.join(flags)} -run-pass=none %s\n---\nname: f\n{function}"
        found = mirtool.verify(mirtool.loads(text), mirtool.TargetOptions(llvm=llc.version))
        ours.append(all(each.severity != "error" for each in found))
        theirs.append(llc.reprint(text, *flags).ok)
    assert ours == theirs
    assert theirs[0] != theirs[1]
