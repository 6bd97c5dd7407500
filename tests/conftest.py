"""Fixtures that all tests share. A missing tool skips a test, except in CI, where it fails."""

import fcntl
import io
import os
import pickle
import signal
import sys
from pathlib import Path
from shutil import which
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from mirtool.llvm import Llc, ToolNotFoundError, find_tool

ROOT = Path(__file__).parent.parent
LLVM_VERSIONS = (19, 21, 22, 23)
CORPUS_VERSION = 22

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False
)
settings.load_profile("quick")  # pytest --hypothesis-profile=thorough overrides this

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that we interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must run every test, but {reason}", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def llvm_tool():
    """`llvm_tool("FileCheck")` or `llvm_tool("clang", 22)`: the path of a program on PATH."""

    def find(name, version=None):
        try:
            return find_tool(name, version)
        except ToolNotFoundError as error:
            absent(str(error))

    return find


@pytest.fixture(scope="session")
def program():
    """`program("dot")`: the path of a program that is not LLVM's."""
    return lambda name: Path(which(name) or absent(f"{name} is not on PATH"))


@pytest.fixture(scope="session")
def llc_of(llvm_tool):
    """`llc_of(21)`: the `Llc` of that version."""
    return lambda version: Llc(llvm_tool("llc", version))


@pytest.fixture(scope="session")
def llc(llvm_tool):
    """The newest `Llc`, which must be able to read the corpus."""
    newest = Llc(llvm_tool("llc"))
    if newest.version < CORPUS_VERSION:
        absent(f"the newest llc on PATH is {newest.version}, older than {CORPUS_VERSION}")
    return newest


@pytest.fixture(scope="session", params=LLVM_VERSIONS, ids="llc-{}".format)
def each_llc(request, llc_of):
    """Runs the test once with each supported `Llc`."""
    return llc_of(request.param)


@pytest.fixture(scope="session")
def corpus():
    """The path of corpus/."""
    folder = ROOT / "corpus"
    return folder if folder.is_dir() else absent("corpus/ is not in this checkout")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, make)`: what `make(folder)` gives, made once for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def get(name, make):
        (folder := shared / f"once-{name}").mkdir(exist_ok=True)
        with (folder / "result").open("a+b") as result:
            fcntl.flock(result, fcntl.LOCK_EX)
            result.seek(0)
            if not (stored := result.read()):
                result.write(stored := pickle.dumps(make(folder)))
            return pickle.loads(stored)

    return get


class CliResult(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("check", path, stdin="...")` runs mirtool in this process, and gives a `CliResult`."""
    from mirtool.cli import main

    def call(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return CliResult(status, *capsys.readouterr())

    return call
