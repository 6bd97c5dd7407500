"""Explain a diagnostic's code, with an example that breaks its rule and one that keeps it.

With no code, list them all.

example:
  mirtool explain missing-implicit-operand
"""

import argparse

from mirtool.checking import Checker
from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.verifier.explanation import explain, explanations, reference


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("code", nargs="?", metavar="CODE")
    choice.add_argument("--all", action="store_true", help="print the whole rule reference")
    options.add_rule_plugins(parser)


def run(args: argparse.Namespace) -> int:
    rules = Checker(plugins=tuple(args.plugin)).rules()
    if args.all:
        write_output(reference())
    elif args.code:
        write_output(explain(args.code, rules).markdown().removeprefix("### "))
    else:
        for each in explanations(rules).values():
            write_output(f"{each.code:<34}{each.severity:<9}{each.summary}\n")
    return 0
