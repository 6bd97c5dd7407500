"""Expanding the paths on a command line into files, and processing those on all cores."""

import fnmatch
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from mirtool.diagnostics import MirtoolError
from mirtool.settings import Settings, find_settings

T = TypeVar("T")

_FILES_PER_WORKER = 8
"""The fewest files for which starting a worker process pays."""
_MOST_FILES_IN_BATCH = 24
_MOST_BYTES_IN_BATCH = 300_000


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
    """Whether a pattern matches the file's relative path, a parent folder, or any one name."""
    if not (settings.path and settings.exclude):
        return False
    relative = Path(os.path.relpath(file, settings.path.parent))
    names = [*relative.parts, *(path.as_posix() for path in (relative, *relative.parents))]
    return any(fnmatch.filter(names, pattern.rstrip("/")) for pattern in settings.exclude)


def for_each_file(
    work: Callable[[str], T], files: list[str], jobs: int
) -> Iterator[tuple[str, T | MirtoolError]]:
    """Each file with its result, or with the error that stopped it, in the order of `files`."""
    return _in_batches(lambda batch: map(work, batch), [[each] for each in files], jobs)


def for_each_batch(
    work: Callable[[list[str]], Iterable[T]], files: list[str], jobs: int
) -> Iterator[tuple[str, T | MirtoolError]]:
    """Like `for_each_file`, for work that takes several small files at a time.

    An error that stops the work is the result of each file in its batch.
    """
    most_files = min(_MOST_FILES_IN_BATCH, len(files) // (jobs * _FILES_PER_WORKER))
    batches: list[list[str]] = []
    room = 0
    for file in files:
        size = _size(file)
        if size >= room or len(batches[-1]) >= most_files:
            batches.append([])
            room = _MOST_BYTES_IN_BATCH
        batches[-1].append(file)
        room -= size
    return _in_batches(work, batches, jobs)


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116 - making a `Path` costs as much.
    except OSError:
        return 0  # Reading the file will report the error.


def _in_batches(
    work: Callable[[list[str]], Iterable[T]], batches: list[list[str]], jobs: int
) -> Iterator[tuple[str, T | MirtoolError]]:
    files, attempt = list(chain.from_iterable(batches)), partial(_attempt, work)
    workers = min(jobs, len(files) // _FILES_PER_WORKER)
    done: Iterator[list[T | MirtoolError]] = map(attempt, batches)
    if workers > 1 and "-" not in files:
        from mirtool.workers import parallel_map

        done = parallel_map(attempt, batches, workers, on_death=_died)
    results: Iterator[T | MirtoolError] = chain.from_iterable(done)
    if len(files) > 1 and sys.stderr.isatty():
        results = _with_progress(results, len(files))
    return zip(files, results, strict=True)


def _attempt(work: Callable[[list[str]], Iterable[T]], batch: list[str]) -> list[T | MirtoolError]:
    try:
        return list(work(batch))
    except MirtoolError as error:
        return [error] * len(batch)


def _died(batch: list[str], error: Exception) -> list[Any]:
    return [MirtoolError(f"{', '.join(batch)}: {error}")] * len(batch)


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    from tqdm import tqdm

    with tqdm(total=total, unit=" files", leave=False) as bar:
        for result in results:
            bar.update()
            with tqdm.external_write_mode():  # The caller may print.
                yield result
