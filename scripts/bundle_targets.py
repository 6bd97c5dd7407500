"""Make the target tables that come with mirtool, from packaged builds of LLVM.

example:
  python scripts/bundle_targets.py llvm-config-19 llvm-config-21 llvm-config-22
"""

import argparse
import sys

from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.llvm.probe import probe_tables
from mirtool.llvm.tools import resolve_tool, tool_version
from mirtool.target.tables import BUNDLED


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", nargs="+", metavar="LLVM_CONFIG")
    for program in parser.parse_args().programs:
        llvm_config = resolve_tool("llvm-config", program)
        path = BUNDLED / f"llvm-{tool_version(llvm_config)}.target"
        write_file(path, probe_tables(llvm_config, progress=print))
        print(f"wrote {path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    try:
        main()
    except MirtoolError as error:
        sys.exit(f"error: {error}")
