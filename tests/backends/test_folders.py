"""What every back end's folder must hold."""

import pytest

from mirtool.backends import backend_for, backend_names, target_rules
from mirtool.backends.avr.idioms import AVRIdioms
from mirtool.backends.base import KnownBackend
from mirtool.backends.idioms import idioms_for
from mirtool.target import OpcodeFlag, bundled_versions, load_tables

TARGETS = {name: load_tables(n) for n in (22, 23) for name in load_tables(n).target_names}


@pytest.mark.parametrize("folder", backend_names())
def test_a_folder_is_found_by_the_name_of_its_target(folder):
    (name,) = (name for name in TARGETS if name.lower() == folder)
    assert type(backend_for(name)).__name__ == name
    assert {rule.target for rule in target_rules(name)} <= {name}


@pytest.mark.parametrize("llvm", [min(bundled_versions()), max(bundled_versions())])
@pytest.mark.parametrize("name", [n for n in TARGETS if isinstance(backend_for(n), KnownBackend)])
def test_a_target_whose_branches_are_verified_has_branches_and_calls_for_the_fuzzer(name, llvm):
    subtarget = load_tables(llvm).target(name).subtarget()
    idioms = idioms_for(subtarget)
    assert subtarget.opcodes[idioms.call].flags & OpcodeFlag.CALL
    assert subtarget.opcodes[idioms.returns].flags & OpcodeFlag.RETURN
    assert idioms.branches(conditional=False)
    # Up to LLVM 22, Lanai's only conditional branch is marked as a barrier.
    assert idioms.branches(conditional=True) or (name == "Lanai" and llvm < 23)


def test_an_opcode_that_the_tables_lack_is_left_out_of_the_idioms(monkeypatch):
    monkeypatch.setattr(AVRIdioms, "call", "RENAMED")
    idioms = idioms_for(load_tables().target("AVR").subtarget())
    assert (idioms.call, idioms.returns) == ("", "RET")


@pytest.mark.parametrize(
    ("target", "llvm", "suited", "unsuited"),
    [("AMDGPU", 18, "DS_ADD_U64", "DS_ADD_U64_vi"), ("M68k", 22, "CMP16di", "CMP16ki")],
)
def test_an_opcode_that_llc_refuses_as_described_is_left_out(target, llvm, suited, unsuited):
    subtarget = load_tables(llvm).target(target).subtarget()
    suits = idioms_for(subtarget).suits
    assert [suits(subtarget.opcodes[name]) for name in (suited, unsuited)] == [True, False]
