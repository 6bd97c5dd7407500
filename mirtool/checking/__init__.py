"""Checking a text or a file: the parser, the verifier, the lit lints and, if asked, llc itself."""

from mirtool.checking.checker import Checker as Checker
from mirtool.checking.checker import Report as Report
