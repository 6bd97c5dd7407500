import json
import re
import sys
from dataclasses import replace

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.pipeline import Outcome, PipelineOptions, Property, inspection, run_pipeline, snapshots
from mirtool.pipeline.rereading import Rereader
from mirtool.selection import TargetOptions
from mirtool.syntax import loads

GLOBAL_ISEL = ("legalizer", "regbankselect", "instruction-select")
X86 = TargetOptions(mtriple="x86_64")


def outcomes(result, function):
    stages = (stage for stage in result.stages if function in stage.functions)
    return {stage.name: stage.functions[function].outcome for stage in stages}


def run(llc, file, **options):
    return run_pipeline(file.read_text(), PipelineOptions(**options), path=str(file), llc=llc)


def test_passes_give_what_llc_gives_and_set_their_properties(llc, corpus):
    file = corpus / "valid/aarch64-loop-irtranslator.mir"
    result = run(llc, file, passes=GLOBAL_ISEL)
    assert result.ok
    assert result.output == llc.run(file.read_text(), f"-run-pass={','.join(GLOBAL_ISEL)}").output
    marks = {Property.LEGALIZED, Property.REG_BANK_SELECTED, Property.SELECTED}
    held = [marks.intersection(stage.functions["score"].properties) for stage in result.stages]
    assert list(map(len, held)) == [0, 1, 2, 3]


def test_a_function_in_the_wrong_state_is_refused_and_the_other_goes_on(each_llc):
    text = "# RUN: llc -mtriple=aarch64 -run-pass=regbankselect %s\n" + "".join(
        f"---\nname: {name}\nlegalized: {legal}\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $w0\n...\n"
        for name, legal in (("early", "false"), ("ready", "true"))
    )
    result = run_pipeline(text, llc=each_llc)
    ((stage, name, failure),) = result.failures
    assert (stage.name, name, failure.outcome) == ("regbankselect", "early", Outcome.REFUSED)
    assert failure.message == "it lacks legalized (legalizer sets it)"
    assert [(f.name, f.reg_bank_selected) for f in loads(result.output).functions] == [
        ("ready", True)
    ]


@pytest.mark.parametrize(
    ("stage", "refused"),
    [("irtranslator", False), ("finalize-isel", False), ("two-address", True)],
)
def test_machine_cse_runs_wherever_there_is_ssa(llc_of, corpus, stage, refused):
    result = run(llc_of(22), corpus / f"valid/aarch64-loop-{stage}.mir", passes=("machine-cse",))
    assert (outcomes(result, "score")["machine-cse"] is Outcome.REFUSED) == refused


def test_state_that_mir_cannot_hold_reaches_the_next_pass(llc_of, corpus):
    passes = ("greedy", "virtregrewriter", "machine-cp")
    result = run(llc_of(22), corpus / "valid/aarch64-loop-two-address.mir", passes=passes)
    assert result.ok
    assert all(function.no_vregs for function in loads(result.output).functions)


def test_separate_runs_through_a_fallback_give_the_uninterrupted_assembly(
    llc, corpus, cli, tmp_path
):
    source, middle, end = corpus / "workloads/fallback.ll", tmp_path / "a.mir", tmp_path / "a.s"
    common = ("--llc", llc.path, "--global-isel", "-O", "0")
    first = cli("run", source, *common, "--stop-after", "instruction-select", "-o", middle)
    assert first.status == 0
    assert "bad: failedISel at irtranslator: unable to translate instruction: callbr" in first.out
    assert [bool(each.failed_isel) for each in loads(middle.read_text()).functions] == [0, 1, 0]

    second = cli("run", middle, *common, "--start-after", "instruction-select", "-o", end)
    assert second.status == 0
    assert re.search(r"^reset-machine-function .* reset bad$", second.out, re.MULTILINE)
    flags = ("-global-isel", "-global-isel-abort=0", "-O0")
    assert end.read_text() == llc.run(source.read_text(), *flags, language="ir").output


