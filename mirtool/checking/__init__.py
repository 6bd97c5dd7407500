"""Checking a text or a file: the parser, the verifier, the lit lints and, if asked, llc itself."""

from mirtool.checking.checker import Checker, Report

__all__ = ["Checker", "Report"]
