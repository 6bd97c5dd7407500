"""What a memory operand takes from its IR value is kept by edits, and compared by `diff`."""

import re

import pytest

import mirtool
from mirtool.diff import compare, compare_functions
from mirtool.edit import drop_ir_references

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
--- |
  @lds = addrspace(3) global [4 x i32] poison
  define void @other() { ret void }
  define void @f(ptr addrspace(3) %p, ptr addrspace(4) %table, ptr %flat) {
    %slot = alloca i32, addrspace(5)
    %element = getelementptr i32, ptr addrspace(3) %p, i32 1
    %1 = load ptr addrspace(1), ptr addrspace(4) %table
    %cast = addrspacecast ptr addrspace(1) %1 to ptr
    ret void
  }
...
---
name: other
body: |
  bb.0:
...
---
name: f
stack:
  - { id: 0, size: 4 }
body: |
  bb.0:
    %0:_(p0) = G_IMPLICIT_DEF
    %1:_(s32) = G_LOAD %0 :: (load (s32) from %ir.p)
    %2:_(s32) = G_LOAD %0 :: (load (s32) from %ir.slot)
    %3:_(s32) = G_LOAD %0 :: (load (s32) from %ir.element + 4)
    %4:_(s32) = G_LOAD %0 :: (load (s32) from %ir.1)
    %5:_(s32) = G_LOAD %0 :: (load (s32) from %ir.cast)
    %6:_(s32) = G_LOAD %0 :: (load (s32) from %ir.flat, addrspace 1)
    %7:_(s32) = G_LOAD %0 :: (load (s32) from @lds)
    %8:_(s32) = G_LOAD %0 :: (load (s32) from `ptr addrspace(4) poison`)
    %9:_(s32) = G_LOAD %0 :: (load (s32) from %stack.0)
...
"""
SPACES = [3, 5, 3, 1, 0, 1, 3, 4, 5]


def spaces(text):
    loads = re.findall(r"G_LOAD.*?(?:addrspace (\d+)\))?$", text, re.MULTILINE)
    return [int(space or 0) for space in loads]


@pytest.mark.parametrize(
    "command", [["simplify"], ["simplify", "--drop-attributes"], ["extract", "-f", "f"]], ids=str
)
def test_llc_finds_the_same_address_spaces_afterwards(cli, llc, command):
    result = cli(*command, "-", stdin=TEXT).out
    assert spaces(llc.with_flags(["-mtriple=amdgcn"]).reprint(result).output) == SPACES


def test_a_function_alone_goes_by_the_ir_of_its_file():
    module = mirtool.loads(TEXT)
    drop_ir_references(module.function("f"))
    text = mirtool.dumps(module)
    assert ("%ir." in text, spaces(text)[:6]) == (False, SPACES[:6])


@pytest.mark.parametrize(
    "changed", ["@lds = addrspace(3)", "void @f(ptr addrspace(3)", "i32, addrspace(5)"]
)
def test_diff_sees_an_address_space_that_only_the_ir_states(changed):
    old, new = map(mirtool.loads, (TEXT, TEXT.replace(changed, changed[:-2] + "1)")))
    [difference] = compare(old, new)
    assert re.search(r"^\+.*G_LOAD.*addrspace 1\)", str(difference), re.MULTILINE)
    assert compare_functions(old.function("f"), new.function("f"))


def test_diff_does_not_count_an_address_space_that_llc_spells_out(llc):
    printed = llc.with_flags(["-mtriple=amdgcn", "-mcpu=gfx900"]).reprint(TEXT).output
    differences = compare(mirtool.loads(TEXT), mirtool.loads(printed))
    assert not any(each.in_body for each in differences)
