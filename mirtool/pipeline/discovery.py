"""Finding out from llc which machine passes it runs, and where it can stop and start.

llc lists its passes on request, but analyses too, and told to stop at a place that does not
exist it silently runs everything. So each place is tried on an empty module: it is real only if
stopping there makes the list shorter.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import Literal, Self

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.llvm import Llc, thread_pool

RESET = "reset-machine-function"
"""The pass that empties a function with `failedISel`. llc runs it, but has no name for it."""

GLOBAL_ISEL_PASSES = ("irtranslator", "legalizer", "regbankselect", "instruction-select", RESET)

Side = Literal["before", "after"]

_VERIFIER = "machineverifier"
_LAST_IR_PASS = "stack-protector"
_END_OF_SELECTION = "finalize-isel"
_ADDED_ANALYSIS = "machine-loops"  # llc adds it like a pass, so that it looks like one


@dataclass(frozen=True, slots=True)
class Boundary:
    """A place in llc's pipeline: before or after one instance of a pass, counted from 0."""

    side: Side
    name: str
    instance: int = 0

    @classmethod
    def parse(cls, side: Side, text: str) -> Self:
        """From llc's spelling: `machine-cp` or `machine-cp,1`."""
        match = re.fullmatch(r"([^,\s]+)(?:,(\d{1,6}))?", text)
        if match is None:
            raise MirtoolError(f"'{text}' is not a pass: write NAME or NAME,INSTANCE")
        return cls(side, match[1], int(match[2] or 0))

    @property
    def label(self) -> str:
        """The pass in llc's spelling."""
        return f"{self.name},{self.instance}" if self.instance else self.name

    @property
    def start_flag(self) -> str:
        """The flag that makes llc start here."""
        return f"-start-{self.side}={self.label}"

    @property
    def stop_flag(self) -> str:
        """The flag that makes llc stop here."""
        return f"-stop-{self.side}={self.label}"


