"""Draw the blocks, instructions and edges of functions, with each fault at its line.

A file with faults is drawn as far as it can be read, and the status is then 1.

examples:
  mirtool cfg test.mir --function checksum -o checksum.svg
  mirtool cfg test.mir | dot -Tpng -o test.png
"""

import argparse

from mirtool.checking import Checker
from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError, ParseError, Severity
from mirtool.files import read_text
from mirtool.report.graph import as_dot, as_svg
from mirtool.selection import select_target
from mirtool.settings import find_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a MIR file, or - for standard input")
    parser.add_argument(
        "-f", "--function", action="append", metavar="NAME", help="draw only this function"
    )
    parser.add_argument(
        "--format", choices=("dot", "svg"), help="(default: svg for -o NAME.svg, else dot)"
    )
    options.add_output(parser)
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    form = args.format or _format_of(args.output or "")
    target = options.target_options(args)
    checker = Checker(options=target, ignore=frozenset(find_settings().ignore))
    module, found = checker.check_text(read_text(args.path), args.path)
    if not module.functions:
        if errors := [each for each in found if each.severity is Severity.ERROR]:
            raise ParseError(errors, args.path, module.source.lines if module.source else ())
        raise MirtoolError(f"{args.path}: there is no machine function in it")
    functions = module.functions
    if args.function:
        functions = [module.function(name) for name in dict.fromkeys(args.function)]
        found = [each for each in found if each.function in (None, *args.function)]
    dot = as_dot(functions, select_target(module, target), found)
    write_output(as_svg(dot) if form == "svg" else dot, args.output)
    return int(any(each.severity is Severity.ERROR for each in found))


def _format_of(output: str) -> str:
    suffix = output.lower().rpartition(".")[2]
    if suffix in ("png", "pdf"):
        raise MirtoolError(f"cfg writes DOT or SVG; for {output}, pipe it to 'dot -T{suffix}'")
    return "svg" if suffix == "svg" else "dot"
