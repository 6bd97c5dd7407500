"""The table of generic opcodes agrees with each LLVM's descriptions, and with its llc."""

import random
import textwrap

import pytest

import mirtool
from mirtool import TargetOptions
from mirtool.dialect import dialect_of
from mirtool.generic import SIGNATURES, Access, RegisterSlot, TypeFacts, draw
from mirtool.model import LowLevelType
from mirtool.syntax import format_operand
from mirtool.target import OpcodeFlag, OperandKind, bundled_versions, load_tables, load_target

VERSIONS = bundled_versions()
MEMORY = {
    None: "",
    Access.COPY: " :: (store (s8)), (load (s8))",
    Access.UPDATE: " :: (load store monotonic (s8))",
    **dict.fromkeys((Access.LOAD, Access.EXTENDING_LOAD, Access.INDEXED_LOAD), " :: (load (s8))"),
}


def generic_opcodes(version):
    opcodes = load_tables(version).generic_opcodes.values()
    return [each for each in opcodes if each.flags & OpcodeFlag.PRE_ISEL]


@pytest.mark.parametrize("version", VERSIONS)
def test_each_opcode_has_a_signature_with_the_operands_that_it_declares(version):
    for opcode in generic_opcodes(version):
        slots = SIGNATURES[opcode.name].operands
        assert len(slots) == len(opcode.operands), opcode.name
        for slot, declared in zip(slots, opcode.operands, strict=True):
            if declared.kind is not OperandKind.UNKNOWN:
                assert isinstance(slot, RegisterSlot) == (declared.type_index is not None), opcode


def lines_of(opcode, operands, first):
    """An instruction, after definitions of its sources. Its registers count from `first`."""
    texts = [
        f"%{first + index}:_({each})" if isinstance(each, LowLevelType) else format_operand(each)
        for index, each in enumerate(operands)
    ]
    results = len(texts) - 1 if SIGNATURES[opcode.name].repeated == 0 else opcode.num_defs
    yield from (f"{each} = G_IMPLICIT_DEF" for each in texts[results:] if each[0] == "%")
    memory = MEMORY.get(SIGNATURES[opcode.name].memory, " :: (store (s8))")
    defined = f"{', '.join(texts[:results])} = " if results else ""
    yield f"{defined}{opcode.name} {', '.join(texts[results:])}{memory}"


@pytest.mark.parametrize(
    ("triple", "version"),
    [("aarch64", VERSIONS[-1]), ("i686", VERSIONS[-1]), ("amdgcn", VERSIONS[0])],
)
def test_what_is_drawn_passes_our_verifier_and_llcs(triple, version, llc_of):
    facts = TypeFacts.of(
        load_target(triple, version=version).subtarget(triple), dialect_of(version)
    )
    pick, lines = random.Random(1).choice, []
    for opcode in generic_opcodes(version):
        for _ in range(3):
            operands = draw(opcode, facts, pick)
            assert operands is not None, opcode.name
            refers = any(isinstance(each, type) for each in operands)
            if not (refers or opcode.flags & OpcodeFlag.TERMINATOR or opcode.name == "G_PHI"):
                lines += lines_of(opcode, operands, 8 * len(lines))
    text = "---\nname: f\nbody: |\n  bb.0:\n" + textwrap.indent("\n".join(lines), "    ") + "\n"
    assert mirtool.verify(mirtool.loads(text), TargetOptions(mtriple=triple, llvm=version)) == []
    result = llc_of(version).with_flags([f"-mtriple={triple}"]).reprint(text)
    assert result.ok, result.stderr[-2000:]
    assert ("(f32)" in text) == bool(facts.typed)


def test_nothing_is_drawn_where_the_widths_allow_nothing():
    target = load_target("aarch64")
    facts = TypeFacts.of(target.subtarget(), dialect_of(target.version))
    assert draw(target.opcodes["G_ZEXT"], facts, random.choice, widths=(32,)) is None
