"""Rewrite a test for another version of LLVM."""

from mirtool.lit.line_edits import Updated
from mirtool.migrate.driver import migrate

__all__ = ["Updated", "migrate"]
