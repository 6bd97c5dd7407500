"""The pytest plugin: `.mir` files as tests, and fixtures for running llc and comparing MIR.

pytest loads this module in every run wherever mirtool is installed. So it imports the rest of
mirtool only inside the functions that need it, and collects nothing until it is asked to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from mirtool.diagnostics import Diagnostic
    from mirtool.llvm import Llc
    from mirtool.model import Function, Module
    from mirtool.selection import TargetOptions

    Mir = str | Path | Module
    """What the fixtures take: text, a file, or a module."""

__all__ = ["assert_same_mir", "mir_llc", "mir_run_pass"]


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("mirtool", "LLVM Machine IR").addoption
    add("--mir", action="store_true", help="collect .mir files: one test for each function")
    add("--mir-lit", action="store_true", help="take them as lit tests, as check --lit does")
    add("--mir-strict", action="store_true", help="let a warning fail a function too")
    add("--mir-llc", metavar="PATH", help="the llc of the fixtures; it also judges each function")
    add("--mir-llvm", type=int, metavar="N", help="LLVM's major version (default: that of llc)")
    add("--mir-mtriple", metavar="TRIPLE", help="the target, in place of each file's own")
    parser.addini("mir_paths", "folders whose .mir files are always collected", type="paths")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> MirFile | None:
    if file_path.suffix != ".mir":
        return None
    config = parent.config
    folders = (folder.resolve() for folder in config.getini("mir_paths"))
    if config.getoption("mir") or any(map(file_path.resolve().is_relative_to, folders)):
        return MirFile.from_parent(parent, path=file_path)
    return None


class MirFile(pytest.File):
    """A `.mir` file. It is verified once, when the first of its functions runs."""

    def collect(self) -> Iterator[MirFunction]:
        from mirtool.diagnostics import MirtoolError
        from mirtool.files import read_text
        from mirtool.syntax import parse

        try:
            self.text = read_text(self.path)
        except MirtoolError as error:
            raise self.CollectError(str(error)) from None
        module, mistakes = parse(self.text)
        if mistakes and not module.functions:
            raise self.CollectError("\n".join(f"{self.path}:{found}" for found in mistakes))
        self.names = {function.name for function in module.functions}
        for function in module.functions:
            yield MirFunction.from_parent(self, name=function.name, file=self, function=function)

    @cached_property
    def faults(self) -> dict[str | None, list[Diagnostic]]:
        """The diagnostics that fail a test, by function. Those under None fail every function."""
        from mirtool.checking import Checker

        config = self.config
        llc = _find_llc(config) if config.getoption("mir_llc") else None
        checker = Checker(options=_target_options(config), llc=llc, lit=config.getoption("mir_lit"))
        failing = ("error", "warning") if config.getoption("mir_strict") else ("error",)
        faults: dict[str | None, list[Diagnostic]] = {}
        for found in checker.check_text(self.text, str(self.path))[1]:
            if found.severity in failing:
                owner = found.function if found.function in self.names else None
                faults.setdefault(owner, []).append(found)
        return faults


class MirFunction(pytest.Item):
    """A machine function, which passes if it is valid."""

    def __init__(self, *, file: MirFile, function: Function, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.file = file
        self.machine_function = function

    def runtest(self) -> None:
        from mirtool.diagnostics import MirtoolError

        try:
            faults = [*self.file.faults.get(None, ()), *self.file.faults.get(self.name, ())]
            problems = [f"{self.path}:{fault}" for fault in faults]
        except MirtoolError as error:
            problems = [str(error)]
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.machine_function.line_of("name") - 1, self.name


@pytest.fixture(scope="session")
def mir_llc(pytestconfig: pytest.Config) -> Llc:
    """The `Llc` that --mir-llc names, else the newest on PATH. With none, the test is skipped."""
    from mirtool.llvm import ToolNotFoundError

    try:
        return _find_llc(pytestconfig)
    except ToolNotFoundError as error:
        if not pytestconfig.getoption("mir_llc"):
            pytest.skip(str(error))
        reason = str(error)
    pytest.fail(reason, pytrace=False)


@pytest.fixture(scope="session")
def mir_run_pass(mir_llc: Llc, pytestconfig: pytest.Config) -> Callable[..., Module]:
    """`mir_run_pass(mir, "machine-cse", *llc_flags)`: the verified module that the pass makes."""
    from mirtool.llvm import trusted
    from mirtool.selection import select_target
    from mirtool.syntax import dumps, loads

    def run_pass(mir: Mir, name: str, *flags: str) -> Module:
        module = _read(mir)
        selection = select_target(module, _target_options(pytestconfig))
        llc = mir_llc.with_flags(selection.llc_flags).with_flags(trusted(flags))
        result = llc.run(dumps(module), f"-run-pass={name}", "-verify-machineinstrs")
        if not result.ok:
            lines = [f"{result.shell_command} fails:", *map(str, result.complaints)]
            pytest.fail("\n".join(lines), pytrace=False)
        return loads(result.output)

    return run_pass


@pytest.fixture(scope="session")
def assert_same_mir(pytestconfig: pytest.Config) -> Callable[[Mir, Mir], None]:
    """`assert_same_mir(actual, expected)`: fails, showing why, unless they mean the same."""
    from mirtool.diff import compare

    def assert_same(actual: Mir, expected: Mir) -> None:
        __tracebackhide__ = True
        if differences := compare(_read(expected), _read(actual), _target_options(pytestconfig)):
            shown = "\n".join(map(str, differences))
            raise AssertionError(f"the MIR differs in meaning (- expected, + actual):\n{shown}")

    return assert_same


def _read(mir: Mir) -> Module:
    from mirtool.syntax import load, loads

    if isinstance(mir, Path):
        return load(mir)
    return loads(mir) if isinstance(mir, str) else mir


def _find_llc(config: pytest.Config) -> Llc:
    from mirtool.llvm import Llc

    return Llc.find(config.getoption("mir_llc"))


def _target_options(config: pytest.Config) -> TargetOptions:
    from mirtool.selection import TargetOptions

    version = config.getoption("mir_llvm")
    if version is None and config.getoption("mir_llc"):
        version = _find_llc(config).version
    return TargetOptions(mtriple=config.getoption("mir_mtriple"), llvm=version)
