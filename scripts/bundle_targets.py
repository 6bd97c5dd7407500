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
from mirtool.llvm.probe import probe_tables
from mirtool.llvm.tools import resolve_tool, tool_version
from mirtool.target.bundle import pack_bundles
from mirtool.target.tables import BUNDLED, Tables


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", nargs="+", metavar="LLVM_CONFIG")
    files = {path.name: path for path in BUNDLED.glob("*.target")}
    with TemporaryDirectory() as folder:
        for program in parser.parse_args().programs:
            llvm_config = resolve_tool("llvm-config", program)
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
