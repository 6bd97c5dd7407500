"""llc as a function from text to text."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from mirtool.llvm.complaints import Complaint, ComplaintKind, read_complaints
from mirtool.llvm.confinement import confined
from mirtool.llvm.process import DEFAULT_TIMEOUT, run_process
from mirtool.llvm.tools import resolve_tool, tool_version

Language = Literal["mir", "ir"]

DEFAULT_MEMORY_LIMIT = 4096
"""MB of memory that llc may use unless the caller says otherwise."""


@dataclass(frozen=True, slots=True)
class LlcResult:
    """What one call of llc gave."""

    command: tuple[str, ...]
    """The call, which reads standard input."""
    output: str
    """What llc made. The bytes of an object file that are not UTF-8 are surrogate escapes."""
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
    """One llc program, with the flags and the limits of every call. Threads may share it.

    Each call runs in a scratch folder. Only flags that `trusted` has marked can load code or name
    a file outside it, so the flags of a RUN line are safe to pass.
    """

    path: Path
    flags: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    """In seconds."""
    memory_limit: int = DEFAULT_MEMORY_LIMIT
    """In MB."""

    @classmethod
    def find(
        cls,
        given: str | Path | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> Self:
        """The llc that was `given`, or the newest on PATH."""
        return cls(resolve_tool("llc", given), timeout=timeout, memory_limit=memory_limit)

    @property
    def version(self) -> int:
        """Its major version."""
        return tool_version(self.path)

    def with_flags(self, flags: Iterable[str]) -> Self:
        """The same llc, with more flags on every call."""
        return replace(self, flags=(*self.flags, *flags))

    def without_flags(self, prefix: str) -> Self:
        """The same llc, without the flags whose names start with `prefix`."""
        kept = (flag for flag in self.flags if not flag.lstrip("-").startswith(prefix))
        return replace(self, flags=tuple(kept))

    def run(self, text: str, *flags: str, language: Language = "mir") -> LlcResult:
        """Give `text` to llc. A failure is a result, not an exception."""
        if language == "mir":
            flags += call_site_flags(text, (*self.flags, *flags))
        result = self._call(text, flags, language)
        if not result.ok and _is_usage_error(self, flags, language, result.complaints[0]):
            usage = replace(result.complaints[0], kind=ComplaintKind.USAGE)
            return replace(result, complaints=(usage,))
        return result

    def reprint(self, text: str, *flags: str) -> LlcResult:
        """Have llc parse and verify MIR, and print it again."""
        return self.run(text, "-run-pass=none", *flags)

    def _call(self, text: str, flags: tuple[str, ...], language: Language) -> LlcResult:
        program = self.path.absolute() if self.path.is_file() else self.path
        words = list(confined(program, (*self.flags, *flags)))
        # An object writer goes back to patch its output, which a pipe does not allow.
        destination = "output.o" if "-filetype=obj" in words else "-"
        with TemporaryDirectory(prefix="mirtool-llc-", ignore_cleanup_errors=True) as scratch:
            finished = run_process(
                [program, *words, f"-x={language}", "-o", destination],
                text,
                timeout=self.timeout,
                memory_limit=self.memory_limit,
                abort_at_limit=True,
                cwd=scratch,
                env={"TMPDIR": scratch},
            )
            output = finished.stdout
            if destination != "-" and (file := Path(scratch, destination)).exists():
                output = file.read_bytes().decode(errors="surrogateescape")
        return LlcResult(finished.command, output, finished.stderr, read_complaints(finished))


def call_site_flags(text: str, given: Iterable[str]) -> tuple[str, ...]:
    """The flag without which llc refuses call-site tables, if `text` needs it added.

    It is never added for a test, which must give it on its own RUN line.
    """
    flag = "-emit-call-site-info"
    has_tables = text.count("callSites:") > text.count("callSites:       []")
    is_needed = has_tables and "RUN:" not in text and not any(flag in each for each in given)
    return (flag,) if is_needed else ()


@lru_cache(maxsize=256)
def _is_usage_error(
    llc: Llc, flags: tuple[str, ...], language: Language, complaint: Complaint
) -> bool:
    """llc reports some wrong options as fatal errors. Those show on an empty input too."""
    if complaint.kind is not ComplaintKind.FATAL or complaint.function:
        return False
    return llc._call("", flags, language).shows(complaint.signature)
