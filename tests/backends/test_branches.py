"""Every short sequence of a target's terminators, with every list of successors, against llc."""

import re
from itertools import combinations, cycle, product

import pytest

import mirtool
from mirtool import TargetOptions

JCC = "JCC_1 @, {}, implicit $eflags"
TERMINATORS = {
    "aarch64": ["B @", "CBZX $x0, @", "RET_ReallyLR", "SpeculationBarrierSBEndBB"],
    "amdgcn": ["S_BRANCH @", "S_CBRANCH_SCC1 @, implicit $scc", "$exec = S_MOV_B64_term 0"],
    "avr": ["RJMPk @", "BREQk @, implicit $sreg", "BRNEk @, implicit $sreg"],
    "bpf": ["JMP @", "JEQ_ri $r1, 0, @"],
    "hexagon": ["J2_jump @, implicit-def $pc", "J2_jumpt $p0, @, implicit-def $pc"],
    "lanai": ["BT @", "BRCC @, 7, implicit $sr"],
    "loongarch64": ["PseudoBR @", "BEQZ $r4, @", "G_BR @"],
    "mips": ["B @, implicit-def $at", "BEQ $a0, $a1, @, implicit-def $at"],
    "msp430": ["JMP @", "JCC @, 1, implicit $sr"],
    "nvptx64": ["GOTO @", "CBranch $noreg, @"],
    "powerpc64": ["B @", "BCC 76, $cr0, @"],
    "riscv64": ["PseudoBR @", "BEQ $x10, $x11, @", "PseudoBRIND $x10, 0"],
    "s390x": ["J @", "BRC 14, 8, @, implicit $cc", "BRC 15, 15, @, implicit $cc"],
    "sparc": ["BA @", "BCOND @, 1, implicit $icc"],
    "thumbv7m": ["t2B @, 14, $noreg", "t2B @, 0, $cpsr", "t2Bcc @, 0, $cpsr"],
    "ve": ["BRCFLa_t @", "BRCFLrr_t 1, $sx0, $sx1, @"],
    "wasm32": ["BR @, implicit-def $arguments", "BR_IF @, $noreg, implicit-def $arguments"],
    "x86_64": ["JMP_1 @", JCC.format(5), JCC.format(10)],
}
SUCCESSORS = [each for count in range(4) for each in combinations("ABN", count)]


def endings(terminators):
    """A and B stand for two far blocks, and N for the next one."""
    for count in range(4):
        for chosen in product(terminators, repeat=count):
            for targets in dict.fromkeys(each[:count] for each in ("AAB", "ABB")):
                yield [
                    text.replace("@", f"<{to}>") for text, to in zip(chosen, targets, strict=True)
                ]


def blocks(terminators):
    for number, (lines, successors) in enumerate(product(endings(terminators), SUCCESSORS), 2):
        listed = ", ".join(f"<{name}>" for name in successors)
        text = f"  bb.{number}:\n    successors: {listed}\n    KILL\n" + "".join(
            f"    {x}\n" for x in lines
        )
        for name, target in {"A": 0, "B": 1, "N": number + 1}.items():
            text = text.replace(f"<{name}>", f"%bb.{target}")
        yield text


@pytest.mark.parametrize(("triple", "llvm"), list(zip(TERMINATORS, cycle((23, 22, 21, 19)))))
def test_the_faulty_blocks_are_those_of_llc(triple, llvm, llc_of):
    body = ["  bb.0:\n", "  bb.1:\n", *blocks(TERMINATORS[triple])]
    text = f"---\nname: f\nbody: |\n{''.join(body)}  bb.{len(body)}:\n"
    owners = [None] * 4 + [n for n, block in enumerate(body) for _ in range(block.count("\n"))]

    stderr = llc_of(llvm).with_flags([f"-mtriple={triple}"]).reprint(text).stderr
    theirs = set(map(int, re.findall(r"- basic block: %bb\.(\d+)", stderr)))
    options = TargetOptions(mtriple=triple, llvm=llvm)
    found = mirtool.verify(mirtool.loads(text), options)
    ours = {owners[each.line] for each in found if each.severity == "error"}

    assert 0 < len(theirs) < len(body) - 2
    assert [body[number] for number in sorted(ours - theirs)] == []
    assert [body[number] for number in sorted(theirs - ours)] == []


@pytest.mark.parametrize(
    ("listed", "added"), [("%bb.2", [", %bb.1"]), ("%bb.2(0x80000000)", []), ("%bb.2, %bb.0", [])]
)
def test_a_successor_is_added_only_where_that_is_sure_to_be_right(listed, added):
    body = f"  bb.0:\n    successors: {listed}\n    CBZX $x0, %bb.2\n  bb.1:\n  bb.2:\n"
    module = mirtool.loads(f"---\nname: f\nbody: |\n{body}")
    (found,) = mirtool.verify(module, TargetOptions(mtriple="aarch64"))
    assert found.code == "missing-successor"
    assert [fix.text for fix in [found.fix] if fix] == added
