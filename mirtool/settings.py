"""`mirtool.toml`: a project's defaults for the options."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.files import read_text
from mirtool.records import dataclass

FILE_NAME = "mirtool.toml"

_KINDS: Mapping[str, tuple[type, str]] = {
    "llvm": (int, 'a version, such as 22 or "main"'),
    "mtriple": (str, "a triple in quotes"),
    "target": (str, "a path in quotes"),
    "llc": (str, "a path or a program's name, in quotes"),
    "ignore": (list, "a list of codes in quotes"),
    "exclude": (list, "a list of patterns in quotes"),
    "lit": (bool, "true or false"),
}


@dataclass(frozen=True, slots=True)
class Settings:
    """The content of a settings file. Its paths are relative to the file's folder."""

    path: Path | None = None
    llvm: int | None = None
    mtriple: str | None = None
    """The triple for files that name no target themselves."""
    target: str | None = None
    llc: str | None = None
    """The llc for commands that need one."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    """Patterns for the files to skip when a folder is given."""
    lit: bool = False
    """Whether `check` takes files as lit tests."""


def find_settings(start: Path = Path()) -> Settings:
    """The settings of the nearest file at or above a folder, by default the current one."""
    start = start.absolute()
    for folder in (start, *start.parents):
        if (folder / FILE_NAME).is_file():
            return _read(folder / FILE_NAME)
    return Settings()


def _read(path: Path) -> Settings:
    import tomllib

    from mirtool.dialect import MAIN

    _check_owner(path)
    try:
        values: dict[str, Any] = tomllib.loads(read_text(path).removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise MirtoolError(f"{path}: this is not TOML: {error}") from None
    if values.get("llvm") == "main":
        values["llvm"] = MAIN
    for key, value in values.items():
        if key not in _KINDS:
            raise MirtoolError(f"{path}: there is no setting '{key}'{did_you_mean(key, _KINDS)}")
        kind, description = _KINDS[key]
        items = value if isinstance(value, list) else []
        if type(value) is not kind or not all(isinstance(item, str) for item in items):
            raise MirtoolError(f"{path}: '{key}' takes {description}")
    if "target" in values:
        values["target"] = str(path.parent / values["target"])
    if "/" in values.get("llc", ""):
        values["llc"] = str(path.parent / values["llc"])
    lists: dict[str, Any] = {
        key: tuple(value) for key, value in values.items() if isinstance(value, list)
    }
    return Settings(path, **(values | lists))


def _check_owner(path: Path) -> None:
    """Refuse another user's settings file, since it can name a program for us to run."""
    if not hasattr(os, "geteuid"):
        return
    user = os.geteuid()
    trusted = {user}
    if user == 0 and os.environ.get("SUDO_UID", "").isdecimal():
        trusted.add(int(os.environ["SUDO_UID"]))
    if not {path.lstat().st_uid, path.stat().st_uid} <= trusted:
        raise MirtoolError(
            f"{path} belongs to another user, and can name a program to run; make it yours with "
            f"chown, or put a {FILE_NAME} of your own in a folder below it"
        )
