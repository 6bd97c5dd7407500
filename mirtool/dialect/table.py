"""The dialect table: every feature, by name. Target files hold these names, so they stay."""

from mirtool.dialect.checks import CHECKS
from mirtool.dialect.forms import FORMS
from mirtool.dialect.ir import IR_FEATURES
from mirtool.dialect.target_checks import TARGET_CHECKS

FEATURES = {**FORMS, **CHECKS, **IR_FEATURES, **TARGET_CHECKS}
