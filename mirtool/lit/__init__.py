"""The RUN and CHECK lines of lit tests. Start with `read_script` and `read_check_lines`."""

from mirtool.lit.commands import Command
from mirtool.lit.file_checks import CheckLine, FileCheckRun, read_check_lines
from mirtool.lit.flags import Flag, Role, read_flags
from mirtool.lit.llc_runs import LlcRun, Part
from mirtool.lit.script import Script, read_script
from mirtool.lit.words import Word

__all__ = [
    "CheckLine",
    "Command",
    "FileCheckRun",
    "Flag",
    "LlcRun",
    "Part",
    "Role",
    "Script",
    "Word",
    "read_check_lines",
    "read_flags",
    "read_script",
]
