"""What every back end's folder must hold."""

import pytest

from mirtool.backends import backend_for, backend_names, target_rules
from mirtool.backends.base import KnownBackend
from mirtool.backends.idioms import idioms_for
from mirtool.target import OpcodeFlag, load_tables

TARGETS = {name: load_tables(n) for n in (22, 23) for name in load_tables(n).target_names}


@pytest.mark.parametrize("folder", backend_names())
def test_a_folder_is_found_by_the_name_of_its_target(folder):
    (name,) = (name for name in TARGETS if name.lower() == folder)
    assert type(backend_for(name)).__name__ == name
    assert {rule.target for rule in target_rules(name)} <= {name}


@pytest.mark.parametrize("name", [n for n in TARGETS if isinstance(backend_for(n), KnownBackend)])
def test_a_target_whose_branches_are_verified_has_branches_and_calls_for_the_fuzzer(name):
    subtarget = TARGETS[name].target(name).subtarget()
    idioms = idioms_for(subtarget)
    assert subtarget.opcodes[idioms.call].flags & OpcodeFlag.CALL
    assert subtarget.opcodes[idioms.returns].flags & OpcodeFlag.RETURN
    assert idioms.branches(conditional=True)
    assert idioms.branches(conditional=False)
