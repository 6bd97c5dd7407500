"""Cut MIR down to what a test needs, without LLVM.

It drops debug information, metadata, references to the IR, probabilities, the register table and
defaults; cuts the IR down to stubs; and renumbers. If a RUN line runs passes on the file, the IR,
metadata and probabilities stay, since they can decide what a pass does. 'mirtool fixture' finds out
with llc which of them can go. 'mirtool fmt --simplify' drops only what llc would infer.

examples:
  mirtool simplify test.mir -o small.mir
  mirtool extract all.mir -f checksum | mirtool simplify - --keep debug-info
"""

import argparse
from functools import partial

from mirtool.cli import options
from mirtool.cli.rewriting import add_rewrite_options, rewrite_files
from mirtool.diagnostics import Diagnostic, Severity
from mirtool.fixture.simplifying import (
    KEEPABLE,
    READ_BY_PASSES,
    check_keepable,
    runs_passes,
    simplify,
)
from mirtool.formatting import reformat, require_no_new_directive
from mirtool.lit.line_edits import Updated
from mirtool.syntax import loads


def add_step_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `simplify` and `fixture` share: `--keep` and `--name-registers`."""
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
    parser.add_argument(
        "--force", action="store_true", help="also drop what the passes of a RUN line may consult"
    )
    options.add_target_options(parser)


def run(args: argparse.Namespace) -> int:
    check_keepable(args.keep)
    return rewrite_files(args, partial(_simplified, args))


def _simplified(args: argparse.Namespace, text: str, path: str) -> Updated:
    module = loads(text, path)
    simplify(
        module,
        keep=args.keep,
        drop_attributes=args.drop_attributes,
        name_registers=args.name_registers,
        force=args.force,
        options=options.target_options(args),
    )
    new = reformat(module)
    require_no_new_directive(text, new)
    if module.ir and runs_passes(module) and not (args.force or {*READ_BY_PASSES} <= {*args.keep}):
        message = "the IR, metadata and probabilities stay for the RUN line; --force drops them"
        return Updated(new, (Diagnostic(Severity.NOTE, "kept", message),))
    return Updated(new)
