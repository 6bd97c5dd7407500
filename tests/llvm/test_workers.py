import os
import signal
import subprocess
import sys
import time
from itertools import count, islice

import psutil
import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.workers import TimeLimitExceeded, WorkerDiedError, parallel_map, time_limit


def test_results_come_in_order_from_other_processes():
    def work(number):
        time.sleep(0.05 * (number == 0))
        return number, os.getpid()

    numbers, pids = zip(*islice(parallel_map(work, count(), 2), 6), strict=True)
    assert numbers == tuple(range(6))
    assert len(set(pids)) == 2 and not any(map(psutil.pid_exists, pids))


def test_an_error_reaches_the_caller():
    def work(name):
        raise MirtoolError(f"{name} is bad")

    with pytest.raises(MirtoolError, match="a is bad"):
        list(parallel_map(work, "ab", 2))


def test_a_dead_worker_costs_one_item_and_leaves_no_program(tmp_path):
    def work(number):
        if number == 1:
            orphan = subprocess.Popen(["sleep", "600"], process_group=0)
            (tmp_path / "pid").write_text(str(orphan.pid))
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    results = list(parallel_map(work, range(4), 2, on_death=lambda _, error: str(error)))
    assert results == [0, "a worker process died of SIGKILL; the system may be out of memory", 2, 3]
    assert ends(int((tmp_path / "pid").read_text()))
    with pytest.raises(WorkerDiedError):
        list(parallel_map(work, range(4), 2))


def ends(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_workers_and_their_programs(number):
    program = """if True:
        import signal, sys
        from mirtool.llvm import run_process
        from mirtool.workers import parallel_map
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        command = ["sh", "-c", "echo $$ $PPID >&2; exec sleep 600"]
        list(parallel_map(lambda _: run_process(command, stderr_file=sys.stdout), range(9), 2))
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        pids = [int(word) for _ in range(2) for word in parent.stdout.readline().split()]
        parent.send_signal(number)
    assert len(pids) == 4 and all(map(ends, pids))


def test_a_time_limit_gets_past_a_handler_of_exceptions():
    with pytest.raises(TimeLimitExceeded), time_limit(0.01):
        while True:
            try:
                time.sleep(1)
            except Exception:
                continue
