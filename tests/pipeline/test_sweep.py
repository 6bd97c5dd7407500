import json

import pytest

from mirtool.llvm import run_process
from mirtool.pipeline import PipelineOptions, Verdict, inspection, rereading, sweep
from mirtool.pipeline.assembly import compare
from mirtool.pipeline.discovery import Boundary, find_stretch

LISTING = """\
f:
\t.loc 1 2 3
.Ltmp0:
\tb .LBB0_2
.LBB0_1:
\tb .LBB0_1
.LBB0_2:
\t.cfi_def_cfa_offset 16
\t.section .debug_info,"",@progbits
\t.long .Ltmp0
\t.section .rodata
\t.long 7
"""


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("f:", "f:", Verdict.STABLE),
        (".LBB0_2", ".LBB0_9", Verdict.LABELS_ONLY),
        ("f:", "f:\n.LBB0_0:", Verdict.LABELS_ONLY),
        (".loc 1 2 3", ".loc 1 2 4", Verdict.DEBUG_INFO_ONLY),
        (".long .Ltmp0", ".long 0", Verdict.DEBUG_INFO_ONLY),
        ("b .LBB0_1", "b .LBB0_2", Verdict.DIFFERENT_CODE),
        ("offset 16", "offset 32", Verdict.DIFFERENT_CODE),
        (".long 7", ".long 8", Verdict.DIFFERENT_CODE),
        ("f:", "g:", Verdict.DIFFERENT_CODE),
    ],
)
def test_differences_are_classified(old, new, verdict):
    assert compare(LISTING, LISTING.replace(old, new))[0] is verdict


@pytest.mark.parametrize(
    ("file", "version", "boundary", "verdict"),
    [
        ("shared-slot-debug-vars.ll", 22, "stack-coloring", Verdict.UNREADABLE),
        ("block-name-comma.ll", 22, "finalize-isel", Verdict.UNREADABLE),
        ("gep-nusw-flag.ll", 19, "irtranslator", Verdict.UNREADABLE),
        ("gep-nusw-flag.ll", 22, "irtranslator", Verdict.STABLE),
        ("mmra-not-parsed.ll", 22, "finalize-isel", Verdict.UNREADABLE),
        ("wave32-implicit-vcc-lo.ll", 22, "finalize-isel", Verdict.UNREADABLE),
        ("hexagon-align-base-lost.ll", 19, "finalize-isel", Verdict.DIFFERENT_CODE),
        ("metadata-printed-as-pointer.mir", 22, None, Verdict.UNREADABLE),
        ("fixed-stack-order-flips.mir", 22, None, Verdict.TEXT_ONLY),
    ],
)
def test_field_reports_are_found_and_reproduced(llc_of, corpus, file, version, boundary, verdict):
    path = corpus / "field-reports" / file
    options = PipelineOptions(stop_after=boundary)
    found = sweep(path.read_text(), options, path=str(path), llc=llc_of(version)).boundaries[-1]
    assert (found.name, found.verdict) == (boundary or "input", verdict)
    assert (found.mirtool_faults, found.uninterrupted_too) == ((), False)
    if verdict is not Verdict.STABLE:
        assert run_process(["bash", "-c", found.reproduce]).status == 1


def test_stopping_inside_register_allocation_crashes(llc_of, corpus, cli):
    file = corpus / "valid/aarch64-loop-two-address.mir"
    places = ("--start-before", "greedy", "--stop-after", "virtregrewriter")
    result = cli("sweep", file, *places, "--llc", llc_of(22).path, "--format", "json")
    found = [(each["name"], each["verdict"]) for each in json.loads(result.out)["boundaries"]]
    assert (result.status, found) == (1, [("greedy", "crash"), ("virtregrewriter", "stable")])


def test_a_fault_of_the_uninterrupted_run_is_kept_apart(llc, corpus, cli):
    file = corpus / "workloads/fallback.ll"
    result = cli("sweep", file, "--stop-after=irtranslator", "--global-isel-abort=1")
    assert result.status == 1
    assert "the uninterrupted run fails: unable to translate" in result.out
    assert "irtranslator; the uninterrupted run has it too" in result.out


def test_a_fault_of_mirtools_own_is_kept_apart(llc, corpus, cli, monkeypatch):
    file = corpus / "valid/aarch64-loop-legalizer.mir"
    assert cli("sweep", file).status == 0
    parse = inspection.parse
    for reader in (inspection, rereading, rereading):
        monkeypatch.setattr(reader, "parse", lambda text: parse(text.replace("G_PHI", "G_FEE")))
    result = cli("sweep", file)
    assert result.status == 1
    assert "1 stable; 1 with faults of mirtool's own" in result.out


def test_an_instance_that_does_not_exist_is_an_error(llc, corpus, cli):
    result = cli("sweep", corpus / "field-reports/start-after-unmatched-instance.mir")
    assert result.status == 2
    assert "dead-mi-elimination runs 2 times" in result.err


def test_the_passes_between_two_places_are_found_without_analyses(llc):
    llc = llc.with_flags(["-mtriple=aarch64-unknown-linux-gnu", "-global-isel-abort=2"])
    start, stop = Boundary("before", "machine-cse"), Boundary("after", "dead-mi-elimination", 1)
    labels = [each.label for each in find_stretch(llc, start, stop).passes]
    assert labels == ["machine-cse", "machine-sink", "peephole-opt", "dead-mi-elimination,1"]
