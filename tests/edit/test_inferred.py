import pytest

from mirtool.edit import EditError, drop_inferred, name_registers, rename, renumber
from mirtool.selection import select_target
from mirtool.syntax import dumps, load, loads


def simple(text):
    module = loads(f"# RUN: llc -mtriple=aarch64 %s\n---\nname: f\n{text}")
    drop_inferred(module.functions[0], select_target(module).subtarget())
    return module


FILES = [
    "aarch64-frames-finalize-isel",
    "aarch64-loop-regbankselect",
    "aarch64-unwind-prologepilog",
    "amdgpu-kernel-regalloc",
    "arm-frames-emission",
    "hexagon-loop-emission",
    "riscv64-loop-two-address",
    "x86_64-frames-finalize-isel",
    "x86_64-gives-up-failed-isel",
]


@pytest.mark.parametrize("name", FILES)
def test_llc_reads_the_result_exactly_as_the_original(llc_of, corpus, name):
    llc = llc_of(22)  # The one that printed the corpus.
    module = load(corpus / "valid" / f"{name}.mir")
    selection, original = select_target(module), dumps(module)
    for function in module.functions:
        renumber(function)
        drop_inferred(function, selection.subtarget(function))
    text = dumps(module, "canonical")
    assert len(text) < len(original)
    assert "hasWinCFI" not in text
    expected = llc.reprint(original, *selection.llc_flags)
    assert expected.ok
    assert llc.reprint(text, *selection.llc_flags).output == expected.output


def test_the_table_stays_as_far_as_it_decides_the_order_of_registers():
    table = "".join(f"  - {{ id: {n}, class: gpr32 }}\n" for n in range(3))
    body = "body: |\n  bb.0:\n    %1 = COPY $w0\n    %0 = COPY %1\n    $w0 = COPY undef %2\n"
    text = dumps(simple(f"registers:\n{table}{body}"), "canonical")
    assert "registers:\n  - { id: 0, class: gpr32 }\nbody" in text
    assert "%1:gpr32 = COPY $w0\n    %0 = COPY %1\n    $w0 = COPY undef %2:gpr32" in text


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ("%bb.2(0x40000000), %bb.1(0x40000000)", None),
        ("%bb.2(7), %bb.1(7)", None),
        ("%bb.1(7), %bb.2(7)", [(1, None), (2, None)]),
        ("%bb.2(1), %bb.1(3)", [(2, 1), (1, 3)]),
        ("", []),
    ],
)
def test_successors(written, left):
    body = f"  bb.0:\n    successors: {written}\n    CBZW $w0, %bb.2\n  bb.1:\n  bb.2:\n"
    successors = simple(f"body: |\n{body}").functions[0].blocks[0].successors
    assert left == (successors and [(each.number, each.probability) for each in successors])


def test_without_a_target_only_generic_branches_are_known():
    body = "  bb.0:\n    successors: %bb.2\n    G_BR %bb.2\n  bb.1:\n    successors: %bb.2\n"
    function = loads(f"name: f\nbody: |\n{body}    MYSTERY\n  bb.2:\n").functions[0]
    drop_inferred(function)
    assert [block.successors is None for block in function.blocks] == [True, False, True]


def test_a_property_that_overrides_the_computed_one_stays():
    function = simple("isSSA: false\nnoPhis: true\nbody: |\n  bb.0:\n").functions[0]
    assert (function.is_ssa, function.no_phis) == (False, None)


def test_the_comments_of_dropped_lines_stay():
    text = (
        "# one\nlegalized: false # two\nregisters:\n  # three\n  - { id: 0, class: gpr32 }\n"
        "frameInfo:\n  # four\n  stackSize: 0\n"
        "body: |\n  bb.0:\n    ; five\n    successors:\n    %0 = COPY $w0\n"
    )
    result = dumps(simple(text), "canonical")
    assert all(word in result for word in ("# one", "# two", "# three", "# four", "; five"))
    assert not any(key in result for key in ("legalized", "registers", "frameInfo", "successors"))


SPARSE = """name: f
registers:
  - { id: 7, class: gpr32, preferred-register: '%40' }
liveins:
  - { reg: '$w0', virtual-reg: '%40' }
frameInfo:
  stackProtector: '%stack.5'
  savePoint: '%bb.9'
stack:
  - { id: 5, size: 4 }
jumpTable:
  kind: block-address
  entries:
    - { id: 3, blocks: [ '%bb.9', '%bb.4' ] }
body: |
  bb.9:
    successors: %bb.4
    %40:gpr32 = COPY $w0
    %7 = LDRWui %stack.5, 0 :: (load (s32) from %stack.5)
  bb.4:
    %8:gpr32 = ADDWrr %7, %40
    %9:gpr32 = ADDWrr %8, %8
    %x:gpr64 = ADR %jump-table.3
    B %bb.1
"""


def test_renumber_reaches_every_reference():
    module = loads(SPARSE)
    renumber(module.functions[0])
    expected = SPARSE.replace("%bb.1", "%bb.2")  # Undefined before, and so still undefined.
    for old, new in (
        *(("id: 7", "id: 0"), ("%7", "%0"), ("%40", "%1"), ("%8", "%2"), ("%9", "%3")),
        *(("bb.9", "bb.0"), ("bb.4", "bb.1"), ("stack.5", "stack.0"), ("id: 5", "id: 0")),
        *(("table.3", "table.0"), ("id: 3", "id: 0")),
    ):
        expected = expected.replace(old, new)
    assert module == loads(expected)


def test_name_registers_spares_those_in_the_header():
    module = loads(SPARSE)
    name_registers(module.functions[0])
    assert "%addw:gpr32 = ADDWrr %7, %40\n    %addw1:gpr32 = ADDWrr %addw, %addw" in dumps(module)


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ({"%8": "%9"}, "would have %9 twice"),
        ({"%8": "%bb.7"}, "cannot be the name of %8"),
        ({"%bb.4": "%a"}, "cannot be the name of %bb.4"),
        ({"%77": "%a"}, "has no %77"),
        ({"%40": "%a"}, "must keep a number"),
    ],
)
def test_rename_refuses(names, reason):
    with pytest.raises(EditError, match=reason):
        rename(loads(SPARSE).functions[0], names)


def test_rename_swaps():
    module = loads(SPARSE)
    rename(module.functions[0], {"%8": "%9", "%9": "%8"})
    assert "%8:gpr32 = ADDWrr %9, %9" in dumps(module)
