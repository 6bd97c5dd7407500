"""Running other programs: each within limits of time and memory, and with nothing left behind."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from mirtool.diagnostics import MirtoolError
from mirtool.workers import core_count

DEFAULT_TIMEOUT = 60.0
"""Seconds that a program may run unless the caller says otherwise."""
_WATCH_INTERVAL = 0.1
"""Seconds between two looks at a program's time and memory."""
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


@dataclass(frozen=True, slots=True)
class Finished:
    """How a program ended. A negative `status` is the number of the signal that ended it."""

    command: tuple[str, ...]
    status: int
    stdout: str
    stderr: str
    timed_out: bool = False
    out_of_memory: bool = False

    @property
    def ok(self) -> bool:
        """Whether it exited with status 0, within its limits."""
        return self.status == 0 and not self.timed_out and not self.out_of_memory


def run_process(
    command: Sequence[str | Path],
    stdin: str = "",
    *,
    timeout: float = DEFAULT_TIMEOUT,
    memory_limit: int | None = None,
    abort_at_limit: bool = False,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    stderr_file: BinaryIO | None = None,
) -> Finished:
    """Run `command`, without a shell, with `env` added to the environment.

    The program leads its own process group, which is killed when the program ends, runs out of
    time or is interrupted. Bytes that are not UTF-8 pass both ways as surrogate escapes.
    A program that says too much to hold in memory can be given an open `stderr_file`.

    `memory_limit` is in MB of resident memory, its children's included. With `abort_at_limit`, a
    program that passes a limit first gets SIGABRT, on which LLVM's tools say what they were doing.
    """
    words = tuple(map(str, command))
    deadline = time.monotonic() + timeout
    late = large = False
    stdout: bytes | None
    with ExitStack() as stack:
        # LLVM writes its messages a few bytes at a time, and a pipe would wake us for each.
        messages = stderr_file or stack.enter_context(tempfile.TemporaryFile())
        with _interrupts_held():
            process = stack.enter_context(_start(words, stdin, cwd, env or {}, messages))
            stack.enter_context(_thread.programs.watching(process))
        sizes = _sizes(process.pid)
        while True:
            try:
                stdout = process.communicate(timeout=min(timeout, _WATCH_INTERVAL))[0]
                break
            except subprocess.TimeoutExpired:
                late = time.monotonic() >= deadline
                large = memory_limit is not None and next(sizes) > memory_limit
            if late or large:
                stdout = _end_early(process, abort_at_limit)
                break
        stderr = b""
        if stderr_file is None:
            messages.seek(0)
            stderr = messages.read()
    return Finished(words, process.returncode, _decode(stdout), _decode(stderr), late, large)


def _start(
    words: Sequence[str],
    stdin: str,
    cwd: str | Path | None,
    env: Mapping[str, str],
    stderr: BinaryIO,
) -> "subprocess.Popen[bytes]":
    try:
        with tempfile.TemporaryFile() as source:
            source.write(stdin.encode(errors="surrogateescape"))
            source.seek(0)
            return subprocess.Popen(
                words,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=cwd,
                # Symbolizing a stack dump takes LLVM's tools far longer than crashing does.
                env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", **env},
                process_group=0,
            )
    except OSError as error:
        raise MirtoolError(f"cannot run {words[0]}: {error.strerror}") from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off signals until the block ends, so that no program starts without being watched.

    Blocking them would not do, since the program would inherit that.
    """
    arrived: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handled = [each for each in _INTERRUPTS if is_main and callable(signal.getsignal(each))]
    old = {each: signal.signal(each, lambda got, _: arrived.append(got)) for each in handled}
    try:
        yield
    finally:
        for number, handler in old.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def _sizes(pid: int) -> Iterator[int]:
    """Yield the current resident memory of a process and its children in MB, without end.

    A limit on address space would be simpler, but a sanitizer reserves terabytes of that.
    """
    import psutil  # Most programs end before the first look.

    children: list[psutil.Process] = []
    for look in count():
        total = 0
        with suppress(psutil.Error):
            leader = psutil.Process(pid)
            if look % 5 == 2:  # Finding children means reading the whole table of processes.
                children = leader.children(recursive=True)
            for each in (leader, *children):
                total += each.memory_info().rss
        yield total >> 20


def _end_early(process: "subprocess.Popen[bytes]", abort: bool) -> bytes | None:
    """End a program that has passed a limit, and give all that it has printed."""
    _signal_group(process, signal.SIGABRT if abort else signal.SIGKILL)
    try:
        return process.communicate(timeout=0.5)[0]
    except subprocess.TimeoutExpired as expired:
        return expired.stdout


@contextmanager
def thread_pool(jobs: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool of `jobs` threads (default: one a core) for work that calls `run_process`.

    Ctrl-C reaches only the main thread, so a plain pool would wait for every program. Leaving
    this block, in any way, drops the waiting tasks and kills the programs of the running ones.
    """
    programs = _Programs()
    pool = ThreadPoolExecutor(
        core_count(jobs), initializer=lambda: setattr(_thread, "programs", programs)
    )
    try:
        yield pool
    finally:
        programs.cancel()
        pool.shutdown(cancel_futures=True)


class _Programs:
    """The programs that the threads of one pool are running."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._cancelled = False

    @contextmanager
    def watching(self, process: "subprocess.Popen[bytes]") -> Iterator[None]:
        try:
            self._running.add(process)
            self._stop_if_cancelled()
            yield
        finally:
            self._running.discard(process)
            _signal_group(process, signal.SIGKILL)
        self._stop_if_cancelled()  # or our own kill would be taken for a crash

    def cancel(self) -> None:
        self._cancelled = True
        for process in self._running.copy():
            _signal_group(process, signal.SIGKILL)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise CancelledError


class _ThreadState(threading.local):
    programs = _Programs()


_thread = _ThreadState()


def _signal_group(process: "subprocess.Popen[bytes]", number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
        os.killpg(process.pid, number)


def _decode(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape")
