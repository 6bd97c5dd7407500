"""Describing metadata by its content, so that modules that number it differently compare equal."""

import re

from mirtool.ir.index import IRIndex
from mirtool.ir.text import substitute
from mirtool.ir.tokens import STRING
from mirtool.lazy import regex
from mirtool.model import Function

_FIELD = regex(rf"\b(?:name|line|column): (?:{STRING}|[1-9]\d*)")
_ELEMENT = regex(rf"!(\d+)|!({STRING})|\bi\d+ (-?\d+)")
_NODE = r"!(?P<id>\d+)|!DILocation\((?P<place>[^!]*)(?:[^()]|\([^()]*\))*\)"
_DEPTH = 3


class Descriptions:
    """Spells out the nodes that one function refers to."""

    def __init__(self, ir: IRIndex, function: Function) -> None:
        self._ir = ir
        own = (node.partition("=") for node in function.machine_metadata_nodes or ())
        self._own = {name.strip(" !"): text for name, _, text in own}
        self._known: dict[tuple[str, int], list[str]] = {}

    def spelled_out(self, lines: list[str]) -> list[str]:
        """The lines with a description in place of each id."""
        return [
            substitute(_NODE, self._describe, line) if "!" in line else line
            for line in lines
            if not line.startswith("machineMetadataNodes:")
        ]

    def _text(self, id: str) -> str | None:
        entity = self._ir.metadata.get(int(id))
        return self._ir.text_of(entity).partition("=")[2] if entity else self._own.get(id)

    def _describe(self, found: re.Match[str]) -> str:
        text = self._text(found["id"]) if found["id"] else f"!DILocation({found['place']})"
        if text is None:
            return found[0]
        if kind := re.match(r"\s*(?:distinct\s*)?(!\w+)\(", text):
            fields = sorted(_FIELD.findall(text), reverse=True)
            return f"{kind[1]}({', '.join(fields or ['line: 0'] * (kind[1] == '!DILocation'))})"
        return f"!{{{', '.join(self._leaves(found['id'], _DEPTH))}}}"

    def _leaves(self, id: str, depth: int) -> list[str]:
        """The strings and numbers in a tuple and its descendants, down to `depth` levels."""
        if (id, depth) not in self._known:
            leaves: list[str] = []
            seen = {id}
            for node, string, number in _ELEMENT.findall(self._text(id) or ""):
                if not node:
                    leaves.append(string or number)
                elif depth > 1 and node not in seen:
                    seen.add(node)
                    leaves += self._leaves(node, depth - 1)
            self._known[id, depth] = leaves
        return self._known[id, depth]
