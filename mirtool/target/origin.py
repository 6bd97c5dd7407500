"""The files of the LLVM build that tables were taken from, so that a rebuild is noticed."""

import hashlib
import logging
import shlex
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TypedDict

from mirtool.diagnostics import MirtoolError


class Stamp(TypedDict):
    """A file's size, time and digest when the tables were imported."""

    size: int
    modified: int
    digest: str | None


class Origin(TypedDict):
    """Where `mirtool init` took tables from, and how."""

    build: str
    targets: list[str]
    """The targets that were asked for; empty for all."""
    sources: dict[str, Stamp]
    """The files that define opcodes, registers and features. A change makes the tables stale."""
    programs: dict[str, Stamp]
    """llc and its libraries. Most rebuilds change these without affecting the tables."""


def stamp_files(paths: Iterable[Path], *, by_content: bool) -> dict[str, Stamp]:
    """Stamp files, so that a later change to them can be detected."""
    return {
        str(path): Stamp(
            size=(status := path.stat()).st_size,
            modified=status.st_mtime_ns,
            digest=_digest(path, status.st_mtime_ns) if by_content else None,
        )
        for path in paths
    }


def check_origin(origin: Origin, tables: Path) -> None:
    """Refuse tables that are sure to be stale, and warn about those that may be.

    Where the build is absent, as on a machine to which the tables were copied, nothing is said.
    """
    remedy = f"run 'mirtool init {shlex.quote(origin['build'])}' again"
    if changed := _first_changed(origin["sources"]):
        raise MirtoolError(f"{tables} is stale, since {changed} has changed; {remedy}")
    if changed := _first_changed(origin["programs"]):
        _warn_once(
            f"mirtool: warning: {tables} may be stale, since {changed} was rebuilt; its opcodes "
            f"and registers still hold, but if passes, reserved registers or the MIR parser "
            f"have changed, {remedy}"
        )


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("mirtool").warning(message)


def _first_changed(stamps: dict[str, Stamp]) -> str | None:
    for name, stamp in stamps.items():
        try:
            status = Path(name).stat()
            if (status.st_size, status.st_mtime_ns) == (stamp["size"], stamp["modified"]):
                continue
            if stamp["digest"] is None or stamp["digest"] != _digest(
                Path(name), status.st_mtime_ns
            ):
                return name
        except OSError:
            continue
    return None


@cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
