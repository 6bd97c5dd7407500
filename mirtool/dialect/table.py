"""The dialect table: every feature by name. Target files store these names, so never rename one.

A back end adds its own features when it is loaded; `backends.all_features` loads them all.
"""

from mirtool.dialect.checks import CHECKS
from mirtool.dialect.forms import FORMS
from mirtool.dialect.ir import IR_FEATURES

FEATURES = {**FORMS, **CHECKS, **IR_FEATURES}
