"""Running llc's passes, and Python's, one checked step at a time."""

from mirtool.pipeline.contracts import Contract, Property
from mirtool.pipeline.intrinsics import Legality, intrinsic_legalizer, intrinsic_name
from mirtool.pipeline.options import PipelineOptions
from mirtool.pipeline.python_passes import GiveUp, PassContext, PythonPass, machine_pass
from mirtool.pipeline.results import (
    Counts,
    Fallback,
    FunctionResult,
    Outcome,
    PassProof,
    RunResult,
    Stage,
)
from mirtool.pipeline.runner import run_pipeline
from mirtool.pipeline.sweep_results import BoundaryResult, SweepResult, Verdict
from mirtool.pipeline.sweeper import sweep

__all__ = [
    "BoundaryResult",
    "Contract",
    "Counts",
    "Fallback",
    "FunctionResult",
    "GiveUp",
    "Legality",
    "Outcome",
    "PassContext",
    "PassProof",
    "PipelineOptions",
    "Property",
    "PythonPass",
    "RunResult",
    "Stage",
    "SweepResult",
    "Verdict",
    "intrinsic_legalizer",
    "intrinsic_name",
    "machine_pass",
    "run_pipeline",
    "sweep",
]
