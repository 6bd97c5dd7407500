"""What every bundled release knows beyond its opcodes and registers."""

import pytest

from mirtool.target import Branch, bundled_versions, load_tables, load_target
from mirtool.target.tables import BUNDLED


def test_the_releases_and_their_size():
    assert bundled_versions() == (18, 19, 20, 21, 22, 23)
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 12_000_000


@pytest.fixture(params=bundled_versions())
def tables(request):
    return load_tables(request.param)


def test_passes(tables):
    selector = tables.passes["instruction-select"]
    assert selector.requires == ("isSSA", "legalized", "regBankSelected")
    assert (selector.sets, selector.is_machine, selector.can_run) == (("selected",), True, True)
    assert tables.passes["machine-cp"].requires == ("noVRegs",)
    assert ("prolog-epilog" in tables.passes) != ("prologepilog" in tables.passes)
    assert not tables.passes["codegenprepare"].is_machine
    assert "instcombine" in tables.pipeline_passes


def test_branches(tables):
    branches = tables.target("AArch64").branches
    assert branches["TBZW"] == Branch("TBZW", 2, True, "TBNZW")
    assert branches["B"] == Branch("B", 0, False)
    assert "BR" not in branches
    arm = tables.target("ARM")
    assert arm.subtarget("thumbv6m").jump == "tB %bb.2, 14, $noreg"
    assert arm.subtarget("armv7").jump == "B %bb.2"


def test_frames_and_booleans(tables):
    x86 = tables.target("X86")
    wide, narrow = x86.subtarget("x86_64-linux-gnu"), x86.subtarget("i686-pc-windows-msvc")
    assert (wide.stack_pointer, wide.stack_alignment, wide.local_area_offset) == ("rsp", 16, -8)
    assert (narrow.stack_pointer, narrow.stack_alignment, narrow.local_area_offset) == (
        "esp",
        4,
        -4,
    )
    assert (wide.scalar_true, wide.vector_true) == (1, -1)


def test_operand_names(tables):
    opcode = tables.target("AMDGPU").opcodes["V_ADD_U32_e32"]
    assert [operand.name for operand in opcode.operands] == ["vdst", "src0", "src1"]


def test_a_triple_can_name_a_gpu():
    target = load_target("amdgpu11.00-amd-amdhsa", version=23)
    implied = target.subtarget("amdgpu11.00-amd-amdhsa")
    assert (implied.triple.arch, implied.cpu, implied.wave_size) == ("amdgcn", "gfx1100", 32)
    assert target.subtarget("amdgpu9-amd-amdhsa", "gfx906").cpu == "gfx906"
    assert load_tables(22).find_target("amdgpu11.00-amd-amdhsa") is None
