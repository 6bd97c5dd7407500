"""Rewrite a test for another version of LLVM."""

from mirtool.lit.line_edits import Updated
from mirtool.migrate.migration import migrate

__all__ = ["Updated", "migrate"]
