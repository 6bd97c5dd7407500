"""The public Hypothesis strategies."""

from random import Random

import pytest
from hypothesis import find, given, settings

import mirtool
from mirtool import strategies


def has_error(module):
    return any(each.severity == "error" for each in mirtool.verify(module))


@given(strategies.modules("aarch64", max_functions=2))
def test_modules_are_valid_and_read_back(module):
    assert not has_error(module)
    assert mirtool.loads(mirtool.dumps(module, "canonical")) == module


@settings(max_examples=10)
@given(strategies.functions(mirtool.TargetOptions(mtriple="riscv64", llvm=21), "failed-isel"))
def test_functions_are_at_their_stage(function):
    assert function.failed_isel


@settings(max_examples=20)
@given(strategies.mutants(strategies.modules("aarch64", "selected"), valid=False))
def test_an_invalid_mutant_has_an_error(module):
    assert has_error(module)


def test_a_valid_mutant_is_a_changed_copy(corpus):
    path = corpus / "valid/aarch64-loop-regalloc.mir"
    module = mirtool.load(path)
    mutant = find(strategies.mutants(module, valid=True), lambda each: each != module)
    assert not has_error(mutant)
    assert module == mirtool.load(path)


def test_a_failing_example_shrinks():
    def has_phi(function):
        return any(each.is_phi for each in function.instructions())

    def shrunk(seed):
        smallest = find(strategies.functions("aarch64", "generic"), has_phi, random=Random(seed))
        return [each.opcode for each in smallest.instructions()]

    # Hypothesis can stop at a local minimum, and its examples depend on which modules are loaded.
    assert ["G_IMPLICIT_DEF", "G_PHI", "RET_ReallyLR"] in map(shrunk, range(6))


def test_a_wrong_argument_is_refused_at_once():
    with pytest.raises(mirtool.MirtoolError, match="did you mean 'aarch64'"):
        strategies.modules("aarch46")
    with pytest.raises(mirtool.MirtoolError, match="at least 1"):
        strategies.modules("aarch64", max_functions=0)
