"""The `mirtool` command. Each subcommand is a module here, imported only when it is used."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from typing import NoReturn

from mirtool.cli.output import print_error, protect_inputs
from mirtool.diagnostics import MirtoolError, did_you_mean

COMMANDS = {
    "check": "report every fault in MIR files",
    "init": "set a folder up for your own build of LLVM",
    "explain": "explain a diagnostic's code",
    "fmt": "print files in llc's layout, keeping their comments",
    "roundtrip": "check that print, parse and verify are stable",
    "export": "write MIR as JSON",
    "import": "read JSON, or llc's debug dumps, back into MIR",
    "diff": "compare two files by meaning",
    "fixture": "make a lit test of what a pass does to a function",
    "extract": "keep only some functions, and the IR that they need",
    "simplify": "cut MIR down to what a test needs, without LLVM",
    "update-checks": "rewrite the CHECK lines of lit tests from what llc prints",
    "rewrite": "rename opcodes, classes or passes, or move operands, in code and CHECK lines",
    "migrate": "rewrite tests for another version of LLVM",
    "run": "run llc's passes and your own, checking each function after each",
    "eval": "run a generic function on given register values",
    "prove": "prove that functions kept their meaning, or show an input where they did not",
    "triage": "find the function and pass that llc gets wrong, and make a test of it",
    "sweep": "stop and resume llc at every pass, and compare the assembly",
    "reduce": "shrink a file for as long as it shows a fault",
    "patterns": "list a target's TableGen patterns, select with them, or test llc with them",
    "fuzz": "generate valid MIR, and hold mirtool and llc against each other",
    "target": "look things up in the target tables, or import new ones",
    "lsp": "be a language server for an editor",
    "cfg": "draw the blocks and edges of functions, with their faults",
}
_OPTIONS_WITH_DASHED_VALUES = ("--llc-flag", "--llc-arg", "--test-arg", "--mattr", "-mattr")


def start() -> NoReturn:
    """The entry point of the `mirtool` process."""
    # A model has millions of objects and no cycles. Searching it for cycles can double the time.
    gc.set_threshold(5_000_000, 20, 20)
    for name in ("SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            # Unwind, so that running llc processes are stopped.
            signal.signal(number, signal.default_int_handler)
    status = main()
    gc.freeze()  # Skip the garbage collection at exit.
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if all is fine, 1 for faults, and 2 for a wrong call."""
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except SystemExit as stop:  # argparse's way to end a wrong call, or `--help`.
        return stop.code if isinstance(stop.code, int) else 2
    except MirtoolError as error:
        print_error(error)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has closed the pipe. Keep Python from complaining when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _dispatch(argv: list[str]) -> int:
    name = argv[0] if argv else ""
    if name not in COMMANDS:
        return _overview(name)
    module_name = f"{name}_" if iskeyword(name) else name.replace("-", "_")
    command = import_module(f"mirtool.cli.{module_name}")
    parser = argparse.ArgumentParser(
        prog=f"mirtool {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.configure(parser)
    args = parser.parse_args(_with_flags_joined(argv[1:]))
    protect_inputs(parser, args)
    status: int = command.run(args)
    return status


def _with_flags_joined(argv: list[str]) -> list[str]:
    """Turn `--llc-flag -x` into `--llc-flag=-x`, or argparse takes `-x` for an option of ours."""
    joined: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            return [*joined, word, *words]
        value = next(words, None) if word in _OPTIONS_WITH_DASHED_VALUES else None
        joined.append(word if value is None else f"{word}={value}")
    return joined


def _overview(word: str) -> int:
    if word == "--version":
        from importlib.metadata import version

        print(f"mirtool {version('mirtool')}")
        return 0
    if word not in ("", "-h", "--help"):
        hint = did_you_mean(word, COMMANDS) or "; 'mirtool --help' lists them"
        raise MirtoolError(f"there is no command '{word}'{hint}")
    lines = [
        "usage: mirtool COMMAND [OPTIONS]",
        "\nA toolkit for LLVM Machine IR. 'mirtool COMMAND --help' says more.\n",
        *(f"  {name:<15}{summary}" for name, summary in COMMANDS.items()),
        "\nexample:\n  mirtool check tests/",
    ]
    print("\n".join(lines), file=sys.stdout if word else sys.stderr)
    return 0 if word else 2
