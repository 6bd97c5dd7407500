"""The compilation to look into: an input, and llc's flags as the user wrote them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from mirtool.diagnostics import MirtoolError
from mirtool.lit import LlcRun, Role, read_flags
from mirtool.llvm import Llc
from mirtool.pipeline import PipelineOptions
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.options import ABORT_MODES
from mirtool.pipeline.plan import LlcStep, plan_steps
from mirtool.pipeline.results import EMISSION
from mirtool.pipeline.source import Input
from mirtool.selection import TargetOptions
from mirtool.syntax import parse

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".m", ".i", ".ii")
_ABORT = "global-isel-abort"


@dataclass(frozen=True)
class Compilation:
    """An input with the steps that llc takes on it."""

    source: Input
    options: PipelineOptions
    steps: tuple[LlcStep, ...]

    @classmethod
    def read(
        cls, data: str | bytes, path: str, words: Sequence[str], llc: Llc, target: TargetOptions
    ) -> Self:
        """`words` are llc's flags. Without any, those of the file's RUN line count."""
        command = LlcRun(flags=read_flags(word for word in words if word != path)[0])
        if Path(path).suffix in _SOURCE_SUFFIXES:
            raise MirtoolError(_how_to_compile(path, words, command, llc))
        options = _options(command, target)
        source = Input.read(_text(data, path, llc), path, options, llc)
        if not command.flag(_ABORT):  # A fallback is a fault unless the user has allowed it.
            allowed = source.run and source.run.flag(_ABORT)
            strict = source.llc.without_flags(_ABORT).with_flags([str(allowed)] if allowed else [])
            source = replace(source, found_llc=strict)
        source.check_names()
        source.check_ir()
        steps = plan_steps(source, options.with_passes_of(source.run), ())
        llc_steps = [step for step in steps if isinstance(step, LlcStep)]
        if llc_steps[-1].name == EMISSION and (filetype := command.flag("filetype")):
            llc_steps[-1] = replace(llc_steps[-1], flags=(*llc_steps[-1].flags, str(filetype)))
        return cls(source, options, tuple(llc_steps))

    @property
    def llc(self) -> Llc:
        return self.source.llc

    @cached_property
    def batch(self) -> Batch:
        return Batch.of(self.source.module, self.source.mir)

    def index_of(self, stage: str) -> int:
        """The index of a pass, or of the last one of `FIRST to LAST`."""
        return [step.name for step in self.steps].index(stage.rpartition(" to ")[2])


def _options(command: LlcRun, target: TargetOptions) -> PipelineOptions:
    if command.flag("passes"):
        raise MirtoolError("triage follows llc's legacy pass manager; give -run-pass, not -passes")
    given = command.target_options
    abort = command.value(_ABORT)
    if abort not in (None, "0", "1", "2"):
        raise MirtoolError(f"-{_ABORT} takes 0, 1 or 2, not '{abort}'")
    others = (each for each in command.flags if each.role in (Role.RESULT, Role.LOADING))
    options = PipelineOptions(
        global_isel_abort=None if abort is None else ABORT_MODES[int(abort)],
        llc_flags=tuple(str(each) for each in others if each.name != _ABORT),
        target=replace(
            target,
            mtriple=given.get("mtriple", target.mtriple),
            march=given.get("march", target.march),
            mcpu=given.get("mcpu", target.mcpu),
            mattr=given.get("mattr", target.mattr),
        ),
    )
    return options.with_passes_of(command)


def _text(data: str | bytes, path: str, llc: Llc) -> str:
    """The input as text. llc turns bitcode into IR by running nothing but its IR verifier."""
    if isinstance(data, str):
        return data
    bitcode = data.decode(errors="surrogateescape")
    result = llc.run(bitcode, "-start-before=verify", "-stop-after=verify", language="ir")
    if not result.ok:
        raise MirtoolError(f"{path}: llc cannot read the bitcode: {result.complaints[0]}")
    return parse(result.output)[0].ir or ""


def _how_to_compile(path: str, words: Sequence[str], command: LlcRun, llc: Llc) -> str:
    ir = str(Path(Path(path).name).with_suffix(".ll"))
    triple = command.value("mtriple")
    clang = [f"clang-{llc.version}", *([f"--target={triple}"] if triple else ())]
    clang += (str(command.flag("O") or "-O2"), "-S", "-emit-llvm", path, "-o", ir)
    again = ["mirtool", "triage", ir, *(("--", "llc", *words) if words else ())]
    return (
        f"{path} is source code, and triage starts from LLVM IR; with your own options, run\n"
        f"  {shlex.join(clang)}\n  {shlex.join(again)}"
    )
