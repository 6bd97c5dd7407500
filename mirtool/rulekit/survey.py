"""The survey of a function's operands, which lives in `mirtool.analysis`."""

from mirtool.analysis.survey import Survey as Survey
