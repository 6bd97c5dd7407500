"""Evaluating the C++ predicates of immediates."""

import pytest

from mirtool.patterns.immediates import accepts


@pytest.mark.parametrize(
    ("code", "yes", "no"),
    [
        ("return isInt<12>(Imm);", [-2048, 2047], [-2049, 2048]),
        ("return isUInt<5>(Imm);", [0, 31], [-1, 32]),
        ("return isShiftedInt<4, 2>(Imm);", [-32, 28], [2, 32]),
        ("return Imm == (Imm & 0x1f); // five bits", [31], [32, -1]),
        ("return Imm & 4 == 4;", [1], [4]),
        ("return (uint64_t)Imm < 8;", [7], [-1]),
        ("return (uint32_t)Imm == 0xffffffff && Imm != 0xffffffff;", [-1], [1]),
        ("return N->getZExtValue() - 1 < 5;", [1, 5], [0, 6, -1]),
        ("return N->getSExtValue() % 4 == -1;", [-5], [3]),
        ("return isPowerOf2_32(~Imm) || !Imm;", [-9, 0], [8]),
        ("return Imm >= -(1 << 3) && isMask_64(Imm + 1);", [6], [7, -9]),
        ("return (uint32_t)Imm == (unsigned short)Imm;", [0, 65535], [65536, -1]),
        ("return static_cast<unsigned char>(Imm) == 1 && (bool)Imm == 1;", [1, 257], [2]),
        ("const uint8_t V = Imm; auto W = V + 1; return W > 255;", [255, -1], [256]),
        ("if (Imm < 0) return Imm == -4; return Imm < 2;", [-4, 1], [-1, 2]),
        ("if (Imm & 1) { int H = Imm >> 1; return H; } else { return !Imm; }", [0, 3], [1, 2]),
        ("return (Imm < 0 ? -Imm : Imm) < 4;", [-3, 3], [-4, 4]),
        ("return (Imm ? -1 : 0u) > 0;", [1], [0]),
    ],
)
def test_immediates_are_judged_as_cpp_would(code, yes, no):
    assert [accepts(code, n, 32) for n in yes + no] == [True] * len(yes) + [False] * len(no)


@pytest.mark.parametrize(
    "code",
    [
        "return encode(Imm) != -1;",
        "return true || Subtarget->is64Bit();",
        "if (Imm) return true; return other(Imm);",
        "if (Imm) return true;",
        "int V = Imm; V = 2; return V;",
        "return Imm ? 1 : V;",
        "return " + "Imm + " * 5000 + "1;",
        "return 010 == Imm;",
        "return (Imm",
        "(" * 5000,
        "",
    ],
    ids=lambda code: code[:20],
)
def test_other_code_has_no_answer(code):
    assert accepts(code, 1, 32) is None
