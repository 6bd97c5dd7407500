"""The two built-in interestingness tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.files import write_file
from mirtool.llvm import ComplaintKind, Llc, run_process
from mirtool.llvm.llc import DEFAULT_MEMORY_LIMIT
from mirtool.llvm.process import DEFAULT_TIMEOUT


@dataclass(frozen=True, slots=True)
class ScriptTest:
    """An interestingness script, as for llvm-reduce. It gets a path, and exits with 0 for yes."""

    command: Sequence[str | Path]
    timeout: float = DEFAULT_TIMEOUT
    memory_limit: int = DEFAULT_MEMORY_LIMIT

    def __call__(self, text: str) -> bool:
        with TemporaryDirectory(prefix="mirtool-") as folder:
            path = Path(folder, "candidate.mir")
            write_file(path, text)
            return run_process(
                [*self.command, path], timeout=self.timeout, memory_limit=self.memory_limit
            ).ok


@dataclass(frozen=True, slots=True)
class LlcTest:
    """A candidate is interesting if llc fails on it with this `signature`."""

    llc: Llc
    signature: str

    @classmethod
    def for_failure(cls, llc: Llc, text: str) -> Self:
        """The test for the way in which `llc` fails on `text`."""
        result = llc.run(text)
        if result.ok:
            raise MirtoolError(f"there is no failure to keep: {result.shell_command} succeeds")
        complaint = result.complaints[0]
        if complaint.kind is ComplaintKind.USAGE:
            raise MirtoolError(f"llc refuses its options, whatever the file: {complaint}")
        return cls(llc, complaint.signature)

    def __call__(self, text: str) -> bool:
        return self.llc.run(text).shows(self.signature)