@pytest.mark.parametrize(("mode", "status", "warns"), [(0, 0, False), (1, 1, False), (2, 0, True)])
def test_abort_modes(llc, corpus, cli, mode, status, warns):
    file = corpus / "workloads/fallback.ll"
    passes = ("--passes", "irtranslator,legalizer", "--global-isel-abort", mode)
    result = cli("run", file, *passes, "--format", "json")
    assert (result.status, "gave up on bad" in result.err) == (status, warns)
    report = json.loads(result.out)
    bad = [stage["functions"].get("bad", {}).get("outcome") for stage in report["stages"]]
    assert bad[1:] == (["error", None] if mode == 1 else ["gave-up", "skipped"])
    assert report["stages"][-1]["functions"]["good2"]["outcome"] == "changed"
    assert (report["format_version"], report["ok"]) == (1, not status)


def test_a_fallback_names_the_line_and_keeps_the_types(each_llc):
    text = """\
# RUN: llc -mtriple=x86_64 %s
---
name: f
body: |
  bb.0:
    %90:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.x86.rdtsc)
    $rax = COPY %90
"""
    result = run_pipeline(text, PipelineOptions(passes=GLOBAL_ISEL), llc=each_llc)
    (fallback,) = result.fallbacks
    assert (fallback.stage, fallback.reason, fallback.line) == (GLOBAL_ISEL[2], "cannot select", 6)
    assert fallback.instruction.endswith("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.x86.rdtsc)")
    assert "failedISel:      true" in result.output
    assert "(s64) = G_INTRINSIC_W_SIDE_EFFECTS" in result.output


SABOTEUR = """\
#!{python}
# An llc whose machine-cse misbehaves on the function "average".
import os, signal, subprocess, sys, time
text = sys.stdin.read()
if "-run-pass=machine-cse" in " ".join(sys.argv) and "name:            average" in text:
    {misdeed}
sys.exit(subprocess.run([{llc!r}, *sys.argv[1:]], input=text, text=True).returncode)
"""


@pytest.mark.parametrize(
    ("misdeed", "outcome"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", Outcome.CRASH),
        ("time.sleep(600)", Outcome.TIMEOUT),
        ("sys.exit('LLVM ERROR: out of luck')", Outcome.ERROR),
        ("text = 'legalized:       false'.join(text.rsplit('legalized:       true', 1))", "broken"),
    ],
)
def test_a_bad_pass_is_named_and_stops_one_function_only(llc, corpus, tmp_path, misdeed, outcome):
    script = tmp_path / "llc"
    script.write_text(SABOTEUR.format(python=sys.executable, llc=str(llc.path), misdeed=misdeed))
    script.chmod(0o755)
    saboteur = replace(llc, path=script, timeout=2 if outcome is Outcome.TIMEOUT else 60)
    file = corpus / "valid/aarch64-loop-legalizer.mir"
    result = run(saboteur, file, passes=("machine-cse", "regbankselect"))
    ((stage, name, failure),) = result.failures
    assert (stage.name, name, failure.outcome) == ("machine-cse", "average", outcome)
    assert [each.name for each in loads(result.output).functions] == ["score"]
    assert llc.reprint(result.output).ok


def test_a_failed_function_is_left_out_whatever_its_linkage(llc):
    text = """\
target triple = "aarch64-unknown-linux-gnu"
$"b d" = comdat any
@other_name = internal alias void (), ptr @"b d"
define internal { i32 } @"b d"({ i32 } %s) comdat {
  callbr void asm "", "!i"() to label %x [label %x]
x: ret { i32 } %s }
define void @caller() {
  call { i32 } @"b d"({ i32 } zeroinitializer)
  ret void }
"""
    options = PipelineOptions(passes=("irtranslator",), global_isel_abort=1)
    result = run_pipeline(text, options, llc=llc)
    assert [name for _, name, _ in result.failures] == ["b d"]
    assert [each.name for each in loads(result.output).functions] == ["caller"]


