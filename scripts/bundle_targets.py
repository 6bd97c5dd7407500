"""Add the tables and dialects of packaged builds of LLVM to mirtool, or make them again.

example:
  python scripts/bundle_targets.py llvm-config-24
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError
from mirtool.dialect.answers import store_release_answers
from mirtool.files import write_file
from mirtool.llvm import Llc, run_process
from mirtool.llvm.ask_dialect import ask_dialect
from mirtool.llvm.probe import probe_tables
from mirtool.llvm.tools import resolve_tool, tool_version
from mirtool.target.bundle import pack_bundles
from mirtool.target.tables import BUNDLED, Tables, bundled_versions, load_tables


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", nargs="+", metavar="LLVM_CONFIG")
    parser.add_argument(
        "--dialect-only", action="store_true", help="keep the tables, and only ask each llc again"
    )
    args = parser.parse_args()
    programs = [resolve_tool("llvm-config", program) for program in args.programs]
    if args.dialect_only:
        for llvm_config in programs:
            store_dialect(llvm_config)
    else:
        store_tables(programs)


def store_dialect(llvm_config: Path) -> None:
    """Ask the llc of a release whose tables are bundled already."""
    version = tool_version(llvm_config)
    if version not in bundled_versions():
        raise MirtoolError(f"LLVM {version} has no tables yet; leave out --dialect-only")
    folders = run_process([llvm_config, "--bindir", "--includedir"]).stdout.splitlines()
    llc = Llc.find(Path(folders[0], "llc"))
    store_release_answers(version, ask_dialect(llc, load_tables(version), Path(folders[1])))
    print(f"stored the dialect of LLVM {version}")


def store_tables(programs: list[Path]) -> None:
    """Probe each LLVM, and store its tables and its dialect."""
    files = {path.name: path for path in BUNDLED.glob("*.target")}
    with TemporaryDirectory() as folder:
        for llvm_config in programs:
            path = Path(folder, f"llvm-{tool_version(llvm_config)}.target")
            path.write_bytes(probe_tables(llvm_config, progress=print))
            files[path.name] = path
            tables = Tables(path)
            if tables.dialect is None:
                raise MirtoolError(f"{llvm_config} has no llc beside it to ask for the dialect")
            store_release_answers(tables.version, tables.dialect)
        for name, content in pack_bundles(files).items():
            write_file(BUNDLED / name, content)
            print(f"wrote {BUNDLED / name}: {len(content):,} bytes")


if __name__ == "__main__":
    try:
        main()
    except MirtoolError as error:
        sys.exit(f"error: {error}")
