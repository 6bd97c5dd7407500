"""Set the current folder up for your own build of LLVM.

It imports the build's targets, dialect and passes into mirtool.target, and names that file and
the build's llc in mirtool.toml. All commands that are run in or below this folder then use them.

examples:
  mirtool init build
  mirtool init build --only RISCV
  mirtool init                      # after a rebuild: the same again
"""

import argparse
import sys
from pathlib import Path

from mirtool.cli import options
from mirtool.init import initialize, last_origin
from mirtool.settings import FILE_NAME


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "build",
        nargs="?",
        type=Path,
        metavar="BUILD_DIR",
        help="the build tree or installation that has bin/llc (default: the one used last)",
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="a target to import (default: all that were built)",
    )
    parser.add_argument(
        "--cxx", metavar="PATH", help="the C++ compiler (default: the build's, $CXX, or c++)"
    )
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    build, folder, targets = args.build, Path(), args.only
    if build is None:
        folder, origin = last_origin()
        build, targets = Path(origin["build"]), targets or origin["targets"]
    tables = initialize(
        build,
        folder,
        targets=targets,
        compiler=args.cxx,
        jobs=args.jobs,
        progress=lambda message: print(message, file=sys.stderr),
    )
    names = ", ".join(tables.target_names)
    print(f"wrote {tables.path} and {folder / FILE_NAME}: LLVM {tables.llvm_version}, with {names}")
    return 0
