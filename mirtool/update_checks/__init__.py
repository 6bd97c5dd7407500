"""Write a lit test's CHECK lines from what llc prints."""

from mirtool.lit.line_edits import Updated
from mirtool.update_checks.note import is_generated
from mirtool.update_checks.update import update_checks

__all__ = ["Updated", "is_generated", "update_checks"]
