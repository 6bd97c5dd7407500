"""Reading and writing users' files."""

import errno
import os
import re
import sys
from contextlib import suppress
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
                # Reading up to the limit would allocate that much memory even for a small file.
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


def plain_text(text: str) -> str:
    """A file's text without a byte order mark, and with every line ending in a line feed."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _refuse_above_limit(path: str | os.PathLike[str], size: int) -> None:
    if size > MAX_BYTES:
        raise MirtoolError(f"{path}: the file is above the limit of {MAX_BYTES >> 20} MiB")


def write_file(path: str | os.PathLike[str], content: str | bytes, is_named: bool = False) -> None:
    """Write a file. An existing one keeps its links, owner and mode, and survives a full disk.

    A read-only file is refused. As in the shell, root may still write one that `is_named` on the
    command line.
    """
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    file = Path(path)
    try:
        if (descriptor := _open_descriptor(file)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif not file.exists():
            _replace(file.resolve(), data, None)
        elif not file.is_file():
            file.write_bytes(data)  # A pipe or a device cannot be replaced.
        else:
            _rewrite(file.resolve(), data, is_named)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MirtoolError(f"{path}: cannot write it: {error.strerror}") from None


def _open_descriptor(path: Path) -> int | None:
    """The descriptor that a path such as `/dev/stdout` stands for.

    Reopening the path would truncate a file that the shell has opened with `>>`.
    """
    if match := re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", str(path)):
        return int(match[1])
    return next((each for each in (1, 2) if path.is_symlink() and is_same_file(path, each)), None)


def is_same_file(one: str | os.PathLike[str] | int, other: str | os.PathLike[str] | int) -> bool:
    """Whether two paths or descriptors lead to the same existing file."""
    try:
        return os.path.samestat(os.stat(one), os.stat(other))  # noqa: PTH116
    except (OSError, ValueError):
        return False


def _rewrite(path: Path, data: bytes, is_named: bool) -> None:
    old = path.stat()
    if not ((is_named or old.st_mode & 0o222) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")
    if old.st_nlink == 1:
        # Replacing fails if the folder is read-only, or the file is another user's or a mount
        # point.
        with suppress(OSError):
            _replace(path, data, old)
            return
    _overwrite(path, data, old.st_size)


def _replace(path: Path, data: bytes, old: os.stat_result | None) -> None:
    """Write a temporary file and rename it, so that the change is atomic."""
    from shutil import copystat

    draft = path.with_name(f".mirtool-{os.urandom(6).hex()}")
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            if old:
                if (old.st_uid, old.st_gid) != (draft.stat().st_uid, draft.stat().st_gid):
                    os.chown(draft, old.st_uid, old.st_gid)
                copystat(path, draft)
                draft.touch()
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, data: bytes, size: int) -> None:
    """Write into the file itself. It grows first, so a full disk leaves the old text intact."""
    try:
        with path.open("ab") as file:
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        try:
            file.write(data)
        finally:
            file.truncate(len(data))