def test_a_bad_input_function_is_shown_on_its_line(llc, corpus, cli):
    file = corpus / "field-reports/extra-immediate-operand.mir"
    result = cli("run", file, "--passes", "machine-cp")
    assert result.status == 1
    assert "f: broken at input: Extra explicit operand" in result.out
    assert f"{file}:8:" in result.out


def test_a_misprint_fails_the_run_only_if_it_is_the_output(llc_of, corpus):
    llc = llc_of(22)
    file = corpus / "field-reports/aarch64-cfi-empty-label.ll"
    stopped = run(llc, file, stop_after="prologepilog")
    assert (stopped.ok, outcomes(stopped, "f")["prologepilog"]) == (False, Outcome.MISPRINTED)
    whole = run(llc, file, start_before="aarch64-isel")
    assert (whole.ok, outcomes(whole, "f")["prologepilog"]) == (True, Outcome.MISPRINTED)


def test_stages_are_kept_and_saved_files_read_alike(llc, corpus, cli, tmp_path):
    clean = (corpus / "workloads/fallback.ll").read_text()
    saved = "\ufeff\t" + clean.rstrip().replace("\n", "\r\n")
    kept = cli("run", "-", "--passes", "irtranslator", "--keep", tmp_path, "-o", "-", stdin=saved)
    assert sorted(file.name for file in tmp_path.iterdir()) == [
        "000-input.mir",
        "001-irtranslator.mir",
    ]
    assert kept.out == (tmp_path / "001-irtranslator.mir").read_text()
    assert kept.out == cli("run", "-", "--passes", "irtranslator", "-o", "-", stdin=clean).out


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("workloads/fallback.ll", {"stop_after": "machinedomtree"}, "it is an analysis"),
        ("workloads/fallback.ll", {"stop_after": "machine-loops"}, "it is an analysis"),
        ("workloads/fallback.ll", {"stop_after": "machine-cp,2"}, "machine-cp runs 2 times"),
        ("workloads/fallback.ll", {"stop_after": "machine-cp,x"}, "write NAME or NAME,INSTANCE"),
        ("workloads/fallback.ll", {"stop_after": "greddy"}, "did you mean 'greedy'"),
        ("workloads/fallback.ll", {"stop_after": "codegenprepare"}, "no machine pass runs"),
        ("workloads/fallback.ll", {"start_after": "greedy"}, "is LLVM IR, so it cannot start"),
        ("workloads/fallback.ll", {"passes": ("legalizer",)}, "must be irtranslator"),
        ("workloads/fallback.ll", {"passes": ("",)}, "an empty name"),
        ("workloads/fallback.ll", {"llc_flags": ("-nope",)}, "Unknown command line argument"),
        ("workloads/fallback.ll", {"llc_flags": ("-o=x",)}, "mirtool sets that itself"),
        ("valid/aarch64-loop-legalizer.mir", {}, "such as --start-after=legalizer"),
        ("valid/aarch64-loop-legalizer.mir", {"passes": ("legalizr",)}, "mean 'legalizer'"),
        ("field-reports/start-after-unmatched-instance.mir", {}, "no 'dead-mi-elimination,9'"),
    ],
)
def test_a_wrong_call_is_an_error(llc, corpus, file, options, message):
    with pytest.raises(MirtoolError, match=message):
        run(llc, corpus / file, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndefine void @f() {\n  nope\n}", r"a\.ll:3: expected instruction"),
        ("", "no function"),
        ("define void @0() { ret void }", r"a\.ll:1: MIR needs a name for @0"),
    ],
)
def test_bad_ir_is_an_error_with_its_place(llc, text, message):
    with pytest.raises(MirtoolError, match=message):
        run_pipeline(text, path="a.ll", llc=llc)


ADD = """\
target triple = "aarch64-linux-gnu"
define i8 @f(i8 %x, i8 %y) {
  %r = add i8 %x, %y
  ret i8 %r
}
define void @g() {
  ret void
}
"""


