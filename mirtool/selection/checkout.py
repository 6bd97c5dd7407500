"""The version of the LLVM checkout that holds a file."""

import re
from functools import lru_cache
from pathlib import Path

from mirtool.dialect import Dialect, dialect_of
from mirtool.lazy import regex

_VERSION_FILES = ("cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt")
"""The files of a checkout that set its version. LLVM 18 and older use the second."""
_SETTING = regex(rb'\bset\(\s*LLVM_VERSION_(MAJOR|MINOR|SUFFIX)\s+"?([\w.-]*)"?\s*\)')


def checkout_dialect(file: Path) -> Dialect | None:
    """The dialect of the nearest checkout above a file, if there is one."""
    for folder in file.resolve().parents:
        for name in _VERSION_FILES:
            path = folder / name
            try:
                dialect = _read_version(path, path.stat().st_mtime_ns)
            except OSError:
                continue
            if dialect:
                return dialect
    return None


@lru_cache(maxsize=8)
def _read_version(path: Path, stamp: int) -> Dialect | None:
    """`stamp` changes with the file, so that a long-lived process follows a change of branch."""
    parts = dict(_SETTING.findall(path.read_bytes()))
    if not re.fullmatch(rb"\d{1,3}", major := parts.get(b"MAJOR", b"")):
        return None
    is_unreleased = parts.get(b"SUFFIX") in (b"git", b"svn") and parts.get(b"MINOR", b"0") == b"0"
    return dialect_of(int(major), is_unreleased)
