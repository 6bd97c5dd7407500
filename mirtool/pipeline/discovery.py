"""Finding out from llc which machine passes it runs, and where it can stop and start.

llc lists its passes on request, but analyses too, and told to stop at a place that does not exist
it silently runs everything. A pass that llc verifies after is a real place. Any other is tried on
an empty module: it is real only if stopping there makes the list shorter.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Literal, Self

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.llvm import Llc

RESET = "reset-machine-function"
"""The pass that empties a function with `failedISel`. llc runs it, but has no name for it."""

GLOBAL_ISEL_PASSES = ("irtranslator", "legalizer", "regbankselect", "instruction-select", RESET)

Side = Literal["before", "after"]

_VERIFIER = "machineverifier"
_LAST_IR_PASS = "stack-protector"
_END_OF_SELECTION = "finalize-isel"
_COMMON_ANALYSES = frozenset(
    (
        *("machinedomtree", "machinepostdomtree", "machine-loops", "slotindexes", "edge-bundles"),
        *("machine-block-freq", "lazy-machine-block-freq", "machine-opt-remark-emitter"),
    )
)
"""llc runs these over and over, and they change no code. It adds `machine-loops` like a pass."""
_NO_PASS = "no-such-pass"
_VERIFY = "-verify-machineinstrs"
_EMPTY_FUNCTION = "define void @f() {\n  ret void\n}\n"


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
    is_generic: bool = False
    """Whether it is one of GlobalISel's passes before instruction selection."""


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
    passes = machine_passes(llc)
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


@cache
def machine_passes(llc: Llc) -> tuple[MachinePass, ...]:
    """Every machine pass that `llc`, with its flags, can stop after, in order."""
    ends = list(_real_places(llc))
    names = [end.name for end in ends]
    if "instruction-select" in names and _global_isel_is_dormant(llc):
        del ends[names.index("irtranslator") : _selection_dag_index(names)]
    return _with_selection_marked(ends)


def listed_machine_passes(llc: Llc, *flags: str) -> list[str]:
    """The names of all that llc runs with `flags` and that may change machine code."""
    listed = _listed(llc, *flags)
    idle = {_VERIFIER, *_COMMON_ANALYSES}
    return [name for name in listed[_first_after_ir(listed) :] if name not in idle]


def require_machine_pass(llc: Llc, boundary: Boundary) -> None:
    """Raise `MirtoolError` unless the pipeline has that instance of that machine pass."""
    if all(each.label != boundary.label for each in machine_passes(llc)):
        raise MirtoolError(_why_not_a_boundary(llc, boundary))


def uses_register_banks(llc: Llc) -> bool:
    """Whether the target's GlobalISel selects register banks, which that of SPIR-V does not."""
    return any("regbank" in name for name in _listed(llc))


def stops_at(llc: Llc, boundary: Boundary) -> bool:
    """Whether `llc` runs the pass, and can stop at it. It is quicker than `find_stretch`."""
    if "irtranslator" in _listed(llc) and _global_isel_is_dormant(llc):
        return any(each.label == boundary.label for each in machine_passes(llc))
    return _passes_before(llc, replace(boundary, side="before")) is not None


def suggest_pass(llc: Llc, name: str, others: Iterable[str] = ()) -> str:
    """The end of a message about an unknown pass: a suggestion, or nothing."""
    return did_you_mean(name, {*_listed(llc), *GLOBAL_ISEL_PASSES, *others} - {name})


def _real_places(llc: Llc) -> Iterator[Boundary]:
    listed, titles = _structure(llc)
    if _END_OF_SELECTION not in listed:
        raise MirtoolError(f"{llc.path} lists no machine passes for {' '.join(llc.flags)}")
    instances: Counter[str] = Counter()
    # A group is what runs between two verifications. A pass without a name has only a title.
    sizes = iter(titles)
    unknown = _unknown_names(llc, [name for name, after in pairwise(listed) if after == _VERIFIER])
    idle = _COMMON_ANALYSES.union(listed[: _first_after_ir(listed)])
    start, selected = 0, listed.index(_END_OF_SELECTION)
    for end in (index for index, name in enumerate(listed) if name == _VERIFIER):
        all_named = next(sizes, None) == end - start
        is_selection = start <= selected < end
        first = max(start if is_selection else end - 1, start, _first_after_ir(listed))
        for index in range(first, end):
            name = listed[index]
            place = Boundary("before", name, instances[name])
            is_sure = index == end - 1 and all_named and name not in unknown
            if name not in idle and (is_sure or _is_at(llc, place, listed[:index])):
                instances[name] += 1
                yield replace(place, side="after")
        start = end + 1


