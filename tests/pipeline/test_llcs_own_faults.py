"""llc 22's detect-dead-lanes makes a debug operand of packets.c invalid, on RISC-V."""

import pytest

from mirtool.llvm import run_process
from mirtool.pipeline import Outcome, PipelineOptions, Verdict, run_pipeline, sweep

PASS = "detect-dead-lanes"
OPTIONS = PipelineOptions(start_before=PASS, stop_after=PASS, global_isel=True)


@pytest.fixture(scope="module")
def mir(llvm_tool, llc_of, corpus):
    flags = ["--target=riscv64-linux-gnu", "-g", "-O2", "-S", "-emit-llvm", "-o", "-"]
    ir = run_process([llvm_tool("clang", 22), *flags, corpus / "workloads/packets.c"]).stdout
    return llc_of(22).run(ir, *OPTIONS.flags(None), f"-stop-before={PASS}", language="ir").output


def test_run_names_the_pass_that_broke_the_function(llc_of, mir):
    result = run_pipeline(mir, OPTIONS, llc=llc_of(22), keep_text=True)
    stage, name, failure = result.failures[0]
    assert (stage.name, name, failure.outcome) == (PASS, "checksum", Outcome.BROKEN)
    assert "DBG_VALUE undef" in stage.text.split("\n")[failure.diagnostics[0].line - 1]
    assert llc_of(22).reprint(result.output).ok


def test_sweep_does_not_blame_the_stop(llc_of, mir):
    (found,) = sweep(mir, OPTIONS, llc=llc_of(22)).boundaries
    assert (found.verdict, found.uninterrupted_too) == (Verdict.VERIFIER_ERROR, True)
    assert (found.is_fault, found.mirtool_faults) == (False, ())
