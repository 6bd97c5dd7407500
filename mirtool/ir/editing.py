"""Removing instructions and branches from the body of an IR function."""

import re
from bisect import bisect
from collections.abc import Container, Iterator, Set
from dataclasses import dataclass

from mirtool.ir.statements import statements
from mirtool.ir.text import substitute
from mirtool.ir.tokens import COMMENT, NAME, Name, name_of, outer_spans
from mirtool.model.names import quote

_TARGET = re.compile(rf"\blabel\s+%({NAME})")
_INCOMING = re.compile(rf"\[\s*(?:[^\[\]]|\[[^\[\]]*\])*,\s*%({NAME})\s*\]")


@dataclass(eq=False)
class IRStatement:
    """One instruction of the IR."""

    opcode: str
    result: Name | None
    text: str

    @property
    def targets(self) -> list[Name]:
        return [name_of(each) for each in _TARGET.findall(self.text)]

    def become_jump(self, target: Name | None) -> None:
        """Turn a terminator into a branch to one block, or for None into `unreachable`."""
        self.text = "unreachable" if target is None else f"br label %{quote(target)}"
        self.opcode, self.result = self.text.split()[0], None


class EditableBody:
    """One definition, cut into blocks that can be edited and printed again."""

    def __init__(self, text: str, entry: Name, kept: Set[Name]) -> None:
        code = substitute(f"(?:{COMMENT})", lambda _: "", text)
        braces = outer_spans(code)[-1]
        self.header = code[: braces.start]
        self.blocks: dict[Name, list[IRStatement]] = {entry: []}
        self.entry = label = entry
        for found in statements(code, braces.start + 1, braces.end - 1):
            if found["label"]:
                self.blocks[label := name_of(found["label"])] = []
            else:
                result = name_of(found["result"]) if found["result"] else None
                self.blocks[label].append(IRStatement(found["opcode"], result, found[0].strip()))
        self.kept = kept
        """The blocks and values that must stay, even where they become unreachable."""
        self._defined = self._names()
        self._freed_numbers: list[int] = []

    def statements(self) -> Iterator[IRStatement]:
        for block in self.blocks.values():
            yield from block

    def _names(self) -> set[Name | None]:
        return {*self.blocks, *(each.result for each in self.statements())}

    def erase(self, going: Container[IRStatement]) -> None:
        for block in self.blocks.values():
            block[:] = (each for each in block if each not in going)

    def renamed(self, name: Name) -> Name:
        """The name that a block or value has in `text`, which closes the gaps in the numbers."""
        return name - bisect(self._freed_numbers, name) if isinstance(name, int) else name

    def text(self) -> str:
        """The edited definition, without unreachable blocks. A use of a lost value is `poison`."""
        self._drop_unreachable_blocks()
        self._merge_blocks()
        gone = self._defined - self._names()
        self._freed_numbers = sorted(each for each in gone if isinstance(each, int))

        def use(found: re.Match[str]) -> str:
            name = name_of(found[1])
            return "poison" if name in gone else f"%{quote(self.renamed(name))}"

        lines = []
        for label, block in self.blocks.items():
            if label != self.entry or isinstance(label, str):
                lines.append(f"{quote(self.renamed(label))}:")
            lines += (f"  {substitute(f'%({NAME})', use, each.text)}" for each in block)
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
            sources = predecessors[label]
            block[:] = (each for each in block if each.opcode != "phi" or _trim_phi(each, sources))

    def _merge_blocks(self) -> None:
        """Append a block to its only predecessor, if that just jumps to it and no PHI names it."""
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


def _trim_phi(phi: IRStatement, predecessors: list[Name]) -> bool:
    """Leave a PHI one value for each edge into its block, and say whether it still has any."""
    entries = list(_INCOMING.finditer(phi.text))
    by_block = {name_of(each[1]): each[0] for each in entries}
    kept = [by_block[label] for label in predecessors if label in by_block]
    if kept:
        phi.text = phi.text[: entries[0].start()] + ", ".join(kept)
    return bool(kept)
