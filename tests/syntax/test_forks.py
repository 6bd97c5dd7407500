"""What a fork of LLVM adds to the syntax is read, and printed back."""

import pytest

import mirtool
from mirtool.model import StackRef
from mirtool.roundtrip import check_module

FORK = """\
---
name:            f
body:             |
  bb.0 (landing-pad, hardware-loop, trip-count 4, align 2):
    $x = banked LDAbs %stack.0 + 3 :: (load (s8) from %stack.0 + 3)
...
"""


def test_a_forks_syntax_is_in_the_model():
    [block] = mirtool.loads(FORK).functions[0].blocks
    [load] = block.instructions
    assert block.flags == ("landing-pad", "hardware-loop", "trip-count 4")
    assert (load.flags, load.operands[1]) == (("banked",), StackRef(0, offset=3))
    assert (load.memory[0].pointer, load.memory[0].offset) == (StackRef(0), 3)


def test_a_forks_syntax_prints_back():
    module = mirtool.loads(FORK)
    assert mirtool.dumps(module, "canonical") == FORK
    assert check_module(module).ok


@pytest.mark.parametrize(
    ("right", "wrong", "meant"),
    [("banked", "frame-setpu", "frame-setup"), ("hardware-loop", "landingpad", "landing-pad")],
)
def test_a_misspelling_is_not_taken_for_a_forks_word(right, wrong, meant):
    with pytest.raises(mirtool.ParseError, match=f"did you mean '{meant}'"):
        mirtool.loads(FORK.replace(right, wrong))
