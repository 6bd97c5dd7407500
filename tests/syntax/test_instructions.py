"""Single instructions: what they parse to, and how they print."""

import random
import re
from pathlib import Path

import pytest

from mirtool import ParseError
from mirtool import model as m
from mirtool.roundtrip.statements import read_statements
from mirtool.syntax import (
    format_instruction,
    parse_instruction,
    parse_operand,
    parse_type,
    tokenize,
)
from mirtool.syntax.parse_instructions import locate
from mirtool.syntax.spellings import read_instruction

FIXTURE = Path(__file__).with_name("instructions.txt").read_text().splitlines()
IDENTITIES = [line for line in FIXTURE if not line.startswith("#")]

RESPELT = [
    ("%0:gr32=COPY\t$edi ,", "%0:gr32 = COPY $edi"),
    ("OP _, %007, 010, ! 3", "OP $noreg, %7, 10, !3"),
    (
        "OP killed implicit $eax, dead def implicit $ecx",
        "OP implicit killed $eax, implicit-def dead $ecx",
    ),
    ("OP %0(<02 x s032>)", "OP %0(<2 x s32>)"),
    ("OP def $eax, 1", "$eax = OP 1"),
    ("implicit-def $eax = OP", "OP implicit-def $eax"),
    ("nsw nuw nsw OP", "nuw nsw OP"),
    ('OP @"f", @"\\41\\5C", @a$b, @g + 0, @g + -4', 'OP @f, @"A\\\\", @"a$b", @g, @g - 4'),
    ("OP %0 . sub_32, CustomRegMask($a, $b,)", "OP %0.sub_32, CustomRegMask($a,$b)"),
    ("OP lanemask(3)", "OP lanemask(0x0000000000000003)"),
    ("CFI_INSTRUCTION escape 0xA", "CFI_INSTRUCTION escape 0x0a"),
    ("CFI_INSTRUCTION window_save", "CFI_INSTRUCTION window_save "),
    ("OP cfi-type 1 debug-location !2", "OP cfi-type 1, debug-location !2"),
    (
        "OP debug-location !DILocation(scope: !1, line: 2)",
        "OP debug-location !DILocation(line: 2, scope: !1)",
    ),
    (
        'OP :: ("t" invariant volatile load (s8), addrspace 1, align 2),',
        'OP :: (volatile invariant "t" load (s8), align 2, addrspace 1)',
    ),
    ("OP :: (load (s8), basealign 8, align 2)", "OP :: (load (s8), align 2)"),
]


@pytest.mark.parametrize("line", IDENTITIES)
def test_prints_as_written(line):
    assert format_instruction(parse_instruction(line)) == line


@pytest.mark.parametrize(("written", "printed"), RESPELT)
def test_other_spellings_print_as_llc_does(written, printed):
    assert format_instruction(parse_instruction(written)) == printed
    assert read_statements([written], 1) == read_statements([printed], 1)


def test_the_quick_reader_agrees_with_the_grammar():
    lines = IDENTITIES + [written for written, _ in RESPELT]
    quick = {line: each for line in lines if (each := read_instruction(line))}
    assert len(quick) > 20
    assert quick == {line: parse_instruction(line) for line in quick}


@pytest.mark.parametrize(
    "line", ["OP escape 0x1, 2", "OP 1,  pcsections", "OP \tmmra", "f0x1OP 1", "%0:f0x1g = OP"]
)
def test_the_quick_reader_leaves_a_line_whose_pieces_mean_something_else_together(line):
    assert read_instruction(line) is None


def test_the_quick_reader_agrees_with_the_grammar_on_spliced_lines():
    dice = random.Random(0)
    lines = [re.findall(r"[-\w.%$]+|, | :: | = |.", line) for line in IDENTITIES]
    pieces = [piece for line in lines for piece in line]
    quick = {}
    for line in dice.choices(lines, k=3000):
        at = dice.randrange(len(line))
        text = "".join([*line[:at], dice.choice(pieces), *line[at + dice.randrange(2) :]]).strip()
        if instruction := read_instruction(text):
            quick[text] = instruction
    assert len(quick) > 100
    assert quick == {line: parse_instruction(line) for line in quick}


def test_an_instruction_has_its_parts():
    parsed = parse_instruction(
        "dead %1:gpr(s32) = nsw OP killed $w0, 4, debug-location !9 :: (load (s8) from %ir.p + 2)"
    )
    assert parsed == m.Instruction(
        "OP",
        [
            m.Register("%1", True, "gpr", m.LowLevelType("s", 32), dead=True),
            m.Register("$w0", killed=True),
            m.Immediate(4),
        ],
        ("nsw",),
        (
            m.MemoryOperand(
                load=True, size=m.LowLevelType("s", 8), pointer=m.IRValue("p"), offset=2
            ),
        ),
        debug_location=9,
    )


@pytest.mark.parametrize(
    ("text", "operand"),
    [
        ("@0", m.GlobalRef(0)),
        ('@"0"', m.GlobalRef("0")),
        ('&"é\\0a"', m.ExternalSymbol("\\C3\\A9\\0A")),
        ("%bb.1.a.b", m.BlockRef(1, "a.b")),
        ("%const.2 - 8", m.ConstantRef(2, -8)),
        ("i1 true", m.TypedImmediate(1, True)),
        ("14 /* CC::al */", m.Immediate(14, comment="CC::al")),
        ("offset $rbp, -16", m.CFIDirective("offset", ("$rbp", -16))),
        ("shufflemask(undef, 1)", m.ShuffleMask((None, 1))),
    ],
)
def test_an_operand_has_its_parts(text, operand):
    assert parse_operand(text) == operand


def test_types():
    assert parse_type("<vscale x 4 x p1>") == m.LowLevelType("p", 1, 4, scalable=True)
    with pytest.raises(ParseError, match="expected nothing more"):
        parse_type("s32 s32")


def test_tokens_and_operands_have_their_places():
    line = '  %0 = OP @"a;b", killed $x ; c'
    assert [tuple(token) for token in tokenize(line)] == [
        *(("%0", 2), ("=", 5), ("OP", 7), ('@"a;b"', 10), (",", 16)),
        *(("killed", 18), ("$x", 25), ("; c", 28)),
    ]
    assert locate(line, 2) == ("killed $x", 18)
    assert locate(line, "opcode") == ("OP", 7)
    assert locate(line, 3) is None
