"""What the tables say, llc must confirm."""

import pytest

from mirtool.target import load_target

SUBTARGETS = [
    ("aarch64-apple-ios", "", "+reserve-x5"),
    ("aarch64-linux-gnu", "cortex-a53", ""),
    ("arm64ec-windows", "", ""),
    ("thumbv7m-none-eabi", "cortex-m4", ""),
    ("i686-linux-gnu", "", ""),
    ("x86_64-linux-gnu", "skylake-avx512", "+egpr"),
    ("riscv32", "", "+e"),
    ("mips64el-linux-gnuabi64", "", ""),
    ("powerpc64le-linux-gnu", "pwr9", ""),
    ("s390x-linux-gnu", "z15", ""),
]


def function(lines, header=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"---\nname: f\n{header}tracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n"


def reserved_by(llc, subtarget, features, header=""):
    lines = (f"KILL implicit-def dead renamable ${name}" for name in subtarget.registers)
    flags = f"-mtriple={subtarget.triple.text}", f"-mcpu={subtarget.cpu}", f"-mattr={features}"
    return {
        complaint.instruction.rpartition("$")[2]
        for complaint in llc.reprint(function(lines, header), *flags).complaints
        if complaint.message == "isRenamable set on reserved register"
    }


@pytest.mark.parametrize(("triple", "cpu", "features"), SUBTARGETS)
def test_llc_knows_the_registers_and_reserves_the_same(each_llc, triple, cpu, features):
    subtarget = load_target(triple, version=each_llc.version).subtarget(triple, cpu, features)
    refused = reserved_by(each_llc, subtarget, features)
    assert refused == subtarget.reserved_in("plain")
    assert subtarget.reserved <= refused <= subtarget.maybe_reserved


def test_a_known_call_frame_frees_the_frame_pointer(each_llc):
    subtarget = load_target("aarch64", version=each_llc.version).subtarget()
    refused = reserved_by(each_llc, subtarget, "", "frameInfo:\n  maxCallFrameSize: 0\n")
    assert "fp" not in refused
    assert refused == subtarget.reserved_in("known-call-frame")


@pytest.mark.parametrize(("cpu", "allowed"), [("gfx908", False), ("gfx90a", True)])
def test_llc_loads_into_accumulators_where_the_operand_class_has_them(llc_of, cpu, allowed):
    subtarget = load_target("amdgcn", version=21).subtarget(cpu=cpu)
    result_class = subtarget.opcodes["DS_READ_B32_gfx9"].operands[0].register_class
    assert ("agpr0" in subtarget.classes[result_class].member_set) == allowed
    text = function(["$agpr0 = DS_READ_B32_gfx9 undef $vgpr0, 0, 0, implicit $exec"])
    assert llc_of(21).reprint(text, "-mtriple=amdgcn", f"-mcpu={cpu}").ok == allowed


@pytest.mark.parametrize(
    ("opcode", "template"),
    [
        ("ADDI", "$x10 = ADDI $x0, {}"),
        ("SLLI", "$x10 = SLLI $x0, {}"),
        ("LUI", "$x10 = LUI {}"),
        ("C_ADDI16SP", "$x2 = C_ADDI16SP $x2, {}"),
    ],
)
def test_llc_accepts_just_the_immediates_in_range(each_llc, opcode, template):
    subtarget = load_target("riscv64", version=each_llc.version).subtarget()
    ranges = subtarget.immediate_ranges(subtarget.opcodes[opcode].operands[-1])
    trials = {edge + step for r in ranges for edge in (r[0], r[-1]) for step in (-16, -1, 0, 1, 16)}
    result = each_llc.reprint(function(map(template.format, trials)), "-mtriple=riscv64")
    refused = {int(c.instruction.split()[-1]) for c in result.complaints if c.instruction}
    assert refused == {value for value in trials if not any(value in r for r in ranges)}
