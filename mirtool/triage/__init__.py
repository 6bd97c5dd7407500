"""From a compilation that goes wrong to the function, the pass and a reduced test."""

from mirtool.triage.faults import Diagnosis
from mirtool.triage.triaging import Triage, triage

__all__ = ["Diagnosis", "Triage", "triage"]
