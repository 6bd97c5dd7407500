"""llc as a function from text to text."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from mirtool.llvm.complaints import Complaint, read_complaints
from mirtool.llvm.process import DEFAULT_TIMEOUT, run_process
from mirtool.llvm.tools import resolve_tool, tool_version

Language = Literal["mir", "ir"]


@dataclass(frozen=True, slots=True)
class LlcResult:
    """What one call of llc gave."""

    command: tuple[str, ...]
    """The call, which reads standard input and writes standard output."""
    output: str
    stderr: str
    complaints: tuple[Complaint, ...]
    """Why it failed; empty if it did not."""

    @property
    def ok(self) -> bool:
        """Whether llc succeeded."""
        return not self.complaints

    @property
    def signature(self) -> str | None:
        """The signature of the first complaint."""
        return self.complaints[0].signature if self.complaints else None

    def shows(self, signature: str) -> bool:
        """Whether the fault with that signature is among the complaints."""
        return any(complaint.signature == signature for complaint in self.complaints)

    @property
    def shell_command(self) -> str:
        """The call, quoted for a shell."""
        return shlex.join(self.command)


@dataclass(frozen=True, slots=True)
class Llc:
    """One llc program, with the flags and the time limit of every call. Threads may share it."""

    path: Path
    flags: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT

    @classmethod
    def find(cls, given: str | Path | None = None, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        """The llc that was `given`, or the newest on PATH."""
        return cls(resolve_tool("llc", given), timeout=timeout)

    @property
    def version(self) -> int:
        """Its major version."""
        return tool_version(self.path)

    def with_flags(self, flags: Iterable[str]) -> Self:
        """The same llc, with more flags on every call."""
        return replace(self, flags=(*self.flags, *flags))

    def run(self, text: str, *flags: str, language: Language = "mir") -> LlcResult:
        """Give `text` to llc. A failure is a result, not an exception."""
        words = [*self.flags, *flags]
        # llc refuses call-site tables without this flag, which is no fault of the file.
        if language == "mir" and _has_call_sites(text) and "-emit-call-site-info" not in words:
            words.append("-emit-call-site-info")
        command = [str(self.path), *words, f"-x={language}", "-o", "-"]
        finished = run_process(command, text, timeout=self.timeout)
        return LlcResult(
            finished.command, finished.stdout, finished.stderr, read_complaints(finished)
        )

    def reprint(self, text: str, *flags: str) -> LlcResult:
        """Have llc parse and verify MIR, and print it again."""
        return self.run(text, "-run-pass=none", *flags)


def _has_call_sites(text: str) -> bool:
    return text.count("callSites:") > text.count("callSites:       []")
