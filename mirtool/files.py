"""Reading and writing users' files."""

import os
import stat
import sys
from pathlib import Path

from mirtool.diagnostics import Diagnostic, MirtoolError, ParseError, Severity

MAX_BYTES = 256 * 2**20
"""The largest file that mirtool reads."""


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8 file, or of standard input for `-`, with its line ends as they are."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(path, "rb") as file:  # noqa: PTH123 - making a `Path` costs as much.
                # Asking for the limit outright would allocate that much for every small file.
                size = os.fstat(file.fileno()).st_size
                _refuse_above_limit(path, size)
                data = file.read((size or MAX_BYTES) + 1)
        _refuse_above_limit(path, len(data))
        return data.decode()
    except OSError as error:
        raise MirtoolError(f"{path}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        message = f"this is not UTF-8 text (byte {byte:#04x})"
        raise ParseError(
            [Diagnostic(Severity.ERROR, "not-mir", message, line)], str(path)
        ) from None


def _refuse_above_limit(path: str | os.PathLike[str], size: int) -> None:
    if size > MAX_BYTES:
        raise MirtoolError(f"{path}: the file is above the limit of {MAX_BYTES >> 20} MiB")


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write a file so that it is whole at every moment. It keeps its mode and its links."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # A pipe or a device cannot be replaced.
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise MirtoolError(f"{path}: cannot write it: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
