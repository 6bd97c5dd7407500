"""The forms of IR that differ between versions are found, and only where they stand."""

import pytest

import mirtool
from mirtool.dialect.ir import IR_FORMS
from mirtool.ir import IRIndex, floats
from mirtool.ir.forms import FORMS, find_form


def found_in(ir):
    return {name for name in FORMS if any(find_form(IRIndex(ir), name, "AMDGPU"))}


@pytest.mark.parametrize("name", IR_FORMS)
def test_a_form_is_found_in_its_sample(name):
    assert name in found_in(mirtool.loads(IR_FORMS[name].file).ir)


def test_what_only_looks_like_a_form_is_none():
    ir = """
        @ptr = global [9 x i8] c"mul (ptr)" ; x86_mmx
        define float @range(i8 %writable) "target-features"="+a,-b" !dbg !0 {
        memory:
          %splat = or i8 %writable, 1
          %inf = fadd float 0.5, -1.250000e+00
          br label %memory, !dbg !1
        }
        !0 = distinct !DISubprogram(name: "a)", type: !2)
        !1 = !DILocation(line: 1, scope: !0)
    """
    assert found_in(ir) == set()


def test_check_names_the_versions_that_read_a_form():
    module = mirtool.loads('--- |\n  !0 = !{}\n  !1 = distinct !DISubprogram(name: "f")\n...\n')
    errors = {
        llvm: [(each.line, each.message) for each in found if each.severity == "error"]
        for llvm in (22, 23)
        for found in [mirtool.verify(module, mirtool.TargetOptions(llvm=llvm, mtriple="x86_64"))]
    }
    assert errors[22] == []
    assert errors[23][0][0] == 3
    assert errors[23][0][1].startswith("a DISubprogram without a type was last read by LLVM 22")


@pytest.mark.parametrize(
    ("type", "literal", "hexadecimal"),
    [
        ("float", "0.1", "0x3FB99999A0000000"),
        ("float", "f0x3F800000", "0x3FF0000000000000"),
        ("float", "+snan(0x1)", "0x7FF0000020000000"),
        ("double", "-inf", "0xFFF0000000000000"),
        ("half", "+qnan", "0xH7E00"),
        ("fp128", "-2.5", "0xL0000000000000000C000400000000000"),
        ("x86_fp80", "1.0", "0xK3FFF8000000000000000"),
        ("bfloat", "1.1", "0xR3F8D"),
        ("fp128", "f0x3FFF0000000000000000000000000001", "0xL00000000000000013FFF000000000000"),
    ],
)
def test_a_float_means_the_same_in_hexadecimal(type, literal, hexadecimal, llc_of):
    assert floats.in_hexadecimal(type, literal) == hexadecimal
    ir = f"--- |\n  @a = global {type} {literal}\n  @b = global {type} {hexadecimal}\n...\n"
    printed = llc_of(23).reprint(ir, "-mtriple=x86_64").output.split("\n")
    first, second = (line.split()[-1] for line in printed if " = global " in line)
    assert first == second
