"""What a rule finds, and where that is in the user's text."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mirtool.diagnostics import Diagnostic, Fix, Severity, closest
from mirtool.model import Block, Instruction, Operand
from mirtool.model.fields import Source
from mirtool.model.mapping import YamlMapping
from mirtool.syntax.parse_instructions import locate

Node = Instruction | Block | YamlMapping
Repair = Callable[[Source], Fix | None]


class Finding(NamedTuple):
    """A fault that a rule has found. Its message uses the names in the user's file."""

    message: str
    node: Node | int
    """The instruction, block or mapping that is at fault, or the number of a line."""
    part: Operand | int | str | None = None
    """The part of `node` that is at fault: an operand or its index for an instruction, `successors`
    or `liveins` for a block, and a key for a mapping."""
    text: str | None = None
    """The characters to underline, if they are less than the whole part."""
    suggestion: str | None = None
    """A suggested replacement for `text`."""
    repair: Repair | None = None
    candidates: Iterable[str] | None = None
    """The names among which to look for a suggestion."""
    certain: bool = True
    """False if llc might accept the code after all. An error then becomes a warning."""

    @classmethod
    def unknown(
        cls,
        message: str,
        name: str,
        known: Iterable[str],
        node: Node,
        part: Operand | int | str | None = None,
    ) -> "Finding":
        """A finding about an unknown name, which suggests the closest of the `known` names."""
        return cls(message, node, part, name, candidates=known)

    def diagnostic(
        self, severity: Severity, code: str, source: Source | None, function: str | None
    ) -> Diagnostic:
        line = self._line()
        if source is None or not line:
            return Diagnostic(severity, code, self.message, line, function=function)
        line, start, end = self._span(source, line)
        fix = self.repair(source) if self.repair else None
        if self.suggestion and source.line(line)[start:end] == self.text:
            title = f"Change to '{self.suggestion}'"
            fix = Fix(title, line, start + 1, end - start, self.suggestion)
        length = max(end - start, 1)
        return Diagnostic(severity, code, self.message, line, start + 1, function, length, fix)

    def _line(self) -> int:
        node = self.node
        if isinstance(node, int):
            return node
        if isinstance(node, YamlMapping):
            return node.line_of(str(self.part or "name"))
        if isinstance(node, Block) and self.part:
            return (
                node.liveins_line if self.part == "liveins" else node.successors_line
            ) or node.line
        return node.line

    def _span(self, source: Source, line: int) -> tuple[int, int, int]:
        text = source.line(line)
        start, end = len(text) - len(text.lstrip()), len(text.partition(";")[0].rstrip())
        if isinstance(self.node, Instruction):
            token = locate(text, self._index(self.node))
            if token and (self.part is not None or self.text is None):
                start, end = token.start, token.end
        elif isinstance(self.node, YamlMapping):
            key = str(self.part or "name")
            if match := _search(key, text, 0):
                start, end = match.span()
            if self.text not in (None, key):
                return _find_value(source, line, end, self.text) or (line, start, end)
        if self.text and (match := _search(self.text, text, start)):
            start, end = match.span()
        return line, start, end

    def _index(self, instruction: Instruction) -> int | str:
        if isinstance(self.part, int):
            return self.part
        if self.part is None or isinstance(self.part, str) or self.part not in instruction.operands:
            return "opcode"
        return instruction.operands.index(self.part)


class Suggester:
    """Adds "did you mean" suggestions to the findings of one file.

    Searching a target's names is slow. So each name is searched for once, and the number of
    searches is limited, since a file for another target can consist of unknown names.
    """

    _MOST_SEARCHES = 20

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], str | None] = {}

    def complete(self, finding: Finding) -> Finding:
        if finding.candidates is None or finding.text is None:
            return finding
        key = finding.message, finding.text
        if key not in self._found and len(self._found) < self._MOST_SEARCHES:
            self._found[key] = closest(finding.text, finding.candidates)
        if suggestion := self._found.get(key):
            message = f"{finding.message}; did you mean '{suggestion}'?"
            return finding._replace(message=message, suggestion=suggestion)
        return finding


def _search(word: str, text: str, start: int) -> re.Match[str] | None:
    boundary = r"(?<![\w-])" if word[:1].isalnum() else ""
    return re.compile(rf"{boundary}{re.escape(word)}(?![\w-])").search(text, start)


def _find_value(source: Source, line: int, start: int, value: str) -> tuple[int, int, int] | None:
    """Find a key's value, which is on a later line if it is an entry of a list."""
    for number in range(line, line + 100):
        text = source.line(number)
        if not text.lstrip().startswith("#") and value and (match := _search(value, text, start)):
            return number, *match.span()
        start = 0
    return None
