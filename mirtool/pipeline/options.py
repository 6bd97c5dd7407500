"""Which passes to run, and how: from the caller, and else from the file's RUN lines."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from mirtool.diagnostics import MirtoolError
from mirtool.lit.run_lines import Command, first_llc_command, run_lines
from mirtool.llvm import trusted
from mirtool.pipeline.discovery import GLOBAL_ISEL_PASSES, Boundary, Side
from mirtool.selection import TargetOptions

_PLACES = ("start-after", "start-before", "stop-after", "stop-before")
_OUR_FLAGS = (*_PLACES, "run-pass", "passes", "o", "x", "filetype", "global-isel-abort")
# Only these are taken from a RUN line, where another option might load or write a file.
_INHERITED_OPTIONS = ("code-model", "float-abi", "frame-pointer", "relocation-model", "target-abi")
_INHERITED_SWITCHES = ("O0", "O1", "O2", "O3", "O=0", "O=1", "O=2", "O=3", "fast-isel")


@dataclass(frozen=True, slots=True, kw_only=True)
class PipelineOptions:
    """Either `passes`, or a stretch of the target's real pipeline; by default all of it."""

    passes: tuple[str, ...] = ()
    start_after: str | None = None
    start_before: str | None = None
    stop_after: str | None = None
    stop_before: str | None = None
    """A pass as llc spells it: `machine-cp`, or `machine-cp,1` for its second instance."""
    global_isel: bool = False
    global_isel_abort: Literal[0, 1, 2] = 2
    """When GlobalISel gives up on a function: 1 fails it, while 0 and 2 let it fall back."""
    llc_flags: tuple[str, ...] = ()
    """More flags for every call of llc."""
    target: TargetOptions = field(default_factory=TargetOptions)

    def __post_init__(self) -> None:
        if self.passes and (self.start or self.stop):
            raise MirtoolError("give a list of passes, or places to start and stop, not both")
        if "" in self.passes:
            raise MirtoolError("the list of passes has an empty name in it")
        for flag in self.llc_flags:
            if flag.startswith("-") and flag.lstrip("-").partition("=")[0] in _OUR_FLAGS:
                raise MirtoolError(f"{flag} cannot go straight to llc: mirtool sets that itself")

    @property
    def start(self) -> Boundary | None:
        return _boundary("start", self.start_before, self.start_after)

    @property
    def stop(self) -> Boundary | None:
        return _boundary("stop", self.stop_before, self.stop_after)

    @property
    def flags(self) -> tuple[str, ...]:
        """All that llc is told, but for the target and the passes."""
        named = {place.name for place in (self.start, self.stop) if place}
        global_isel = self.global_isel or not named.isdisjoint(GLOBAL_ISEL_PASSES)
        switch = ["-global-isel"] if global_isel else []
        return *switch, f"-global-isel-abort={self.global_isel_abort}", *trusted(self.llc_flags)

    def with_flags_of(self, text: str) -> Self:
        """With those flags of the first llc RUN line that shape the pipeline."""
        command = first_llc_command(text)
        if command is None:
            return self
        words = [word.lstrip("-") for word in command.arguments if word.startswith("-")]
        flags = [f"-{word}" for word in words if word in _INHERITED_SWITCHES]
        flags += (
            f"-{name}={command.value(name)}" for name in _INHERITED_OPTIONS if command.has(name)
        )
        asked = not {"global-isel", "global-isel=1", "global-isel=true"}.isdisjoint(words)
        return replace(
            self, global_isel=self.global_isel or asked, llc_flags=(*flags, *self.llc_flags)
        )

    def with_passes_of(self, text: str) -> Self:
        """If no pass is named yet, with those of the first llc RUN line that names any."""
        if self.passes or self.start or self.stop:
            return self
        for command in _llc_commands(text):
            listed = ",".join(command.values("run-pass")).split(",")
            if passes := tuple(name for name in listed if name not in ("", "none")):
                return replace(self, passes=passes)
            if any(map(command.has, _PLACES)):
                return replace(
                    self,
                    start_after=command.value("start-after"),
                    start_before=command.value("start-before"),
                    stop_after=command.value("stop-after"),
                    stop_before=command.value("stop-before"),
                )
        return self


def _llc_commands(text: str) -> list[Command]:
    """The calls of llc that read the file itself, and not a pipe."""
    heads = (pipeline[0] for line in run_lines(text) for pipeline in line.pipelines)
    return [command for command in heads if command.tool == "llc"]


def _boundary(verb: str, before: str | None, after: str | None) -> Boundary | None:
    if before is not None and after is not None:
        raise MirtoolError(f"{verb} before a pass or after one, not both")
    side: Side = "after" if before is None else "before"
    text = after if before is None else before
    return None if text is None else Boundary.parse(side, text)
