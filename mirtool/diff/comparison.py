"""What differs in meaning between two modules, or two functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from mirtool.diff.alignment import Alignment, in_names_of
from mirtool.diff.normal_form import NormalForm, normal_form
from mirtool.edit.memory import ir_of
from mirtool.ir import IRIndex
from mirtool.ir.descriptions import Descriptions
from mirtool.ir.tokens import tokenize
from mirtool.model import Function, Module
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.selection import TargetOptions, select_target
from mirtool.target import Subtarget

_CONTEXT = 3
_COMPUTED_BY_TARGET = {
    "frameInfo.maxCallFrameSize": ("frame_info", "max_call_frame_size"),
    "machineFunctionInfo.argumentInfo": ("machine_function_info", "argument_info"),
    "machineFunctionInfo.occupancy": ("machine_function_info", "occupancy"),
}
"""Some targets compute these keys when they are absent, so they count only if both state them."""


@dataclass(frozen=True, slots=True)
class Hunk:
    """Changed lines with their neighbours. Each starts with `-`, `+` or a space."""

    place: str
    """`header`, or the block in which its first change is; empty for the IR."""
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    """How one function differs. Registers, blocks and stack objects have their old names."""

    function: str | None
    """None for the embedded IR."""
    kind: Literal["changed", "added", "removed"] = "changed"
    hunks: tuple[Hunk, ...] = ()

    @property
    def in_body(self) -> bool:
        """Whether blocks or instructions differ, and not the header alone."""
        return self.kind != "changed" or any(hunk.place.startswith("bb.") for hunk in self.hunks)

    def __str__(self) -> str:
        title = "embedded IR" if self.function is None else self.function
        if not self.hunks:
            return f"@@ {title}: function {self.kind} @@\n"
        return "".join(
            f"@@ {title}{hunk.place and ': '}{hunk.place} @@\n" + "\n".join(hunk.lines) + "\n"
            for hunk in self.hunks
        )


def compare(old: Module, new: Module, options: TargetOptions | None = None) -> list[Difference]:
    """The machine functions that differ, paired by name. Empty if the two mean the same."""
    selections = [select_target(module, options) for module in (old, new)]
    # llc's output has no RUN line, so often only one of the two knows its target.
    target = next((each for each in selections if each.target), selections[0])
    remaining: dict[str, list[Function]] = {}
    for function in reversed(new.functions):
        remaining.setdefault(function.name, []).append(function)
    found = []
    for function in old.functions:
        if not remaining.get(function.name):
            found.append(Difference(function.name, "removed"))
            continue
        pair = function, remaining[function.name].pop()
        forms = [
            normal_form(each, target.subtarget(function), selection.ir)
            for each, selection in zip(pair, selections, strict=True)
        ]
        if old.ir != new.ir or pair[0].machine_metadata_nodes != pair[1].machine_metadata_nodes:
            forms = [
                NormalForm(*map(Descriptions(selection.ir, each).spelled_out, lines))
                for selection, each, lines in zip(selections, pair, forms, strict=True)
            ]
        if difference := _difference(function.name, *forms):
            found.append(difference)
    added = {id(function) for functions in remaining.values() for function in functions}
    return found + [Difference(each.name, "added") for each in new.functions if id(each) in added]


def compare_functions(
    old: Function, new: Function, subtarget: Subtarget | None = None
) -> Difference | None:
    """How two functions differ, whatever their names; None if they mean the same."""
    return _difference(
        old.name, *(normal_form(each, subtarget, ir_of(each)) for each in (old, new))
    )


def uncompared_keys(old: Module, new: Module) -> list[str]:
    """The keys that `compare` skips, since one module leaves them for llc to compute."""

    def states(function: Function, owner: str, field: str) -> bool:
        mapping: YamlMapping | None = getattr(function, owner)
        if mapping is None:
            return False
        return getattr(mapping, field) not in (None, keys_of(type(mapping))[field].default)

    others = {function.name: function for function in new.functions}
    pairs = [(each, others[each.name]) for each in old.functions if each.name in others]
    return [
        key
        for key, path in _COMPUTED_BY_TARGET.items()
        if any(states(ours, *path) != states(theirs, *path) for ours, theirs in pairs)
    ]


def compare_ir(old: Module, new: Module) -> Difference | None:
    """How the embedded IR differs, as text: only comments and spacing are ignored."""
    ours, theirs = (_ir_lines(IRIndex(module.ir)) for module in (old, new))
    if tokenize("\n".join(ours)) == tokenize("\n".join(theirs)):
        return None
    return Difference(None, hunks=tuple(Hunk("", lines) for _, lines in _hunks(ours, theirs)))


def _ir_lines(index: IRIndex) -> list[str]:
    kept = (entity for entity in index.entities if entity.name != "source_filename")
    return [line for entity in kept for line in index.text_of(entity).split("\n") if line.strip()]


def _difference(name: str, old: NormalForm, new: NormalForm) -> Difference | None:
    if old == new:
        return None
    for key in _COMPUTED_BY_TARGET:
        if not all(any(line.startswith(key) for line in each.header) for each in (old, new)):
            for each in (old, new):
                each.header[:] = [line for line in each.header if not line.startswith(key)]
    renamed = in_names_of([*old.body, *old.header], [*new.body, *new.header])
    body, header = renamed[: len(new.body)], renamed[len(new.body) :]
    if header != old.header:
        # A table's entries stand in the body's order, which a moved instruction changes.
        order = {line: index for index, line in enumerate(old.header)}
        slots = [index for index, line in enumerate(header) if line[0] == "%" and line in order]
        entries = sorted((header[slot] for slot in slots), key=order.__getitem__)
        for slot, entry in zip(slots, entries, strict=True):
            header[slot] = entry
    hunks = [Hunk("header", lines) for _, lines in _hunks(old.header, header, context=0)]
    if hunks:
        hunks = [Hunk("header", tuple(line for hunk in hunks for line in hunk.lines))]
    places = _blocks_of_lines(old.body or body)
    hunks += (Hunk(places[min(at, len(places) - 1)], lines) for at, lines in _hunks(old.body, body))
    return Difference(name, hunks=tuple(hunks)) if hunks else None


def _blocks_of_lines(body: list[str]) -> list[str]:
    """For each line of a body, the label of its block."""
    places: list[str] = []
    for line in body:
        places.append(line.split()[0].rstrip(":") if line.startswith("bb.") else places[-1])
    return places


def _hunks(
    old: Sequence[str], new: Sequence[str], context: int = _CONTEXT
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The lines of each hunk, after the index of the old line where its first change is."""
    for group in Alignment(old, new).get_grouped_opcodes(context):
        lines: list[str] = []
        for tag, a, a_end, b, b_end in group:
            lines += (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[a:a_end])
            lines += (f"+{line}" for line in new[b:b_end] if tag != "equal")
        tag, start, *_ = next(change for change in group if change[0] != "equal")
        yield max(start - (tag == "insert"), 0), tuple(lines)
