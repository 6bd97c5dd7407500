"""YAML as LLVM reads it, as a tree with positions.

libyaml finds the tokens. The grammar over them is LLVM's, which is wider than YAML's: llc prints
`- ` entries inside braces for call sites, and libyaml's own parser refuses those.
"""

import re
from dataclasses import field
from typing import Any

from mirtool.lazy import regex
from mirtool.records import dataclass

MAX_DEPTH = 32
"""How deep lists and mappings may nest."""

_WHOLE_LINE = 2**31
_TABBED_INDENT = regex(r"^[- ]*\t[-\t ]*", re.MULTILINE)
_KEY_BEFORE_ENTRY = regex(r" *(?!body)[A-Za-z][-\w]*: +(?=- )")
_TEXT_TO_LLVM = regex(r"[:?\x85\u2028\u2029](?:(?<![:?])|(?<![\"'\]}]:)(?=[^\s,\[\]{}]))")
"""Characters that LLVM reads as part of a scalar, but libyaml as syntax or a line end."""
_STAND_INS = dict(zip(":?\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4", strict=True))
_RESTORED = str.maketrans({stand_in: real for real, stand_in in _STAND_INS.items()})


@dataclass(slots=True)
class YamlNode:
    """A scalar's text, a list, a mapping's pairs, or None where a value is left out."""

    value: "str | list[YamlNode] | Pairs | None"
    line: int
    column: int


class Pairs(tuple[tuple[YamlNode, YamlNode], ...]):
    """The keys and values of a mapping, in order, duplicates included."""


class YamlMistake(Exception):
    """The text is not YAML, or not the YAML that its key takes."""

    def __init__(self, message: str, line: int, column: int) -> None:
        self.message = message
        self.line = line
        self.column = column


@dataclass(slots=True)
class YamlTree:
    """One document."""

    root: YamlNode
    scalar_ends: dict[int, int] = field(default_factory=dict)
    """For each line, the column where its last scalar ends. A `#` before that is not a comment."""

    @property
    def has_long_scalar(self) -> bool:
        """Whether a scalar spans lines."""
        return _WHOLE_LINE in self.scalar_ends.values()


def parse_yaml(text: str, first_line: int) -> YamlTree:
    """Parse one document without its markers. Raises `YamlMistake`."""
    from ruamel.yaml.cyaml import CBaseLoader
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    if "\t" in text:  # LLVM counts a tab as one column of indentation.
        text = _TABBED_INDENT.sub(lambda match: match[0].replace("\t", " "), text)
    text = _TEXT_TO_LLVM.sub(lambda match: _STAND_INS[match[0]], text)
    lines, numbers = _with_entries_on_own_lines(text, first_line)
    text = "\n".join(lines)
    try:
        return _Builder(CBaseLoader(text), numbers).document()
    except MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        message = f"this is not YAML: {error.problem} {error.context or ''}".rstrip()
        raise YamlMistake(message, numbers[mark.line], mark.column + 1) from None
    except ReaderError as error:
        line = numbers[text.encode().count(b"\n", 0, error.position)]
        raise YamlMistake("YAML does not allow a control character here", line, 1) from None


def _with_entries_on_own_lines(text: str, first_line: int) -> tuple[list[str], list[int]]:
    """The lines to give libyaml, and the source line number of each and of the text's end.

    LLVM lets a list's first `- ` follow its key on one line, and libyaml does not. So such an entry
    is moved to a new line, in the same column.
    """
    lines: list[str] = []
    numbers: list[int] = []
    for number, line in enumerate(text.split("\n"), first_line):
        if ":" in line and (key := _KEY_BEFORE_ENTRY.match(line)):
            lines.append(key[0])
            numbers.append(number)
            line = " " * key.end() + line[key.end() :]
        lines.append(line)
        numbers.append(number)
    return lines, [*numbers, number + 1]


