"""Be a language server, for an editor that starts this command and talks on standard input.

It checks as you type, and has hover, definitions, references, renaming, completion, an outline,
formatting and quick fixes. Each file gets the settings of the nearest mirtool.toml above it.

examples:
  mirtool lsp
  mirtool lsp --llvm 21 --plugin our_rules.py
"""

import argparse
import gc
import signal
import sys
from contextlib import redirect_stdout
from functools import cache
from importlib.util import find_spec

from mirtool.checking import Checker
from mirtool.cli import options
from mirtool.diagnostics import MirtoolError
from mirtool.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default; some editors say it")
    options.add_rule_plugins(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    if not (find_spec("pygls") and find_spec("pygls.lsp.server")):
        raise MirtoolError(
            "the language server needs pygls 2 or later: run \"pip install 'pygls>=2'\" "
            "where mirtool is installed, or install mirtool with its extra 'lsp'"
        )
    from mirtool.lsp.server import serve

    @cache
    def checker_for(settings: Settings) -> Checker:
        checker = Checker(
            options=options.target_options(args, settings=settings),
            ignore=frozenset(settings.ignore),
            plugins=tuple(args.plugin),
            lit=settings.lit,
        )
        checker.validate()
        return checker

    with redirect_stdout(sys.stderr):  # A plugin may print.
        checker_for(Settings())  # A wrong option ends the command, not each request.
    gc.set_threshold(100_000)  # The server runs for days, so it needs the garbage collector.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.SIG_DFL)  # An orderly exit would block on standard input.
    serve(checker_for)
    return 0
