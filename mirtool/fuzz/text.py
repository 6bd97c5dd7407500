"""Generated functions as text, alone and joined into files."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

REGISTER_NAME = "!0"
"""Metadata that names a register. All functions share it, so that llc prints the same number."""
_METADATA = f'  !named = !{{{REGISTER_NAME}}}\n  {REGISTER_NAME} = !{{!"sp"}}\n'
_NO_PASSES = "-run-pass=none"


class GeneratedFunction(NamedTuple):
    """One function. Functions with different numbers can share a file."""

    number: int
    """Its name starts with `f` and this number, and the names in its IR hold it too."""
    ir: str
    """Indented, as it stands in a file."""
    document: str


def run_line(flags: Iterable[str]) -> str:
    """A RUN line that has llc read, verify and print the file."""
    return f"# RUN: llc {shlex.join(flags)} {_NO_PASSES} %s -o -\n"


def with_passes(text: str, passes: Sequence[str]) -> str:
    """A file with such a RUN line, changed to run some passes."""
    flags = shlex.join((f"-run-pass={','.join(passes)}", "-verify-machineinstrs"))
    return text.replace(_NO_PASSES, flags, 1) if passes else text


def join(functions: Sequence[GeneratedFunction]) -> str:
    """The functions as one file."""
    ir = "".join(function.ir for function in functions)
    documents = "".join(function.document for function in functions)
    return f"--- |\n{ir}{_METADATA * (REGISTER_NAME in documents)}...\n{documents}"
