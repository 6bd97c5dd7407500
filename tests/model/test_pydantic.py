"""Parsed models behave as those that Pydantic has validated do."""

import pytest
from pydantic import ValidationError

import mirtool
from mirtool.model import FrameInfo, Function, Module, StackObject

TEXT = """\
# RUN: llc -mtriple=aarch64 -run-pass=none %s -o -
---
name: f
novel: 1
frameInfo:
  stackSize: 16 # Why.
stack:
  - { id: 0, size: 4 }
  - { id: 1, name: a, size: 4 }
body: |
  bb.0:
    RET_ReallyLR
    ; The end.
...
"""


def test_the_keys_that_were_written_are_the_fields_that_are_set():
    module = mirtool.loads(TEXT)
    [function] = module.functions
    assert [each.model_fields_set for each in function.stack] == [
        {"id", "size"},
        {"id", "name", "size"},
    ]
    assert "legalized" not in function.model_fields_set
    assert function.model_dump(exclude_unset=True) == function.model_dump()
    assert Module.model_validate(module.model_dump(exclude_unset=True)) == module


def test_setting_a_field_of_one_entry_marks_no_other():
    first, second = (mirtool.loads(TEXT).functions[0].stack[0] for _ in range(2))
    first.offset = 8
    assert ("offset" in first.model_fields_set, "offset" in second.model_fields_set) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (FrameInfo, {"stack_size": -1}),
        (FrameInfo, {"offset_adjustment": 2**31}),
        (StackObject, {"id": 2**32}),
        (Function, {"name": "f", "alignment": -1}),
    ],
)
def test_a_number_that_llc_would_refuse_is_refused(model, fields):
    with pytest.raises(ValidationError, match="than or equal to"):
        model(**fields)
