"""Which passes to run, and how: from the caller, and else from the file's RUN line."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from mirtool.diagnostics import MirtoolError
from mirtool.lit import LlcRun, Role, read_flags
from mirtool.lit.flags import PLACE_FLAGS
from mirtool.llvm import trusted
from mirtool.pipeline.discovery import GLOBAL_ISEL_PASSES, Boundary, Side
from mirtool.selection import TargetOptions

ABORT_MODES: tuple[Literal[0, 1, 2], ...] = (0, 1, 2)
_ABORT = "global-isel-abort"


@dataclass(frozen=True, slots=True, kw_only=True)
class PipelineOptions:
    """Either `passes`, or a stretch of the target's real pipeline; by default all of it."""

    passes: tuple[str, ...] = ()
    start_after: str | None = None
    start_before: str | None = None
    stop_after: str | None = None
    stop_before: str | None = None
    """A pass as llc spells it: `machine-cp`, or `machine-cp,1` for its second instance."""
    functions: tuple[str, ...] = ()
    """The functions to compile; by default all."""
    prove: bool = False
    """Whether to check that each pass kept the meaning. It needs the extra `prove`."""
    global_isel: bool = False
    global_isel_abort: Literal[0, 1, 2] | None = None
    """When GlobalISel gives up on a function, 1 fails it, while 0 and 2 let it fall back.

    By default a test that is run as it stands does what its RUN line does, and all else is 2.
    """
    llc_flags: tuple[str, ...] = ()
    """More flags for every call of llc. Unlike a file's, they may load plugins and write files."""
    target: TargetOptions = field(default_factory=TargetOptions)

    def __post_init__(self) -> None:
        if self.passes and (self.start or self.stop):
            raise MirtoolError("give a list of passes, or places to start and stop, not both")
        if "" in self.passes:
            raise MirtoolError("the list of passes has an empty name in it")
        for flag in read_flags(self.llc_flags)[0]:
            if flag.role in (Role.PASSES, Role.FILES) or flag.name == _ABORT:
                raise MirtoolError(f"{flag} cannot go straight to llc: mirtool sets that itself")

    @property
    def start(self) -> Boundary | None:
        return _boundary("start", self.start_before, self.start_after)

    @property
    def stop(self) -> Boundary | None:
        return _boundary("stop", self.stop_before, self.stop_after)

    @property
    def names_passes(self) -> bool:
        """Whether it asks for less than the whole pipeline."""
        return bool(self.passes or self.start or self.stop)

    def flags(self, run: LlcRun | None) -> tuple[str, ...]:
        """llc's flags apart from the target and the passes: the RUN line's, and these options'.

        Where both have a flag, that of the options wins.
        """
        named = {place.name for place in (self.start, self.stop) if place}
        named |= {"irtranslator"}.intersection(self.passes)
        wanted = self.global_isel or not named.isdisjoint(GLOBAL_ISEL_PASSES)
        is_given = any(flag.name == "global-isel" for flag in read_flags(self.llc_flags)[0])
        ours = ["-global-isel"] if wanted and not is_given else []
        as_written = run and (run.flag(_ABORT) or not (self.names_passes or self.global_isel))
        if self.global_isel_abort is not None or not as_written:
            ours.append(
                f"-{_ABORT}={2 if self.global_isel_abort is None else self.global_isel_abort}"
            )
        ours += trusted(self.llc_flags)
        taken = {flag.name for flag in read_flags(ours)[0]}
        theirs = (flag for flag in (run.flags if run else ()) if flag.role is Role.RESULT)
        return *(str(flag) for flag in theirs if flag.name not in taken), *ours

    def with_passes_of(self, run: LlcRun | None) -> Self:
        """These options with a RUN line's passes, unless they name passes of their own."""
        if run is None or self.names_passes:
            return self
        if run.passes:
            return replace(self, passes=run.passes)
        return replace(
            self,
            start_after=run.value("start-after"),
            start_before=run.value("start-before"),
            stop_after=run.value("stop-after"),
            stop_before=run.value("stop-before"),
        )


def names_passes(run: LlcRun) -> bool:
    """Whether a RUN line asks for less than the whole pipeline."""
    return bool(run.passes) or any(map(run.flag, PLACE_FLAGS))


def _boundary(verb: str, before: str | None, after: str | None) -> Boundary | None:
    if before is not None and after is not None:
        raise MirtoolError(f"{verb} before a pass or after one, not both")
    side: Side = "after" if before is None else "before"
    text = after if before is None else before
    return None if text is None else Boundary.parse(side, text)
