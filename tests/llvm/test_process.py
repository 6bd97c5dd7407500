import os
import select
import signal
import sys
import threading

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.llvm import run_process, thread_pool


class Witness:
    """A program whose child holds a named pipe open for as long as it lives."""

    def __init__(self, folder):
        pipe = folder / "pipe"
        os.mkfifo(pipe)
        self.reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        self.command = ["sh", "-c", 'exec 3>"$0"; sleep 600 & echo up >&3; wait', pipe]

    def next_read(self):
        assert select.select([self.reader], [], [], 60)[0], "the child is still alive"
        return os.read(self.reader, 100)


@pytest.fixture
def witness(tmp_path):
    witness = Witness(tmp_path)
    yield witness
    os.close(witness.reader)


def test_text_passes_unchanged():
    text = "caf\N{LATIN SMALL LETTER E WITH ACUTE}\r\n\udcff"
    assert run_process(["cat"], text).stdout == text


def test_status_and_environment():
    script = "import os, sys; sys.exit(os.environ['WORD'])"
    finished = run_process([sys.executable, "-c", script], env={"WORD": "$no; shell"})
    assert (finished.ok, finished.status, finished.stderr) == (False, 1, "$no; shell\n")


def test_a_missing_program_is_named():
    with pytest.raises(MirtoolError, match="cannot run no-such-program: No such file"):
        run_process(["no-such-program"])


def test_the_time_limit_ends_children_too(witness):
    assert run_process(witness.command, timeout=1.5).timed_out
    assert (witness.next_read(), witness.next_read()) == (b"up\n", b"")


def test_ctrl_c_ends_children_too(witness):
    def interrupt():
        witness.next_read()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run_process(witness.command)
    signal.signal(signal.SIGINT, previous)
    assert witness.next_read() == b""


def test_leaving_a_pool_ends_its_programs_and_drops_its_queue(witness, tmp_path):
    with thread_pool(1) as pool:
        pool.submit(run_process, witness.command, timeout=600)
        pool.submit(run_process, ["touch", tmp_path / "ran"])
        assert witness.next_read() == b"up\n"
    assert witness.next_read() == b""
    assert not (tmp_path / "ran").exists()


def test_standard_error_can_go_to_a_file(tmp_path):
    with (tmp_path / "log").open("wb") as log:
        finished = run_process(["sh", "-c", "echo out; echo err >&2"], stderr_file=log)
    assert (finished.stdout, finished.stderr) == ("out\n", "")
    assert (tmp_path / "log").read_text() == "err\n"
