"""From the paths on a command line to files, and working through those on all cores."""

import fnmatch
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from mirtool.diagnostics import MirtoolError
from mirtool.settings import Settings, find_settings

T = TypeVar("T")

_FILES_PER_WORKER = 8
"""The fewest files for which starting a worker process pays."""


def find_files(paths: Iterable[str], suffix: str = ".mir") -> list[str]:
    """The paths as given, with each folder replaced by the files below it that are not excluded."""
    files: list[str] = []
    for path in paths:
        if path == "-" or not Path(path).is_dir():
            files.append(path)
            continue
        found = sorted(file for file in Path(path).rglob(f"*{suffix}") if not file.is_dir())
        if not found:
            raise MirtoolError(f"{path}: there is no {suffix} file in this folder")
        settings = find_settings()
        files += (str(file) for file in found if not _is_excluded(file, settings))
    return files


def _is_excluded(file: Path, settings: Settings) -> bool:
    """A pattern matches the path below the settings' folder, a folder on that path, or a name."""
    if not (settings.path and settings.exclude):
        return False
    relative = Path(os.path.relpath(file, settings.path.parent))
    names = [*relative.parts, *(path.as_posix() for path in (relative, *relative.parents))]
    return any(fnmatch.filter(names, pattern.rstrip("/")) for pattern in settings.exclude)


def for_each_file(
    work: Callable[[str], T], files: list[str], jobs: int
) -> Iterator[tuple[str, T | MirtoolError]]:
    """Each file with its result, or with the error that stopped it, in the order of `files`."""
    results = _results(partial(_attempt, work), files, min(jobs, len(files) // _FILES_PER_WORKER))
    if len(files) > 1 and sys.stderr.isatty():
        results = _with_progress(results, len(files))
    return zip(files, results, strict=True)


def _attempt(work: Callable[[str], T], path: str) -> T | MirtoolError:
    try:
        return work(path)
    except MirtoolError as error:
        return error


def _results(
    work: Callable[[str], T | MirtoolError], files: list[str], workers: int
) -> Iterator[T | MirtoolError]:
    if workers < 2 or "-" in files:
        return map(work, files)
    from mirtool.workers import parallel_map

    return parallel_map(
        work, files, workers, on_death=lambda path, error: MirtoolError(f"{path}: {error}")
    )


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    from tqdm import tqdm

    with tqdm(total=total, unit=" files", leave=False) as bar:
        for result in results:
            bar.update()
            with tqdm.external_write_mode():  # The caller may print.
                yield result
