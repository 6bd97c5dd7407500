"""The options with which the user chooses a target."""

from pathlib import Path

from mirtool.records import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetOptions:
    """The user's choice of target. Whatever is left out comes from the file."""

    mtriple: str | None = None
    march: str | None = None
    mcpu: str | None = None
    mattr: str | None = None
    default_mtriple: str | None = None
    """The triple for a file that names no target itself."""
    llvm: int | None = None
    """LLVM's major version, or `mirtool.dialect.MAIN`. By default it is that of `target_file`, else
    of the checkout that holds the file, else the newest release that fits the file."""
    target_file: str | Path | None = None
    """Tables to use in place of the bundled ones."""
    predicates: tuple[tuple[str, bool], ...] = ()
    """TableGen predicates, each with the value that it is to have."""
    ignored_predicates: tuple[str, ...] = ()
    """The TableGen predicates that are not checked."""
