"""Running llvm-tblgen on one target's `.td` file."""

import re
from collections.abc import Iterable
from pathlib import Path
from signal import strsignal

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import resolve_tool, run_process, tool_version

_TIMEOUT = 3600.0
_OLDEST = 19
"""The first version whose dump says where each record was defined."""
_MESSAGE_BYTES = 1 << 13


class TableGenError(MirtoolError):
    """llvm-tblgen refused the description. The message holds its own words."""


class TableGen:
    """One llvm-tblgen with its input. What it writes goes to files in `folder`."""

    def __init__(
        self, source: Path, includes: Iterable[Path], program: str | Path | None, folder: Path
    ) -> None:
        if not source.is_file():
            raise MirtoolError(f"{source}: there is no such file")
        self.program = resolve_tool("llvm-tblgen", program)
        self.version = tool_version(self.program)
        if self.version < _OLDEST:
            raise MirtoolError(
                f"{self.program} is of LLVM {self.version}; the import needs {_OLDEST} or later"
            )
        self.source = source
        self.folder = folder
        self._includes = [*includes, source.parent, *_own_includes(self.program)]

    def run(self, action: str, *flags: str) -> tuple[Path, Path]:
        """Run a back end, such as `dump-json`; give the files of its output and its messages."""
        output, log = self.folder / f"{action}.inc", self.folder / f"{action}.log"
        includes = [f"-I={folder}" for folder in self._includes]
        command = [self.program, f"--{action}", *flags, *includes, "-o", output, "--", self.source]
        with log.open("wb") as messages:
            finished = run_process(list(map(str, command)), timeout=_TIMEOUT, stderr_file=messages)
        if not finished.ok:
            if finished.timed_out:
                why = f"it ran for over {_TIMEOUT:.0f} s"
            elif finished.status < 0:
                why = f"it died of signal {-finished.status} ({strsignal(-finished.status)})"
            else:
                why = _complaint(log) or f"it ended with status {finished.status}"
            raise TableGenError(f"llvm-tblgen --{action} failed on {self.source}:\n{why}")
        return output, log


def _own_includes(program: Path) -> list[Path]:
    """Where LLVM's own `.td` files are: beside an installed program, or in a build's source."""
    prefix = program.resolve().parent.parent
    folders = [prefix / "include"]
    if (cache := prefix / "CMakeCache.txt").is_file():
        sources = re.findall(r"^LLVM_SOURCE_DIR:\w+=(.*)", cache.read_text(errors="replace"), re.M)
        folders += [Path(source) / "include" for source in sources]
    return [folder for folder in folders if (folder / "llvm/Target/Target.td").is_file()]


def _complaint(log: Path) -> str:
    """The messages from the first error on. Thousands of warnings may come before it."""
    with log.open(errors="replace") as lines:
        for line in lines:
            if re.search(r"(^|: )error: ", line):
                return (line + lines.read(_MESSAGE_BYTES)).rstrip()
        lines.seek(0)
        return lines.read(_MESSAGE_BYTES).rstrip()
