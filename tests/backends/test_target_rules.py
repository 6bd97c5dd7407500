"""Instructions with random operands get llc's verdict, one by one."""

import random
import re
from itertools import cycle

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.target import OpcodeFlag, OperandKind, load_target

PSEUDOS = r"(V|S|DS|FLAT|GLOBAL|BUFFER)_(?!.*_(gfx|vi|si|ci)|W?B|INV|CMPX?_T)"
SAMPLES = [
    ("aarch64", "", "LD[RUPN1-4]|ST[RUPG1-4]"),
    ("thumbv8.1m.main", "", "t2(LDR|STR)|MVE_V(LDR|STR)|t2ADDS"),
    ("mips64", "", "D?(INS|EXT)[MU]?$"),
    ("riscv64", "", "(ADD|SLL|SLT|OR)I|L[BHWD]$|LUI|PseudoVF?A?ADD"),
    ("x86_64", "", "(MOV|ADD|LEA|VADD|VGATHER).*(m|r$)"),
    ("amdgcn", "fiji", PSEUDOS),
    ("amdgcn", "gfx90a", PSEUDOS),
    ("amdgcn", "gfx1100", PSEUDOS),
    ("amdgcn", "gfx1030", "IMAGE.*gfx10"),
]
EDGES = [
    1,
    2,
    4,
    7,
    8,
    -1,
    31,
    32,
    64,
    65,
    -17,
    255,
    256,
    -257,
    304,
    336,
    2048,
    4096,
    0x3C00,
    65536,
]
COUNT = 400


def random_operand(generator, subtarget, declared):
    takes_number = declared.kind is OperandKind.TARGET and generator.random() < 0.3
    if declared.is_predicate and not declared.register_class:
        return "14"
    if not declared.register_class or takes_number:
        return str(generator.choice(EDGES) if generator.random() < 0.3 else 0)
    if subtarget.target.name == "RISCV" and declared.kind is OperandKind.TARGET:
        return "$noreg"
    members = subtarget.classes[declared.register_class].members
    members = [name for name in members if name != "lds_direct"]  # llc can crash on it.
    return f"${generator.choice([*members[:4], *members[-4:]])}"


def random_instruction(generator, subtarget, opcode, number):
    operands = []
    for index, declared in enumerate(opcode.operands):
        if declared.tied_to is not None:
            operands.append(operands[declared.tied_to])
        elif index < opcode.num_defs:
            operands.append(
                f"${generator.choice(subtarget.classes[declared.register_class].members)}"
            )
        else:
            operands.append(random_operand(generator, subtarget, declared))
    results, sources = operands[: opcode.num_defs], operands[opcode.num_defs :]
    sources += [f"implicit-def ${name}" for name in opcode.implicit_defs]
    sources += [f"implicit ${name}" for name in opcode.implicit_uses]
    sources.append(f"debug-instr-number {number}")
    memory = " :: (load (s32))" if opcode.flags & OpcodeFlag.MAY_LOAD else ""
    return f"{', '.join(results)}{' = ' * bool(results)}{opcode.name} {', '.join(sources)}{memory}"


def can_stand_anywhere(opcode):
    results = opcode.operands[: opcode.num_defs]
    ends_block = opcode.flags & (OpcodeFlag.TERMINATOR | OpcodeFlag.BARRIER | OpcodeFlag.VARIADIC)
    return not ends_block and all(each.register_class for each in results)


@pytest.mark.parametrize(
    ("triple", "cpu", "pattern", "llvm"),
    [
        (*sample, llvm)
        for sample, older in zip(SAMPLES, cycle((22, 21, 20, 18, 19)), strict=False)
        for llvm in (older, 23)
    ]
    + [("amdgcn", "gfx1250", PSEUDOS, 23)],
)
def test_the_faulty_instructions_are_those_of_llc(triple, cpu, pattern, llvm, llc_of):
    llc = llc_of(llvm)
    generator = random.Random(0)
    subtarget = load_target(triple, version=llvm).subtarget(triple, cpu)
    names = list(filter(re.compile(pattern).match, subtarget.opcodes))
    opcodes = (subtarget.opcodes[name] for name in generator.choices(names, k=COUNT))
    lines = {
        number: random_instruction(generator, subtarget, opcode, number)
        for number, opcode in enumerate(filter(can_stand_anywhere, opcodes), 5)
    }
    text = "---\nname: f\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in lines.values())

    stderr = llc.with_flags([f"-mtriple={triple}", f"-mcpu={cpu}"]).reprint(text).stderr
    assert stderr == "" or "machine code errors" in stderr, stderr[-2000:]
    theirs = set(map(int, re.findall(r"- instruction: .*debug-instr-number (\d+)", stderr)))
    options = TargetOptions(mtriple=triple, mcpu=cpu, llvm=llvm)
    found = mirtool.verify(mirtool.loads(text), options)
    ours = {each.line for each in found if each.severity == "error"}

    assert [lines[number] for number in sorted(ours - theirs)] == []
    assert [lines[number] for number in sorted(theirs - ours)] == []
    assert theirs


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("S_WAITCNT .Vmcnt_62_Lgkmcnt_0", None),
        ("S_WAITCNT_DEPCTR .AllOff", None),
        ("S_WAIT_LOADCNT_DSCNT .Dscnt_1", None),
        ("S_WAITCNT .Expcnt_7", "Expcnt must be below 7; leave it out to not wait for it"),
        ("S_WAITCNT .Vmcount_0", "S_WAITCNT has no counter 'Vmcount'; did you mean 'Vmcnt'?"),
        ("S_WAITCNT .Vmcnt", "the counters of S_WAITCNT are written like .Vmcnt_0, or .AllOff"),
    ],
)
def test_llvm_23_has_wait_counters_in_words(line, message):
    module = mirtool.loads(f"---\nname: f\nbody: |\n  bb.0:\n    {line}\n")
    found = mirtool.verify(module, TargetOptions(mtriple="amdgcn", mcpu="gfx1200", llvm=23))
    assert [each.message for each in found if each.severity == "error"] == [message] * bool(message)
