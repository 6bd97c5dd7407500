"""Doing Python work on all cores, and ending it on time with no process left behind."""

import os
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NoReturn, TypeVar

from mirtool.diagnostics import MirtoolError

T = TypeVar("T")
R = TypeVar("R")

_GRACE = 1.0
"""Seconds that a worker has to tidy up before it is killed."""
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)
_in_worker = False


class WorkerDiedError(MirtoolError):
    """A worker process ended in the middle of an item, as when the system runs out of memory."""


class TimeLimitExceeded(BaseException):
    """Raised inside a `time_limit` block. Like Ctrl-C, it gets past `except Exception`."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeLimitExceeded` in the block once `seconds` have passed.

    Python can interrupt only its main thread, so the limit holds only there.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> NoReturn:
        raise TimeLimitExceeded

    handler = signal.signal(signal.SIGALRM, expire)
    # The alarm repeats, in case the block swallows the first one.
    outer = signal.setitimer(signal.ITIMER_REAL, seconds, _GRACE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer)
        signal.signal(signal.SIGALRM, handler)


def core_count(jobs: int | None) -> int:
    """How many cores to use: `jobs` or else all, but only one inside a worker."""
    return 1 if _in_worker else jobs or os.cpu_count() or 1


def parallel_map(
    work: Callable[[T], R],
    items: Iterable[T],
    jobs: int | None = None,
    *,
    ordered: bool = True,
    on_death: Callable[[T, WorkerDiedError], R] | None = None,
) -> Generator[R, None, None]:
    """Like `map`, in up to `jobs` processes (default: one for each core).

    The workers are forked, so `work` can be any callable, and what it caches stays with its
    worker. Items and results are pickled. An item is taken only when a worker is free for it.
    If a worker dies, `on_death` gives that item's result; without it, the error is raised.
    When the iterator ends or is closed, the workers end too, and so do their programs.
    """
    jobs = core_count(jobs)
    if jobs < 2 or not hasattr(os, "fork"):
        yield from map(work, items)
        return
    waiting: dict[int, tuple[T, Any]] = {}
    given = 0
    with _pool(work) as pool:
        for index, item, answer in pool.answers(items, jobs):
            waiting[index if ordered else given] = item, answer
            while given in waiting:
                item, (result, error) = waiting.pop(given)
                given += 1
                if isinstance(error, WorkerDiedError) and on_death:
                    result = on_death(item, error)
                elif error:
                    raise error
                yield result


class _Pool(Generic[T]):
    def __init__(self, work: Callable[[T], object], folder: str) -> None:
        self._work = work
        self._folder = folder
        self._pids: dict[Connection, int] = {}

    def answers(self, items: Iterable[T], jobs: int) -> Iterator[tuple[int, T, Any]]:
        """Each item's index, the item, and the pair of its result and its error, as they come."""
        numbered = enumerate(items)
        busy: dict[Any, tuple[int, T]] = {}
        done: list[tuple[int, T, Any]] = []
        while True:
            while len(busy) < jobs and (task := next(numbered, None)):
                pipe = next((each for each in self._pids if each not in busy), None) or self._fork()
                with suppress(OSError):  # A worker that has died shows in its answer.
                    pipe.send(task[1])
                busy[pipe] = task
            yield from done
            if not busy:
                return
            done = [(*busy.pop(ready), self._receive(ready)) for ready in wait(list(busy))]

    def _receive(self, pipe: Any) -> Any:
        try:
            return pipe.recv()
        except (EOFError, OSError):
            status = _bury(self._pids.pop(pipe))
            pipe.close()
        how = f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"
        hint = "; the system may be out of memory" if status == -signal.SIGKILL else ""
        return None, WorkerDiedError(f"a worker process {how}{hint}")

    def _fork(self) -> Connection:
        ours, theirs = Pipe()
        # An interrupt must not reach the child while it is still in its parent's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
        try:
            if (pid := os.fork()) == 0:
                for pipe in (ours, *self._pids):
                    pipe.close()
                self._serve(theirs)
            self._pids[ours] = pid
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        return ours

    def _serve(self, pipe: Connection) -> NoReturn:
        """Be a worker. It leads a session, by which the programs that it starts can be found."""
        global _in_worker
        try:
            _in_worker, tempfile.tempdir = True, self._folder
            os.setsid()
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _INTERRUPTS)
            while True:
                item = pipe.recv()
                try:
                    pipe.send((self._work(item), None))
                except Exception as error:
                    error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                    pipe.send((None, error))
        finally:
            os._exit(0)

    def stop(self) -> None:
        for pid in self._pids.values():
            os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        for pipe, pid in self._pids.items():
            with pipe, suppress(EOFError, OSError):
                while pipe.poll(max(deadline - time.monotonic(), 0)):
                    pipe.recv_bytes()
            _bury(pid)


@contextmanager
def _pool(work: Callable[[T], object]) -> Iterator[_Pool[T]]:
    """A pool whose workers keep their temporary files in one folder, which ends with it."""
    with tempfile.TemporaryDirectory(prefix="mirtool-", ignore_cleanup_errors=True) as folder:
        pool = _Pool(work, folder)
        try:
            yield pool
        finally:
            pool.stop()


def _bury(pid: int) -> int:
    """Kill a worker and the programs that it has left running, and give its exit status."""
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status:
        import psutil

        for other in psutil.pids():
            with suppress(OSError):
                if os.getsid(other) == pid:
                    os.kill(other, signal.SIGKILL)
    return status
