"""Keeping the flags that a file gives llc from loading code or writing to the user's files.

llc has thousands of flags, and a fork has more, so they are not judged by name. Instead, llc runs
in an empty scratch folder, and no flag's value may point out of it. A value can do that in three
ways: as a path, as a library that the loader would find, or as a program on PATH. Such a value is
replaced with the name of a scratch file that does not exist yet.

Every flag is treated so, unless `trusted` has marked it as the user's own.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from mirtool.llvm.process import run_process

_PATH_OR_LIBRARY = re.compile(r"[/\\]|\.\.|^[~@]|\.(?:so|dylib|dll|bundle)\b")
_GRAPH_WRITER = re.compile(r"(?:^|[,(])dot-")
"""LLVM's graph writers name a file after each function, and a function's name can be a path."""
_TARGET_OPTIONS = ("mtriple", "march", "mcpu")
"""Their values are never run, though util-linux installs programs named `x86_64` and `i386`."""


class _Trusted(str):
    """A flag of the user's own. Any string that is made from it is a plain one again."""


def trusted(flags: Iterable[str]) -> tuple[str, ...]:
    """Mark flags that the user gave, and not a file: these may load plugins and write files.

    Since llc runs in a scratch folder, relative paths in them are made absolute.
    """
    return tuple(_Trusted(_with_absolute_path(flag)) for flag in flags)


def confined(llc: Path, flags: Iterable[str]) -> Iterator[str]:
    """The flags, with a scratch file for each value that could name something else."""
    option = ""
    for number, flag in enumerate(flags):
        lead, value = _split(flag)
        option = lead.strip("-=") or option
        if isinstance(flag, _Trusted):
            yield flag
        elif _PATH_OR_LIBRARY.search(lead):
            continue  # A path that is joined to its option, as in -I/usr/include.
        elif _GRAPH_WRITER.search(value):
            yield f"{lead}no-graph-is-written"
        elif _PATH_OR_LIBRARY.search(value) or _may_be_run(llc, option, value):
            yield f"{lead}./scratch-{number}"
        else:
            yield flag
        if value:
            option = ""


def _split(flag: str) -> tuple[str, str]:
    """`-name=` and its value. A word without a dash is the value of the option before it."""
    if not flag.startswith("-"):
        return "", flag
    name, equals, value = flag.partition("=")
    return name + equals, value


def _with_absolute_path(flag: str) -> str:
    lead, value = ("@", flag[1:]) if flag.startswith("@") else _split(flag)
    is_path = "/" in value or ("." in value and Path(value).is_file())
    return f"{lead}{Path(value).absolute()}" if is_path else flag


def _may_be_run(llc: Path, option: str, value: str) -> bool:
    if option in _TARGET_OPTIONS or value in ("", "true", "false"):
        return False
    return _is_program(value, os.environ.get("PATH")) and value not in _choices(llc).get(option, ())


@cache
def _is_program(name: str, path: str | None) -> bool:
    return shutil.which(name, path=path) is not None


@cache
def _choices(llc: Path) -> dict[str, list[str]]:
    """The values of each option that llc's help lists as a choice among fixed words."""
    listing = run_process([llc, "--help-hidden"]).stdout
    options = re.findall(r"^ +--?([\w.-]+)=<.*\n((?: +=.*\n)+)", listing, re.MULTILINE)
    return {name: re.findall(r"^ +=(\S+)", values, re.MULTILINE) for name, values in options}
