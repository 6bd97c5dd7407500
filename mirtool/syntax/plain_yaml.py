"""The fast path for the plain YAML that llc prints, and that most people write.

Importing the YAML library costs more than checking a small file. This module reads keys with simple
scalars, nested by indentation, and entries in braces. It gives up on anything else, and the library
then reads the text.
"""

import re

from mirtool.lazy import regex
from mirtool.syntax.yaml_tree import Pairs, YamlNode

_KEY = r"(?P<key>[A-Za-z][-\w]{0,99}):"
_SCALAR = r"(?:(?P<plain>-?\w[-\w.]*)|'(?P<quoted>[ -&(-~]*)'|(?P<empty>\[ *\]|\{ *\}))"
_BLOCK_LINE = regex(rf"(?P<margin> *)(?:{_KEY}(?: +{_SCALAR})? *(?:\n|\Z)|- (?=\{{ ))", re.ASCII)
_FLOW_PAIR = regex(
    rf"{_KEY} {_SCALAR}(?:, ?(?P<wrapped>\n +)?| ?(?P<closed>\}}) *(?:\n|\Z))", re.ASCII
)


class _NotPlain(Exception):
    """The text needs the YAML library."""


def parse_plain_yaml(text: str, first_line: int) -> YamlNode | None:
    """The tree that `parse_yaml` would give; None if the text is not plain enough."""
    reader = _Reader(text, first_line)
    try:
        root = reader.block(reader.next_line(), depth=0)
    except _NotPlain:
        return None
    return root if reader.position == len(text) else None


class _Reader:
    def __init__(self, text: str, line: int) -> None:
        self.text = text
        self.position = self.line_start = 0
        self.line = line

    def next_line(self) -> re.Match[str] | None:
        return _BLOCK_LINE.match(self.text, self.position)

    def node(self, value: str | list[YamlNode] | Pairs | None, start: int) -> YamlNode:
        return YamlNode(value, self.line, start - self.line_start + 1)

    def skip(self, match: re.Match[str]) -> None:
        self.position = match.end()
        if (newline := self.text.rfind("\n", match.start(), match.end())) >= 0:
            self.line, self.line_start = self.line + 1, newline + 1

    def block(self, first: re.Match[str] | None, depth: int) -> YamlNode:
        """Read the keys, or the list entries, that have the same indentation as `first`."""
        if first is None or depth > 3:
            raise _NotPlain
        node = self.node(None, first.end("margin"))
        pairs, entries = [], []
        while (match := self.next_line()) and match["margin"] == first["margin"]:
            if match["key"]:
                pairs.append(self.block_pair(match, depth))
            else:
                entries.append(self.entry(match))
        if pairs and entries:
            raise _NotPlain
        node.value = entries or Pairs(pairs)
        return node

    def block_pair(self, match: re.Match[str], depth: int) -> tuple[YamlNode, YamlNode]:
        key, value = self.pair(match)
        if value.value is None:
            inner = self.next_line()
            if inner is None or len(inner["margin"]) <= len(match["margin"]):
                raise _NotPlain
            value = self.block(inner, depth + 1)
        return key, value

    def entry(self, start: re.Match[str]) -> YamlNode:
        node = self.node(None, start.end())
        self.position = start.end() + len("{ ")
        pairs = []
        while match := _FLOW_PAIR.match(self.text, self.position):
            pairs.append(self.pair(match))
            if match["closed"]:
                node.value = Pairs(pairs)
                return node
        raise _NotPlain

    def pair(self, match: re.Match[str]) -> tuple[YamlNode, YamlNode]:
        key = self.node(match["key"], match.start("key"))
        if match["quoted"] is not None:
            value = self.node(match["quoted"], match.start("quoted") - 1)
        elif empty := match["empty"]:
            value = self.node([] if empty[0] == "[" else Pairs(), match.start("empty"))
        else:
            value = self.node(match["plain"], match.start("plain"))
        self.skip(match)
        return key, value
