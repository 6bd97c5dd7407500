"""The source and the goal of a migration: a release, the main branch, or imported tables."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.dialect import MAIN, NEWEST, OLDEST, Dialect, dialect_of
from mirtool.selection import TargetOptions
from mirtool.selection.version import stated_dialect
from mirtool.target import Tables, bundled_versions, load_tables

VersionSpec = int | str | os.PathLike[str]
"""A major version, `mirtool.dialect.MAIN`, or the path of a target file."""

OLDEST_READ = 5
"""The oldest release whose files can be migrated. The parser alone does not read so far back."""


@dataclass(frozen=True)
class Version:
    """One LLVM, and what is known of it."""

    dialect: Dialect
    tables: Tables | None
    """Its own tables, if it has any. Those of a nearby release would give wrong numbers."""
    target_file: Path | None = None

    def __str__(self) -> str:
        return f"the LLVM of {self.target_file}" if self.target_file else self.dialect.name

    def is_since(self, release: int) -> bool:
        """Whether it is that release or a later one. Use this where `dialect` has no feature."""
        return self.dialect.version >= release

    def options(self, given: TargetOptions) -> TargetOptions:
        """The user's options for the target, with this LLVM in place of any other."""
        return replace(given, llvm=self.dialect.version, target_file=self.target_file)


def read_versions(source: VersionSpec, goal: VersionSpec) -> tuple[Version, Version]:
    """Both ends. Raises `MirtoolError` for a version out of range or unreadable tables."""
    return _version(source, "reads", OLDEST_READ), _version(goal, "writes", OLDEST)


def _version(spec: VersionSpec, verb: str, oldest: int) -> Version:
    if not isinstance(spec, int):
        dialect = stated_dialect(TargetOptions(target_file=Path(spec)))
        assert dialect is not None
        return Version(dialect, load_tables(path=Path(spec)), Path(spec))
    if spec != MAIN and spec not in range(oldest, NEWEST + 1):
        raise MirtoolError(
            f"migrate {verb} the MIR of LLVM {oldest} to {NEWEST} and of the main branch, and not "
            f"of {spec}; for any other LLVM, give the tables that 'mirtool init' imports from it"
        )
    return Version(dialect_of(spec), load_tables(spec) if spec in bundled_versions() else None)
