"""The RUN and CHECK lines of lit tests. Start with `read_script` and `read_check_lines`."""

from mirtool.lit.commands import Command as Command
from mirtool.lit.file_checks import CheckLine as CheckLine
from mirtool.lit.file_checks import FileCheckRun as FileCheckRun
from mirtool.lit.file_checks import read_check_lines as read_check_lines
from mirtool.lit.flags import Flag as Flag
from mirtool.lit.flags import Role as Role
from mirtool.lit.flags import read_flags as read_flags
from mirtool.lit.llc_runs import LlcRun as LlcRun
from mirtool.lit.llc_runs import Part as Part
from mirtool.lit.script import Script as Script
from mirtool.lit.script import read_script as read_script
from mirtool.lit.words import LitWord as LitWord
