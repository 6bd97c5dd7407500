"""Removing instructions and branches from the functions of the embedded IR.

`poison` stands in for a value that is still used. What the machine function names stays.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from mirtool.edit.ir_pruning import local_references
from mirtool.ir import EntityKind, IREntity, IRIndex
from mirtool.ir.opcodes import TERMINATORS
from mirtool.ir.statements import statements
from mirtool.ir.text import rewrite, substitute
from mirtool.ir.tokens import COMMENT, NAME, Name, name_of, outer_spans
from mirtool.model import Function, IRValue
from mirtool.model.names import escape, quote
from mirtool.reduce.step import Candidate, Step

_TARGET = re.compile(rf"\blabel\s+%({NAME})")
_INCOMING = re.compile(rf"\[\s*(?:[^\[\]]|\[[^\[\]]*\])*,\s*%({NAME})\s*\]")


@dataclass(eq=False)
class _Statement:
    opcode: str
    result: Name | None
    text: str

    @property
    def targets(self) -> list[Name]:
        return [name_of(each) for each in _TARGET.findall(self.text)]


class _Body:
    """One definition, cut into blocks that can be edited and printed again."""

    def __init__(self, text: str, entry: Name, machine_function: Function | None) -> None:
        code = substitute(f"(?:{COMMENT})", lambda _: "", text)
        braces = outer_spans(code)[-1]
        self.header = code[: braces.start]
        self.blocks: dict[Name, list[_Statement]] = {entry: []}
        self.entry = label = entry
        for found in statements(code, braces.start + 1, braces.end - 1):
            if found["label"]:
                self.blocks[label := name_of(found["label"])] = []
            else:
                result = name_of(found["result"]) if found["result"] else None
                self.blocks[label].append(_Statement(found["opcode"], result, found[0].strip()))
        self._machine_function = machine_function
        self.kept = local_references(machine_function) if machine_function else set()
        """The blocks and values that the machine function names."""
        self._defined = self._names()

    def statements(self) -> Iterator[_Statement]:
        for block in self.blocks.values():
            yield from block

    def _names(self) -> set[Name | None]:
        return {*self.blocks, *(each.result for each in self.statements())}

    def text(self) -> str:
        """The definition after the edits. Its numbers have no gaps, and MIR's follow them."""
        self._drop_unreachable_blocks()
        self._merge_blocks()
        gone = self._defined - self._names()
        numbers = sorted(each for each in gone if isinstance(each, int))

        def renamed(name: Name) -> Name:
            return name - bisect(numbers, name) if isinstance(name, int) else name

        def use(found: re.Match[str]) -> str:
            name = name_of(found[1])
            return "poison" if name in gone else f"%{quote(renamed(name))}"

        lines = []
        for label, block in self.blocks.items():
            if label != self.entry or isinstance(label, str):
                lines.append(f"{quote(renamed(label))}:")
            lines += (f"  {substitute(f'%({NAME})', use, each.text)}" for each in block)
        if self._machine_function:
            _rename_references(self._machine_function, renamed)
        return "\n".join((f"{self.header}{{", *lines, "}"))

    def _predecessors(self) -> dict[Name, list[Name]]:
        found: dict[Name, list[Name]] = {label: [] for label in self.blocks}
        for label, block in self.blocks.items():
            for target in block[-1].targets if block else ():
                found.setdefault(target, []).append(label)
        return found

    def _drop_unreachable_blocks(self) -> None:
        pending = [
            label
            for label, block in self.blocks.items()
            if label == self.entry or self.kept & {label, *(each.result for each in block)}
        ]
        reached = set()
        while pending:
            if (label := pending.pop()) not in reached:
                reached.add(label)
                pending += (to for each in self.blocks.get(label, ())[-1:] for to in each.targets)
        self.blocks = {label: block for label, block in self.blocks.items() if label in reached}
        predecessors = self._predecessors()
        for label, block in self.blocks.items():
            block[:] = (e for e in block if e.opcode != "phi" or _trim(e, predecessors[label]))

    def _merge_blocks(self) -> None:
        """Append a block to its only predecessor, where that only jumps to it and no PHI cares."""
        phis = " ".join(each.text for each in self.statements() if each.opcode == "phi")
        needed = self.kept | {name_of(each) for each in _INCOMING.findall(phis)}
        moved_to: dict[Name, Name] = {}
        for label, sources in self._predecessors().items():
            if len(sources) != 1 or label in needed or not self.blocks.get(label):
                continue
            above = sources[0]
            while above in moved_to:
                above = moved_to[above]
            jump, first = self.blocks[above][-1], self.blocks[label][0]
            if above != label and jump.targets == [label] and first.opcode != "phi":
                self.blocks[above][-1:] = self.blocks.pop(label)
                moved_to[label] = above


