"""Liveness and register pressure."""

import textwrap

import mirtool
from mirtool.analysis import Liveness, LiveRegisters
from mirtool.selection import select_target
from mirtool.target import load_target

LOOP = """\
bb.0:
  %start:gpr64 = COPY $x0
  %step:gpr64 = COPY $x1
  %unused:fpr64 = COPY $d0
bb.1:
  %sum:gpr64 = PHI %start, %bb.0, %next, %bb.1
  %next:gpr64 = ADDXrr %sum, %step
  DBG_VALUE %start, $noreg
  CBNZX %next, %bb.1
bb.2:
  $x0 = COPY %sum
  RET_ReallyLR implicit $x0
"""


def liveness(body, triple="aarch64"):
    function = mirtool.loads(f"name: f\nbody: |\n{textwrap.indent(body, '  ')}").functions[0]
    return Liveness(function, load_target(triple).subtarget(triple))


def test_a_phi_reads_its_values_in_the_predecessors():
    live = liveness(LOOP)
    assert [live.live_in(block) for block in range(3)] == [
        {"$x0", "$x1", "$d0"},
        {"%step"},
        {"%sum"},
    ]
    assert live.live_out(0) == {"%start", "%step"}
    assert live.live_out(1) == {"%next", "%step", "%sum"}
    assert live.live_after(2) == [{"$x0"}, set()]


def test_pressure_counts_each_class_and_results_that_are_never_read():
    live = liveness(LOOP)
    assert live.pressure() == {"gpr64": 3, "fpr64": 1}
    assert live.pressure(2) == {"gpr64": 1}


def test_writing_a_part_of_a_physical_register_leaves_the_rest_live():
    live = liveness("bb.0:\n  $al = MOV8ri 1\n  RET64 implicit $ax, implicit $rsp\n", "x86_64")
    assert live.live_in(0) == {"$ah"}


def test_writing_a_subregister_reads_the_rest_unless_it_is_undef():
    body = "bb.0:\n  {}%0.sub_32:gpr64 = MOVi32imm 1\n  $x0 = COPY %0\n"
    assert liveness(body.format("")).live_in(0) == {"%0"}
    assert liveness(body.format("undef ")).live_in(0) == set()


def test_a_call_clobbers_what_its_mask_does_not_preserve():
    body = "bb.0:\n  BL &g, csr_aarch64_aapcs\nbb.1:\n  RET_ReallyLR implicit $x1, implicit $x19\n"
    assert liveness(body).live_in(0) == {"$x19"}


def test_a_bundle_reads_before_it_writes():
    live = liveness("bb.0:\n  $x0 = COPY $x1 {\n    $x1 = COPY $x0\n  }\n")
    assert live.live_in(0) == {"$x0", "$x1"}


def test_without_a_subtarget_no_registers_overlap():
    live = LiveRegisters(None, ["$x0", "$noreg"])
    assert ("$x0" in live, "$w0" in live, live.names()) == (True, False, {"$x0"})


def test_what_is_live_after_allocation_is_among_the_live_ins_that_llc_lists(corpus):
    checked = 0
    for path in sorted((corpus / "valid").rglob("*.mir")):
        if "aarch64" not in str(path) or "registers:       []" not in (text := path.read_text()):
            continue
        module = mirtool.loads(text)
        selection = select_target(module)
        for function in module.functions:
            if function.tracks_reg_liveness and not function.registers:
                subtarget = selection.subtarget(function)
                live = Liveness(function, subtarget)
                for position, block in enumerate(function.blocks[1:], 1):
                    listed = LiveRegisters(subtarget, [each.register for each in block.liveins])
                    needed = {each[1:] for each in live.live_in(position) if each not in listed}
                    assert needed <= {*subtarget.maybe_reserved, *subtarget.callee_saved}, path
                    checked += 1
    assert checked