class _Builder:
    def __init__(self, scanner: Any, numbers: list[int]) -> None:
        self.scanner = scanner
        self.numbers = numbers
        self.scalar_ends: dict[int, int] = {}
        self.advance()  # To the start of the stream,
        self.advance()  # and past it.

    def advance(self) -> None:
        self.token = self.scanner.get_token()
        self.kind: str = type(self.token).__name__

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def mistake(self, message: str) -> YamlMistake:
        mark = self.token.start_mark
        return YamlMistake(message, self.numbers[mark.line], mark.column + 1)

    def document(self) -> YamlTree:
        root = self.node(0)
        if self.kind != "StreamEndToken":
            raise self.mistake("this does not fit into the document; check its indentation")
        return YamlTree(root, self.scalar_ends)

    def node(self, depth: int, entries: bool = True) -> YamlNode:
        """A value. With `entries`, a `- ` starts a list that has no indentation of its own."""
        if depth > MAX_DEPTH:
            raise self.mistake(f"the YAML nests deeper than the limit of {MAX_DEPTH}")
        while self.kind in ("AnchorToken", "TagToken"):  # llc ignores both.
            self.advance()
        mark = self.token.start_mark
        node = YamlNode(None, self.numbers[mark.line], mark.column + 1)
        if self.kind == "ScalarToken":
            node.value = self.scalar()
        elif self.accept("BlockMappingStartToken"):
            node.value = self.block_mapping(depth + 1)
        elif self.accept("FlowMappingStartToken"):
            node.value = self.flow_mapping(depth + 1)
        elif self.accept("FlowSequenceStartToken"):
            node.value = self.flow_list(depth + 1)
        elif self.accept("BlockSequenceStartToken"):
            node.value = self.entries(depth + 1)
            if not self.accept("BlockEndToken"):
                raise self.mistake("expected '- ' and another entry; check the indentation")
        elif entries and self.kind == "BlockEntryToken":
            node.value = self.entries(depth + 1)
        elif self.kind == "AliasToken":
            raise self.mistake("llc does not read YAML aliases; write the value out")
        return node

    def scalar(self) -> str:
        text: str = self.token.value
        start, end = self.token.start_mark, self.token.end_mark
        first = start.line + (self.token.style in ("|", ">"))  # A comment can follow `|` or `>`.
        for line in range(first, end.line + 1):
            self.scalar_ends[self.numbers[line]] = _WHOLE_LINE if line < end.line else end.column
        self.advance()
        return text if text.isascii() else text.translate(_RESTORED)

    def entries(self, depth: int) -> list[YamlNode]:
        items = []
        while self.accept("BlockEntryToken"):
            items.append(self.node(depth, entries=False))
        return items

    def pair(self, depth: int) -> tuple[YamlNode, YamlNode]:
        key = self.node(depth)
        value = self.node(depth) if self.accept("ValueToken") else YamlNode(None, 0, 0)
        if value.value is None:
            value.line, value.column = key.line, key.column
        return key, value

    def block_mapping(self, depth: int) -> Pairs:
        pairs = []
        while self.accept("KeyToken"):
            pairs.append(self.pair(depth))
        if not self.accept("BlockEndToken"):
            raise self.mistake("expected another 'key: value'; check the indentation")
        return Pairs(pairs)

    def flow_mapping(self, depth: int) -> Pairs:
        pairs = []
        while not self.accept("FlowMappingEndToken"):
            if self.accept("KeyToken") or self.kind == "ScalarToken":
                pairs.append(self.pair(depth))
                line = self.numbers[self.token.start_mark.line]
                if self.kind == "ScalarToken" and line == pairs[-1][1].line:
                    raise self.mistake("expected ',' before the next key")
            elif not self.accept("FlowEntryToken"):
                raise self.mistake("expected 'key: value', ',' or the '}' that closes the mapping")
        return Pairs(pairs)

    def lone_pair(self, depth: int) -> YamlNode:
        """In brackets, a mapping with one key needs no braces."""
        key, value = self.pair(depth + 1)
        return YamlNode(Pairs([(key, value)]), key.line, key.column)

    def flow_list(self, depth: int) -> list[YamlNode]:
        items = []
        while not self.accept("FlowSequenceEndToken"):
            if self.accept("FlowEntryToken"):
                continue
            item = self.lone_pair(depth) if self.accept("KeyToken") else self.node(depth)
            if item.value is None or self.kind not in ("FlowEntryToken", "FlowSequenceEndToken"):
                raise self.mistake("expected ',' or the ']' that closes the list")
            items.append(item)
        return items
