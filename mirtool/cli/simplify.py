"""Cut MIR down to what a test needs, without LLVM.

It drops debug information, metadata, references to the IR, probabilities, the register table and
defaults; cuts the IR down to stubs; and renumbers. No llc judges the result: 'mirtool fixture'
takes the same steps and checks each. 'mirtool fmt --simplify' drops only what llc would infer.

examples:
  mirtool simplify test.mir -o small.mir
  mirtool extract all.mir -f checksum | mirtool simplify - --keep debug-info
"""

import argparse
from functools import partial

from mirtool.cli import options
from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.fixture.simplifying import KEEPABLE, check_keepable, simplify
from mirtool.formatting import reformat, require_no_new_directive
from mirtool.syntax import loads


def add_step_options(parser: argparse.ArgumentParser) -> None:
    """`args.keep` and `args.name_registers`."""
    parser.add_argument(
        "--keep",
        type=lambda text: text.split(","),
        action="extend",
        default=[],
        metavar="WHAT",
        help=f"leave these as they are, with commas between: {', '.join(KEEPABLE)}",
    )
    for subject in ("debug-info", "ir"):
        parser.add_argument(
            f"--keep-{subject}",
            dest="keep",
            action="append_const",
            const=subject,
            help=f"the same as --keep {subject}",
        )
    parser.add_argument(
        "--name-registers", action="store_true", help="name registers after what defines them"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_rewrite_options(parser)
    add_step_options(parser)
    parser.add_argument(
        "--drop-attributes",
        action="store_true",
        help="also drop attributes, module flags and signatures, though validity can rest on them",
    )
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    check_keepable(args.keep)
    return rewrite_files(args, partial(_simplified, args))


def _simplified(args: argparse.Namespace, text: str, path: str) -> str:
    module = loads(text, path)
    simplify(
        module,
        keep=args.keep,
        drop_attributes=args.drop_attributes,
        name_registers=args.name_registers,
        options=options.target_options(args),
    )
    new = reformat(module)
    require_no_new_directive(text, new)
    return new