def _unknown_names(llc: Llc, names: list[str]) -> set[str]:
    """The names that llc's options may refuse. Some passes register only when they are made."""
    waiting = [name for name in dict.fromkeys(names) if name != _VERIFIER]
    unknown: set[str] = set()
    while waiting:
        # llc refuses the first name that it lacks, before it runs any pass.
        refusal = llc.run("", f"-run-pass={','.join(waiting)},{_NO_PASS}").stderr
        named = re.search(r"run-pass (\S+) is not registered", refusal)
        if named is None or named[1] not in waiting:
            return unknown if named else unknown.union(waiting)
        unknown.add(named[1])
        del waiting[: waiting.index(named[1]) + 1]
    return unknown


def _is_at(llc: Llc, place: Boundary, listed_before: list[str]) -> bool:
    """Whether llc can stop at `place`, and has then run that pass as often as `listed_before`."""
    earlier = _passes_before(llc, place)
    return earlier is not None and earlier.count(place.name) == listed_before.count(place.name)


def _structure(llc: Llc) -> tuple[list[str], list[int]]:
    """The names that llc lists when it verifies, and the number of passes before each verifier."""
    result = llc.run("", "-debug-pass=Structure", _VERIFY, language="ir")
    if not result.ok:
        raise MirtoolError(f"llc {' '.join(llc.flags)} fails: {result.complaints[0]}")
    groups = result.stderr.split("Verify generated machine code\n")
    return _names(result.stderr), [group.count("\n") for group in groups]


def _first_after_ir(listed: list[str]) -> int:
    return listed.index(_LAST_IR_PASS) + 1 if _LAST_IR_PASS in listed else 0


def _global_isel_is_dormant(llc: Llc) -> bool:
    """Whether GlobalISel's passes are listed though it is off, and only mark each `failedISel`.

    AArch64 keeps them so since LLVM 23, for functions that are `optnone`.
    """
    if "-global-isel" in llc.flags:
        return False
    printed = llc.run(_EMPTY_FUNCTION, "-stop-after=irtranslator", language="ir").output
    return re.search(r"^failedISel: +true", printed, re.MULTILINE) is not None


def _selection_dag_index(names: list[str]) -> int:
    return next(index for index, name in enumerate(names) if name.endswith("-isel"))


def _with_selection_marked(ends: list[Boundary]) -> tuple[MachinePass, ...]:
    """The passes that end at `ends`, marked as generic or unverified, with the reset pass added."""
    names = [end.name for end in ends]
    passes = [MachinePass(end.name, end.label, end) for end in ends]
    dag = 0
    if "instruction-select" in names:
        dag, selection = _selection_dag_index(names), names.index("instruction-select")
        passes[:selection] = [replace(each, is_generic=True) for each in passes[:selection]]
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
    if earlier is not None and passes[0].name not in earlier and "irtranslator" not in earlier:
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
    if name in GLOBAL_ISEL_PASSES and "irtranslator" not in runs:
        return f"'{name}' is not in {pipeline}; it needs --global-isel"
    if name in _listed(llc):
        return (
            f"'{boundary.label}' is no machine pass that llc can stop at: it is an analysis, "
            "a pass on IR, or an instance that llc does not have or cannot name"
        )
    return f"'{name}' is not in {pipeline}{suggest_pass(llc, name)}"


@cache
def _passes_before(llc: Llc, boundary: Boundary) -> list[str] | None:
    """What llc runs if it stops at `boundary`; None if it does not stop there."""
    result = llc.run("", "-debug-pass=Arguments", boundary.stop_flag, language="ir")
    earlier = _names(result.stderr)
    everything = _listed(llc, f"-stop-before={_END_OF_SELECTION},999")  # no such instance
    return earlier if result.ok and earlier != everything else None


@cache
def _listed(llc: Llc, *flags: str) -> list[str]:
    result = llc.run("", "-debug-pass=Arguments", *flags)
    if not result.ok:
        raise MirtoolError(f"llc {' '.join(llc.flags)} fails: {result.complaints[0]}")
    return _names(result.stderr)


def _names(stderr: str) -> list[str]:
    line = re.search(r"^Pass Arguments: (.*)", stderr, re.MULTILINE)
    return [word.removeprefix("-") for word in line[1].split()] if line else []