@dataclass(frozen=True, slots=True)
class MachinePass:
    """One instance of a pass in llc's pipeline."""

    name: str
    label: str
    end: Boundary
    """Where llc must stop for this to be the last pass that it ran."""
    verified: bool = True
    """Whether LLVM promises valid code after it. It does not in mid-selection."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """The machine passes between two places."""

    passes: tuple[MachinePass, ...]
    start: Boundary | None
    """Where llc must start; None for its very beginning."""
    makes_machine_code: bool
    """Whether it starts from LLVM IR, and not from machine code."""


def find_stretch(llc: Llc, start: Boundary | None = None, stop: Boundary | None = None) -> Stretch:
    """The passes that `llc`, with its flags, runs from `start` to `stop`."""
    passes = _passes_named(llc, _worth_trying(llc, start, stop))
    first = _position(llc, passes, start) if start else 0
    last = _position(llc, passes, stop) if stop else len(passes)
    if stop and last <= first:
        since = f"{start.side} {start.label}" if start else "the beginning"
        raise MirtoolError(f"no machine pass runs from {since} to {stop.side} {stop.label}")
    if start and start.name == RESET:
        start = passes[first - 1].end
    chosen = list(passes[first:last])
    if stop and stop.name != RESET:  # passes without a name may stand before it
        chosen[-1] = replace(chosen[-1], end=stop)
    return Stretch(tuple(chosen), start, makes_machine_code=first == 0)


def machine_passes(llc: Llc) -> tuple[MachinePass, ...]:
    """Every machine pass that `llc`, with its flags, can stop after, in order."""
    return _passes_named(llc, _candidates(llc))


def require_machine_pass(llc: Llc, boundary: Boundary) -> None:
    """Raise `MirtoolError` unless the pipeline has that instance of that machine pass."""
    if all(each.label != boundary.label for each in machine_passes(llc)):
        raise MirtoolError(_why_not_a_boundary(llc, boundary))


def uses_register_banks(llc: Llc) -> bool:
    """Whether its GlobalISel does. That of SPIR-V does not."""
    return any("regbank" in name for name in _listed(llc))


def stops_at(llc: Llc, boundary: Boundary) -> bool:
    """Whether `llc` can stop at the pass. It is far quicker than `find_stretch`."""
    return _passes_before(llc, replace(boundary, side="before")) is not None


def suggest_pass(llc: Llc, name: str, others: Iterable[str] = ()) -> str:
    """The end of a message about an unknown pass: a suggestion, or nothing."""
    return did_you_mean(name, {*_listed(llc), *GLOBAL_ISEL_PASSES, *others} - {name})


@cache
def _candidates(llc: Llc) -> frozenset[str]:
    """The names that may be machine passes: llc verifies after them, or they are in selection."""
    listed = _listed(llc, "-verify-machineinstrs")
    if _END_OF_SELECTION not in listed:
        raise MirtoolError(f"{llc.path} lists no machine passes for {' '.join(llc.flags)}")
    verified = {name for name, following in pairwise(listed) if following == _VERIFIER}
    ir_end = listed.index(_LAST_IR_PASS) + 1
    selection = listed[ir_end : listed.index(_END_OF_SELECTION)]
    return frozenset(verified.union(selection) - {_VERIFIER, _ADDED_ANALYSIS, *listed[:ir_end]})


def _worth_trying(llc: Llc, start: Boundary | None, stop: Boundary | None) -> frozenset[str]:
    """The candidates that run between two places, and the landmarks of selection."""
    flags = [*([start.start_flag] if start else ()), *([stop.stop_flag] if stop else ())]
    between = llc.run("", "-debug-pass=Arguments", *flags, language="ir")
    wanted = {*_names(between.stderr), *GLOBAL_ISEL_PASSES, *(e.name for e in (start, stop) if e)}
    return frozenset(
        name
        for name in _candidates(llc)
        if name in wanted or name.endswith("-isel") or not between.ok
    )


def _passes_named(llc: Llc, names: frozenset[str]) -> tuple[MachinePass, ...]:
    """All real instances of those candidates, in order."""
    with thread_pool() as pool:
        found = pool.map(partial(_instances, llc), sorted(names))
        placed = sorted(chain.from_iterable(found), key=itemgetter(0))
    return _with_selection_marked([end for _, end in placed])


@cache
def _instances(llc: Llc, name: str) -> list[tuple[int, Boundary]]:
    """Each real instance of a pass, after the number of candidates that llc lists before it."""
    found = []
    for instance in range(_listed(llc).count(name)):
        earlier = _passes_before(llc, Boundary("before", name, instance))
        if earlier is None:
            break
        rank = sum(map(_candidates(llc).__contains__, earlier))
        found.append((rank, Boundary("after", name, instance)))
    return found


def _with_selection_marked(ends: list[Boundary]) -> tuple[MachinePass, ...]:
    """The passes that end at `ends`, and the reset pass, which ends where SelectionDAG begins."""
    names = [end.name for end in ends]
    passes = [MachinePass(end.name, end.label, end) for end in ends]
    dag = 0
    if "instruction-select" in names:
        dag = next(index for index, name in enumerate(names) if name.endswith("-isel"))
        if RESET not in names:
            passes.insert(dag, MachinePass(RESET, RESET, replace(ends[dag], side="before")))
    final = [machine_pass.name for machine_pass in passes].index(_END_OF_SELECTION)
    passes[dag:final] = [replace(each, verified=False) for each in passes[dag:final]]
    return tuple(passes)


def _position(llc: Llc, passes: Sequence[MachinePass], boundary: Boundary) -> int:
    """How many of `passes` come before `boundary`."""
    for index, machine_pass in enumerate(passes):
        if machine_pass.label == boundary.label:
            return index + (boundary.side == "after")

    earlier = _passes_before(llc, replace(boundary, side="before"))
    if earlier is not None and passes[0].name not in earlier:
        return 0  # a pass on LLVM IR
    raise MirtoolError(_why_not_a_boundary(llc, boundary))


def _why_not_a_boundary(llc: Llc, boundary: Boundary) -> str:
    name, pipeline = boundary.name, f"this pipeline of llc {llc.version}"
    runs = Counter(machine_pass.name for machine_pass in machine_passes(llc))
    if runs[name]:
        times = "once" if runs[name] == 1 else f"{runs[name]} times"
        return (
            f"there is no '{boundary.label}': {name} runs {times} in {pipeline}, "
            "and instances count from 0"
        )
    if name in _listed(llc):
        return (
            f"'{boundary.label}' is no machine pass that llc can stop at: it is an analysis, "
            "a pass on IR, or an instance that llc does not have or cannot name"
        )
    hint = "; it needs --global-isel" if name in GLOBAL_ISEL_PASSES else suggest_pass(llc, name)
    return f"'{name}' is not in {pipeline}{hint}"


def _passes_before(llc: Llc, boundary: Boundary) -> list[str] | None:
    """What llc runs if it stops at `boundary`; None if it does not stop there."""
    result = llc.run("", "-debug-pass=Arguments", boundary.stop_flag, language="ir")
    earlier = _names(result.stderr)
    everything = _listed(llc, f"-stop-before={_END_OF_SELECTION},999")  # no such instance
    return earlier if result.ok and earlier != everything else None


@cache
def _listed(llc: Llc, *flags: str) -> list[str]:
    result = llc.run("", "-debug-pass=Arguments", *flags, language="ir")
    if not result.ok:
        raise MirtoolError(f"llc {' '.join(llc.flags)} fails: {result.complaints[0]}")
    return _names(result.stderr)


def _names(stderr: str) -> list[str]:
    line = re.search(r"^Pass Arguments: (.*)", stderr, re.MULTILINE)
    return [word.removeprefix("-") for word in line[1].split()] if line else []