def _trim(phi: _Statement, predecessors: list[Name]) -> bool:
    """Leave a PHI one value for each edge into its block, and say whether it still has any."""
    entries = list(_INCOMING.finditer(phi.text))
    by_block = {name_of(each[1]): each[0] for each in entries}
    kept = [by_block[label] for label in predecessors if label in by_block]
    if kept:
        phi.text = phi.text[: entries[0].start()] + ", ".join(kept)
    return bool(kept)


def _rename_references(function: Function, renamed: Callable[[Name], Name]) -> None:
    for block in function.blocks:
        for field in ("ir_block", "ir_block_address_taken"):
            if (name := getattr(block, field)) is not None:
                setattr(block, field, renamed(name))
        for instruction in block.instructions:
            instruction.memory = tuple(
                replace(each, pointer=IRValue(renamed(each.pointer.name)))
                if isinstance(each.pointer, IRValue)
                else each
                for each in instruction.memory
            )


def _bodies(candidate: Candidate, index: IRIndex) -> dict[Name, _Body]:
    """The definitions by name, but for those into which a `blockaddress` points."""
    machine: dict[Name, Function] = {escape(each.name): each for each in candidate.module.functions}
    bodies = {}
    for entity in index.entities:
        if entity.kind is EntityKind.DEFINITION and entity.name not in index.address_taken:
            function = index.function(entity.name)
            if function and function.blocks:
                entry = next(iter(function.blocks))
                bodies[entity.name] = _Body(index.text_of(entity), entry, machine.get(entity.name))
    return bodies


def _step(
    name: str,
    fits: Callable[[_Statement], object],
    edit: Callable[[_Body, set[_Statement]], None],
) -> Step:
    """A step whose parts are the statements that `fits` chooses."""

    def parts(bodies: dict[Name, _Body]) -> list[_Statement]:
        every = ((body, each) for body in bodies.values() for each in body.statements())
        return [each for body, each in every if fits(each) and each.result not in body.kept]

    def remove(candidate: Candidate, chunk: slice) -> None:
        index = IRIndex(candidate.module.ir)
        bodies = _bodies(candidate, index)
        going = set(parts(bodies)[chunk])

        def new_text(entity: IREntity, text: str) -> str:
            body = bodies.get(entity.name) if entity.kind is EntityKind.DEFINITION else None
            if body is None or going.isdisjoint(body.statements()):
                return text
            edit(body, going)
            return body.text()

        rewrite(candidate.module, index, new_text)

    return Step(name, lambda each: len(parts(_bodies(each, IRIndex(each.module.ir)))), remove)


def _erase(body: _Body, going: set[_Statement]) -> None:
    for block in body.blocks.values():
        block[:] = (each for each in block if each not in going)


def _redirect(position: int | None, body: _Body, going: set[_Statement]) -> None:
    """Replace terminators by a jump to their target at `position`, or by `unreachable`."""
    for each in going.intersection(body.statements()):
        text = "unreachable" if position is None else f"br label %{quote(each.targets[position])}"
        each.opcode, each.result, each.text = text.split()[0], None, text


IR_STEPS = (
    _step("IR branches", lambda each: each.targets, partial(_redirect, None)),
    *(_step("IR branches", lambda each: each.targets, partial(_redirect, at)) for at in (0, -1)),
    _step("IR instructions", lambda each: each.opcode not in TERMINATORS, _erase),
)
