"""The dialect table: every feature, by name."""

from mirtool.dialect.checks import CHECKS
from mirtool.dialect.target_checks import TARGET_CHECKS

FEATURES = {**CHECKS, **TARGET_CHECKS}
