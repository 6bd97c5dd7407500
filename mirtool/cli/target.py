"""Look things up in the target tables, or import those of your own LLVM.

examples:
  mirtool target list
  mirtool target list classes --mtriple riscv64
  mirtool target show ADDXri '$x18' gpr64 --mtriple arm64-apple-ios
  mirtool target import --llvm-config build/bin/llvm-config -o fork.target
  mirtool target import --tablegen lib/Target/Toy/Toy.td -o toy.target
"""

import argparse
import sys
from pathlib import Path

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.target import Subtarget, Tables, load_tables, load_target
from mirtool.target.show import LISTS, list_names, list_targets, show_name, show_subtarget


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="{list,show,import}")

    lister = actions.add_parser("list", help="list the targets, or one target's names")
    lister.add_argument("kind", nargs="?", choices=LISTS, metavar="KIND", help=", ".join(LISTS))
    options.add_target_options(lister)
    lister.set_defaults(action=_list)

    shower = actions.add_parser("show", help="describe opcodes, registers, classes and more")
    shower.add_argument(
        "names", nargs="*", metavar="NAME", help="as in MIR (default: the subtarget itself)"
    )
    options.add_target_options(shower)
    shower.set_defaults(action=_show)

    importer = actions.add_parser("import", help="write the tables of an LLVM, for --target")
    importer.add_argument("-o", "--output", required=True, metavar="FILE", help="the target file")
    importer.add_argument(
        "--llvm-config", metavar="PATH", help="that of the LLVM (default: the newest on PATH)"
    )
    importer.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="a target to keep (default: all)",
    )
    importer.add_argument("--cxx", metavar="PATH", help="the C++ compiler (default: $CXX, or c++)")
    options.add_jobs(importer)
    _add_tablegen_options(importer)
    importer.set_defaults(action=_import)


def _add_tablegen_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "TableGen", "One target from its description, with its predicates and patterns."
    )
    group.add_argument("--tablegen", metavar="X.td", help="the target's top file")
    group.add_argument(
        "-I", dest="includes", action="append", default=[], metavar="DIR", help="an include folder"
    )
    group.add_argument("--tblgen", metavar="PATH", help="llvm-tblgen (default: the newest on PATH)")
    group.add_argument("--mtriple", help="of a new target (default: its name in lower case)")
    group.add_argument(
        "--reserved",
        type=lambda names: names.lower().replace("$", "").split(","),
        action="extend",
        default=[],
        metavar="R,...",
        help="the registers that a new target reserves",
    )
    group.add_argument(
        "--pointer-size", type=int, metavar="BITS", help="of a new target (default: a guess)"
    )


def run(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _list(args: argparse.Namespace) -> None:
    tables, subtarget = _choose(args)
    write_output(list_names(tables, subtarget, args.kind) if args.kind else list_targets(tables))


def _show(args: argparse.Namespace) -> None:
    tables, subtarget = _choose(args, required=not args.names)
    if subtarget and not args.names:
        write_output(show_subtarget(subtarget))
    write_output("\n".join(show_name(tables, subtarget, name) for name in args.names))


def _import(args: argparse.Namespace) -> None:
    from mirtool.llvm.probe import probe_tables
    from mirtool.tablegen import import_tablegen

    if not Path(args.output).absolute().parent.is_dir():  # Better now than after minutes of work.
        raise MirtoolError(f"{args.output}: cannot write it: its folder does not exist")
    if args.tablegen and args.only:
        raise MirtoolError("--only does not go with --tablegen, which imports one target")
    if args.tablegen:
        content = import_tablegen(
            args.tablegen,
            args.includes,
            tblgen=args.tblgen,
            llvm_config=args.llvm_config,
            compiler=args.cxx,
            triple=args.mtriple,
            reserved=args.reserved,
            pointer_size=args.pointer_size,
            progress=_say,
        )
    elif args.includes or args.tblgen or args.mtriple or args.reserved or args.pointer_size:
        raise MirtoolError("-I, --tblgen, --mtriple, --reserved and --pointer-size need --tablegen")
    else:
        content = probe_tables(
            args.llvm_config, targets=args.only, compiler=args.cxx, jobs=args.jobs, progress=_say
        )
    write_file(args.output, content)
    _say(f"wrote {args.output}")


def _choose(args: argparse.Namespace, required: bool = False) -> tuple[Tables, Subtarget | None]:
    given = options.target_options(args)
    tables = load_tables(given.llvm, path=given.target_file)
    triple = given.mtriple or (None if given.march else given.default_mtriple)
    named = triple or given.march or given.mcpu or given.mattr
    if not (required or named or len(tables.target_names) == 1):
        return tables, None
    target = load_target(triple, march=given.march, version=given.llvm, path=given.target_file)
    triple = tables.resolve_triple(triple, given.march)
    subtarget = target.subtarget(triple, given.mcpu or "", given.mattr or "")
    for complaint in subtarget.ignored():
        _say(f"mirtool: warning: {complaint}")
    return tables, subtarget


def _say(message: str) -> None:
    print(message, file=sys.stderr)
