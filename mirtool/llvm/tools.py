"""Finding LLVM's programs, and asking their version."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.process import run_process

_DEBIAN_PACKAGES = {"clang": "clang-{}", "FileCheck": "llvm-{}-tools", "not": "llvm-{}-tools"}
_SUGGESTED_VERSION = 22


class ToolNotFoundError(MirtoolError):
    """An LLVM program is missing. The message says how to get it."""


def find_tool(name: str, version: int | None = None) -> Path:
    """The newest `name` or `name-N` on PATH, or the one of that major `version`."""
    candidates = list(_candidates(name))
    if version is not None:
        candidates = [(major, path) for major, path in candidates if major == version]
    if not candidates:
        wanted = f"{name} {version}" if version else name
        raise ToolNotFoundError(f"{wanted} is not on PATH; {_how_to_get(name, version)}")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def resolve_tool(name: str, given: str | Path | None) -> Path:
    """The program that the user gave, as a path or a name on PATH; else the newest `name`."""
    if given is None:
        return find_tool(name)
    found = shutil.which(given)
    if found is None:
        raise ToolNotFoundError(f"{given} is not a program; {_how_to_get(name, None)}")
    return Path(found).absolute()


def tool_version(path: Path) -> int:
    """The major LLVM version that the program at `path` reports."""
    return int(full_version(path).partition(".")[0])


@cache
def version_text(path: Path) -> str:
    """What the program prints for `--version`."""
    return run_process([path, "--version"], timeout=30).stdout


def full_version(path: Path) -> str:
    """The program's whole version, such as `23.1.3` or `24.0.0git`."""
    found = re.search(r"(?:(?:LLVM|clang) version |\A)(\d+\.\d\S*)", version_text(path))
    if found is None:
        raise MirtoolError(f"{path} does not look like an LLVM tool: --version names no version")
    return found[1]


def _candidates(name: str) -> Iterator[tuple[int, Path]]:
    """Every `name` and `name-N` on PATH, with its version. Only a bare name is run to learn it."""
    spelling = re.compile(rf"{re.escape(name)}(?:-(\d+)(?:\.\d+)*)?")
    for folder in os.get_exec_path():
        for path in sorted(Path(folder).absolute().glob(f"{name}*")):
            match = spelling.fullmatch(path.name)
            if match and shutil.which(path):
                try:
                    yield int(match[1] or tool_version(path)), path
                except MirtoolError:
                    continue  # a namesake, or a broken install, must not hide the others


def _how_to_get(name: str, version: int | None) -> str:
    version = version or _SUGGESTED_VERSION
    package = _DEBIAN_PACKAGES.get(name, "llvm-{}").format(version)
    return (
        f"install it with 'apt install {package}' or 'brew install llvm@{version}', "
        "or put the bin folder of your own LLVM build on PATH"
    )
