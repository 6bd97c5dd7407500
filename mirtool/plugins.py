"""Users' Python files, which add rules to the verifier and passes to the pipeline."""

import runpy
from functools import cache
from typing import TypeVar

from mirtool.diagnostics import MirtoolError

T = TypeVar("T")


def load_plugin(path: str, kind: type[T]) -> list[T]:
    """The objects of one kind that a Python file defines. The file runs once in a process."""
    return [value for value in _run(path).values() if isinstance(value, kind)]


@cache
def _run(path: str) -> dict[str, object]:
    try:
        return runpy.run_path(path)
    except OSError as error:
        raise MirtoolError(f"cannot read the plugin {path}: {error.strerror}") from error
    except Exception as error:
        raise plugin_error(path, error) from error


def plugin_error(path: str, error: Exception) -> MirtoolError:
    """An exception from a plugin's code, as a message that names the plugin's line."""
    import traceback

    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
    ]
    place = f"{path}:{frames[-1].lineno}" if frames else path
    return MirtoolError(f"{place}: the plugin raised {type(error).__name__}: {error}")
