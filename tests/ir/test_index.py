import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirtool.ir import DataLayout, EntityKind, IRIndex

IR = r"""; define void @in_a_comment() {
target datalayout = "e-p:32:32-p7:160:256:256:32"
target triple = "x86_64-unknown-linux-gnu"
%pair = type { i32, ptr }
@0 = private constant [13 x i8] c"@fake = ; \22 }"
@"odd\20name\0a" = global ptr blockaddress(@jump, %there)
declare i32 @callee(ptr, ...)
declare i32 @personality(...)
define void @a() { ret void } define fastcc void @b() "k"="v" #0 { unreachable }

; About jump.
define i32 @jump(ptr, i32 %n, %pair %agg, ptr byval(%pair) %5) personality ptr @personality {
  alloca i32
  %p = getelementptr inbounds i8, ptr getelementptr inbounds (i8, ptr @0, i64 1), i32 %n
  call i32 (ptr, ...) @callee(ptr %p)
  tail call void @a()
  atomicrmw volatile add ptr %p, i32 1 seq_cst
  switch i32 %n, label %there [
    i32 0, label %20
  ]
20:
  %"a b" = invoke i32 (ptr, ...) @callee(ptr %p)
      to label %there unwind label %pad
pad:
  %landed = landingpad { ptr, i32 }
      cleanup
  resume { ptr, i32 } %landed
there: ; ret void
  %q = load ptr, ptr %p, !nonnull !0
  ret i32 0
}
attributes #0 = { nounwind uwtable(sync) alignstack=16 "target-cpu"="znver3" "bare" }
!0 = !{}
!1 = distinct !DIAssignID()
"""


def test_top_level_entities():
    index = IRIndex(IR)
    assert index.triple == "x86_64-unknown-linux-gnu"
    assert list(index.globals) == [0, r"odd name\0A", "callee", "personality", "a", "b", "jump"]
    assert index.globals["callee"].kind is EntityKind.DECLARATION
    assert not index.globals[0].is_function
    assert index.text_of(index.globals["b"]).endswith("{ unreachable }")
    assert (index.globals["jump"].first_line, index.globals["jump"].last_line) == (11, 30)
    assert [index.metadata_kind(id) for id in range(3)] == ["MDTuple", "DIAssignID", None]


def test_data_layout():
    layout = IRIndex(IR).data_layout
    assert (layout.pointer_size(), layout.pointer_size(3)) == (32, 32)
    assert (layout.pointer_size(7), layout.index_size(7)) == (160, 32)
    assert DataLayout("e-p1:32:32:32").index_size(0) == 64
    assert DataLayout("E-m:e").is_big_endian and not layout.is_big_endian


def test_header():
    index = IRIndex(IR)
    assert index.function("b").calling_convention == "fastcc"
    assert index.function("b").attributes == {
        "k": "v",
        "nounwind": "",
        "uwtable": "sync",
        "alignstack": "16",
        "target-cpu": "znver3",
        "bare": "",
    }
    assert index.function("jump").personality == "personality"
    assert not index.function("callee").is_defined
    assert index.function(0) is None


def test_unnamed_values_and_blocks_are_counted_without_gaps():
    function = IRIndex(IR).function("jump")
    assert function.arguments == [0, "n", "agg", 1]
    assert {name: value.is_pointer for name, value in function.values.items()} == {
        0: True,
        "n": False,
        "agg": None,
        1: True,
        3: True,
        "p": True,
        4: False,
        5: False,
        "a b": False,
        "landed": False,
        "q": True,
    }
    assert function.values[3].is_alloca
    assert [(b.name, b.terminator, b.address_taken) for b in function.blocks.values()] == [
        (2, "switch", False),
        (6, "invoke", False),
        ("pad", "resume", False),
        ("there", "ret", True),
    ]


@pytest.mark.parametrize("slot", range(8))
def test_llc_agrees_on_which_slots_are_pointers(llc, slot):
    body = f"bb.0:\n    $eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.{slot})"
    text = f"--- |\n{re.sub('(?m)^', '  ', IR)}\n...\n---\nname: jump\nbody: |\n  {body}\n"
    value = IRIndex(IR).function("jump").values.get(slot)
    assert llc.reprint(text).ok == bool(value and value.is_pointer)


def test_typed_pointers():
    function = IRIndex(
        "define i8* @f(%T* %a, void ()* %b, i8 addrspace(1)* %c, <2 x i8*> %d) {\n"
        "  call void ()* @g()\n  call void (i32, ...) @h(i32 0)\n"
        "  bitcast %T* %a to i8*\n  ret i8* %2\n}"
    ).function("f")
    pointers = {name: value.is_pointer for name, value in function.values.items()}
    assert pointers == {"a": True, "b": True, "c": True, "d": False, 1: True, 2: True}


def test_without_ir_every_function_is_a_dummy():
    assert list(IRIndex(None).function_for("any").blocks) == ["entry"]
    assert IRIndex("").function_for("any") is None


def test_a_header_name_finds_its_escaped_spelling():
    assert IRIndex(r'declare void @"\01\C3\A9"()').function_for("\x01é") is not None


@given(st.lists(st.sampled_from(re.findall(r"[\w%@!#.]+:?|\S", IR)), max_size=40))
def test_broken_ir_is_indexed_as_far_as_it_goes(tokens):
    index = IRIndex("define void @f(i32 %a) " + " ".join(tokens))
    assert index.entities[0].name == "f"
    for name, entity in index.globals.items():
        assert (index.function(name) is not None) == entity.is_function


def test_address_spaces():
    index = IRIndex(
        "@lds = internal addrspace(3) global ptr addrspace(1) null\n@flat = global i8 0\n"
        "define void @f(ptr addrspace(1) %a, i8 addrspace(4)* %old, i32 %n) {\n"
        "  %slot = alloca i32, align 4, addrspace(5)\n"
        "  %next = getelementptr i8, ptr addrspace(1) %a, i32 %n\n"
        "  %cast = addrspacecast ptr addrspace(1) %a to ptr\n"
        "  %read = load ptr addrspace(3), ptr addrspace(5) %slot\n  ret void\n}"
    )
    spaces = {name: value.address_space for name, value in index.function("f").values.items()}
    assert spaces == {"a": 1, "old": 4, "n": None, "slot": 5, "next": 1, "cast": 0, "read": 3}
    assert [index.address_space(name) for name in ("lds", "flat", "f")] == [3, 0, None]
