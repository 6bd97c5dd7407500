"""Running other programs: each with a time limit, and with nothing left behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from mirtool.diagnostics import MirtoolError

DEFAULT_TIMEOUT = 60.0
"""Seconds that a program may run unless the caller says otherwise."""


@dataclass(frozen=True, slots=True)
class Finished:
    """How a program ended. A negative `status` is the number of the signal that ended it."""

    command: tuple[str, ...]
    status: int
    stdout: str
    stderr: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        """Whether it exited with status 0, in time."""
        return self.status == 0 and not self.timed_out


def run_process(
    command: Sequence[str | Path],
    stdin: str = "",
    *,
    timeout: float = DEFAULT_TIMEOUT,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    stderr_file: BinaryIO | None = None,
) -> Finished:
    """Run `command`, without a shell, with `env` added to the environment.

    The program leads its own process group, which is killed when the program ends, runs out of
    time or is interrupted. Bytes that are not UTF-8 pass both ways as surrogate escapes.
    A program that says too much to hold in memory can be given an open `stderr_file`.
    """
    words = tuple(map(str, command))
    try:
        process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr_file or subprocess.PIPE,
            cwd=cwd,
            # Symbolizing a stack dump takes LLVM's tools far longer than crashing does.
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", **(env or {})},
            process_group=0,
        )
    except OSError as error:
        raise MirtoolError(f"cannot run {words[0]}: {error.strerror}") from error

    timed_out = False
    stdout: bytes | None
    stderr: bytes | None
    with process, _thread.crew.watching(process):
        try:
            stdout, stderr = process.communicate(stdin.encode(errors="surrogateescape"), timeout)
        except subprocess.TimeoutExpired as expired:
            stdout, stderr = expired.stdout, expired.stderr
            timed_out = True
    return Finished(words, process.returncode, _decode(stdout), _decode(stderr), timed_out)


@contextmanager
def thread_pool(jobs: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool of `jobs` threads (default: one a core) for work that calls `run_process`.

    Ctrl-C reaches only the main thread, so a plain pool would wait for every program. Leaving
    this block, in any way, drops the waiting tasks and kills the programs of the running ones.
    """
    crew = _Crew()
    pool = ThreadPoolExecutor(
        jobs or os.cpu_count(), initializer=lambda: setattr(_thread, "crew", crew)
    )
    try:
        yield pool
    finally:
        crew.dismiss()
        pool.shutdown(cancel_futures=True)


class _Crew:
    """The programs that the threads of one pool are running."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._dismissed = False

    @contextmanager
    def watching(self, process: "subprocess.Popen[bytes]") -> Iterator[None]:
        try:
            self._running.add(process)
            self._stop_if_dismissed()
            yield
        finally:
            self._running.discard(process)
            _kill_group(process)
        self._stop_if_dismissed()  # or our own kill would be taken for a crash

    def dismiss(self) -> None:
        self._dismissed = True
        for process in self._running.copy():
            _kill_group(process)

    def _stop_if_dismissed(self) -> None:
        if self._dismissed:
            raise CancelledError


class _ThreadState(threading.local):
    crew = _Crew()


_thread = _ThreadState()


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
        os.killpg(process.pid, signal.SIGKILL)


def _decode(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape")
