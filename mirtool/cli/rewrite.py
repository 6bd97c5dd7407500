"""Apply a change in a back end to the code and the CHECK lines of tests, and touch nothing else.

Give as many changes as you like. Each CHECK line that could not be followed is named. Operands
count from 0, and the definitions come first.

examples:
  mirtool rewrite --rename-opcode ADDWrr=ADD32rr --diff tests/
  mirtool rewrite --insert-operand 'LOAD:3=0' --rename-class gpr=gpr32 -i tests/
"""

import argparse
import re
from collections.abc import Callable
from functools import partial

from mirtool.cli import options
from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.diagnostics import MirtoolError
from mirtool.rewrite import Change, changes, rewrite
from mirtool.rewrite.engine import renamings

_FORMS = {
    "OLD=NEW": r"([^=]+)=([^=]+)",
    "OPCODE:INDEX=TEXT": r"([^:]+):(?P<index>[0-9]{1,9})=(.+)",
    "OPCODE:INDEX": r"([^:]+):(?P<index>[0-9]{1,9})",
}
_OPTIONS: tuple[tuple[str, str, Callable[..., Change], str], ...] = (
    ("--rename-opcode", "OLD=NEW", changes.RenameOpcode, "give an opcode a new name"),
    ("--rename-class", "OLD=NEW", changes.RenameClass, "give a register class or bank a new name"),
    ("--rename-register", "OLD=NEW", changes.RenameRegister, "give a physical register a new name"),
    ("--rename-pass", "OLD=NEW", changes.RenamePass, "give a pass a new name in RUN lines"),
    ("--insert-operand", "OPCODE:INDEX=TEXT", changes.InsertOperand, "add an operand"),
    ("--drop-operand", "OPCODE:INDEX", changes.DropOperand, "take an operand from an opcode"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)
    group = parser.add_argument_group("changes")
    for option, form, make, purpose in _OPTIONS:
        read = partial(_read_change, form, make)
        group.add_argument(
            option, dest="changes", action="append", type=read, metavar=form, help=purpose
        )
    options.add_target_options(parser)


def _read_change(form: str, make: Callable[..., Change], text: str) -> Change:
    parts = re.fullmatch(_FORMS[form], text)
    if parts is None:
        raise argparse.ArgumentTypeError(f"'{text}' does not have the form {form}")
    first, second, *rest = parts.groups()
    try:
        return make(first, int(second) if "index" in parts.groupdict() else second, *rest)
    except MirtoolError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(args: argparse.Namespace) -> int:
    if not args.changes:
        raise MirtoolError(f"give a change: {', '.join(option for option, *_ in _OPTIONS)}")
    for kind in changes.Rename.__subclasses__():
        renamings(args.changes, kind)  # This refuses a contradiction once, and not for each file.
    change = partial(rewrite, changes=args.changes, options=options.target_options(args))
    return rewrite_files(args, change, diff_fails=False)