def test_global_isel_does_not_give_up_where_it_was_not_asked_for(llc, cli):
    result = cli("run", "-", "--stop-after", "finalize-isel", "--all-passes", stdin=ADD)
    assert (result.status, result.err) == (0, "")
    assert "irtranslator" not in result.out and "failedISel" not in result.out


def test_the_report_has_the_passes_that_change_the_chosen_function(llc, cli):
    out = cli("run", "-", "-f", "f", "--stop-after", "virtregrewriter", stdin=ADD).out
    assert re.search(r"^virtregrewriter +2 \(-2\) +0 \(-2\) +0 +changed f$", out, re.MULTILINE)
    assert "machine-cse" not in out
    assert out.endswith("\n1 of 1 functions got through\n")
    assert "no function 'h'" in cli("run", "-", "-f", "h", stdin=ADD).err


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("workloads/fallback.ll", {"target": X86, "stop_after": "virtregrewriter"}),
        ("field-reports/aarch64-cfi-empty-label.ll", {"stop_after": "branch-folder"}),
    ],
)
def test_the_shortcuts_and_all_cores_change_no_result(llc_of, corpus, monkeypatch, file, options):
    def result(jobs):
        text, asked = (corpus / file).read_text(), PipelineOptions(**options)
        return run_pipeline(text, asked, llc=llc_of(22), keep_text=True, jobs=jobs)

    monkeypatch.setattr(inspection, "_WORTH_A_WORKER", 1)
    monkeypatch.setattr(snapshots, "_INPUT_AT_ONCE", 10_000)
    quick = result(jobs=2)
    monkeypatch.undo()
    monkeypatch.setattr(snapshots, "find_changes", lambda _, __, steps: [None] * len(steps))
    monkeypatch.setattr(Rereader, "read", lambda *_: None)
    assert quick == result(jobs=1)


def test_a_stale_live_interval_is_found_though_mir_cannot_show_it(llc_of):
    text = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx1010 -run-pass=liveintervals,twoaddressinstruction
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %x:vgpr_32 = COPY $vgpr0
    %acc:vgpr_32 = COPY $vgpr1
    %k:vgpr_32 = V_MOV_B32_e32 1092616192, implicit $exec
    %r:vgpr_32 = V_FMAC_F32_e32 %x, %k, %acc, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %r, implicit %acc
"""
    ((stage, _, failure),) = run_pipeline(text, llc=llc_of(19)).failures
    assert (stage.name, failure.outcome) == ("twoaddressinstruction", Outcome.BROKEN)


def test_the_flags_come_from_the_run_line_that_names_the_passes(llc):
    head = "; RUN: llc -mtriple=x86_64 -O0 %s\n"
    head += "; RUN: llc -stop-after=finalize-isel -aarch64-enable-ccmp=0 -O1 %s -o %t\n"
    result = run_pipeline(head + ADD, PipelineOptions(llc_flags=("-O2",)), llc=llc)
    assert result.llc[1:] == ("-mtriple=aarch64-linux-gnu", "-aarch64-enable-ccmp=0", "-O2")


def test_a_test_that_fails_in_llc_is_not_saved_by_falling_back(llc, corpus):
    text = "; RUN: llc -global-isel -stop-after=legalizer %s\n"
    result = run_pipeline(text + (corpus / "workloads/fallback.ll").read_text(), llc=llc)
    assert [(stage.name, name) for stage, name, _ in result.failures] == [("irtranslator", "bad")]


def test_what_llc_23_prints_and_cannot_read_is_a_misprint(llc_of):
    text = """\
target triple = "x86_64"
define void @f(ptr %p) {
  call void asm sideeffect "incl $0", "*m"(ptr elementtype(i32) %p)
  ret void
}
"""
    result = run_pipeline(text, PipelineOptions(stop_after="finalize-isel"), llc=llc_of(23))
    assert (result.ok, outcomes(result, "f")["finalize-isel"]) == (False, Outcome.MISPRINTED)
