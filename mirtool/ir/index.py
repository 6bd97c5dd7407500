"""An index of what MIR can refer to in the embedded LLVM IR.

It never fails, whatever the text: whether the IR is valid is for llc to say.
"""

import re
from dataclasses import dataclass
from enum import StrEnum

from mirtool.ir.data_layout import DataLayout
from mirtool.ir.function import IRFunction, dummy_function, read_attributes, read_function
from mirtool.ir.tokens import (
    COMMENT,
    NAME,
    STRING,
    WORD,
    Name,
    name_of,
    outermost,
    tokenize,
)
from mirtool.model.names import escape


class EntityKind(StrEnum):
    """What can stand at the top level of a module."""

    DEFINITION = "define"
    DECLARATION = "declare"
    VARIABLE = "variable"
    """A global variable, an alias or an ifunc."""
    METADATA = "metadata"
    ATTRIBUTES = "attributes"
    TYPE = "type"
    COMDAT = "comdat"
    SETTING = "setting"
    """Named `triple`, `datalayout`, `source_filename` or `asm`."""


@dataclass(slots=True)
class IREntity:
    """One top-level entity. Its text runs up to the next one, less the comments between."""

    kind: EntityKind
    name: Name
    start: int
    end: int
    """Offsets into the text."""
    first_line: int
    last_line: int
    """Lines of the text, counted from 0."""

    @property
    def is_function(self) -> bool:
        return self.kind in (EntityKind.DEFINITION, EntityKind.DECLARATION)


def _keyword(word: str) -> str:
    """With a plain letter first, the regular expression engine skips ahead much faster."""
    return rf"{word}(?<![-\w$.%@!#]{word})(?![-\w$.:])"


# None of these can occur inside a function or a constant, so brackets need no counting.
_LANDMARK = re.compile(
    rf"{STRING}|{COMMENT}"
    rf"|{_keyword('define')}(?P<define>)|{_keyword('declare')}(?P<declare>)"
    rf"|@(?P<variable>{NAME})\s*+=|!(?P<metadata>{NAME})\s*+="
    rf"|%(?P<type>{NAME})\s*+=\s*+type\b|\$(?<!{WORD}\$)(?P<comdat>{NAME})\s*+=\s*+comdat\b"
    rf"|{_keyword('attributes')}\s*+#(?P<attributes>\d++)"
    rf"|{_keyword('target')}\s++(?P<target>triple|datalayout)\b"
    rf"|{_keyword('module')}\s++(?P<module>asm)\b|{_keyword('source_filename')}(?P<source>)"
    rf"|{_keyword('blockaddress')}\s*+\(\s*+@(?P<owner>{NAME})\s*+,\s*+%(?P<block>{NAME})"
)
_FUNCTION_NAME = re.compile(rf'(?:[^"@;]++|{STRING}|{COMMENT})*+@({NAME})')
_NODE = re.compile(r"[^=]*+=\s*+(?:distinct\s*+)?!(\w*)")
_KINDS = {kind.value: kind for kind in EntityKind}


class IRIndex:
    """The entities of a module's IR; `None` stands for a file that has no IR.

    Names are held as operands hold them. A function's text is read when it is first asked for.
    """

    def __init__(self, text: str | None) -> None:
        self.text = text
        self._text = text or ""
        self.entities: list[IREntity] = []
        self.address_taken: dict[Name, set[Name]] = {}
        """By function: the blocks that a `blockaddress` names."""
        self._functions: dict[Name, IRFunction] = {}
        self._attributes: dict[int, dict[str, str]] = {}
        self._scan()
        by_kind: dict[EntityKind, dict[Name, IREntity]] = {kind: {} for kind in EntityKind}
        for entity in self.entities:
            kind = EntityKind.VARIABLE if entity.is_function else entity.kind
            by_kind[kind][entity.name] = entity
        self.globals = by_kind[EntityKind.VARIABLE]
        """Functions, variables and aliases."""
        self.metadata = by_kind[EntityKind.METADATA]
        """Numbered nodes, and named metadata."""
        self._groups = by_kind[EntityKind.ATTRIBUTES]
        self._settings = by_kind[EntityKind.SETTING]

    def _scan(self) -> None:
        text = self._text
        content_end = 0  # Where the text so far ends, if comments at its end do not count.
        scanned = 0
        for match in _LANDMARK.finditer(text):
            start, found = match.start(), match.lastgroup
            if between := text[scanned:start].rstrip():
                content_end = scanned + len(between)
            scanned = match.end()
            if found == "block":
                blocks = self.address_taken.setdefault(name_of(match["owner"]), set())
                blocks.add(name_of(match["block"]))
            elif found:
                self._close(content_end)
                name = name_of(match[found] or match[0])
                kind = _KINDS.get(found, EntityKind.SETTING)
                self.entities.append(IREntity(kind, name, start, start, 0, 0))
            if text[start] not in ";/":
                content_end = scanned
        rest = text[scanned:].rstrip()
        self._close(scanned + len(rest) if rest else content_end)

    def _close(self, end: int) -> None:
        """Finish the last entity, now that its end is known."""
        if not self.entities:
            return
        entity, text = self.entities[-1], self._text
        before = self.entities[-2] if len(self.entities) > 1 else entity
        counted = 0 if before is entity else before.end
        entity.end = end
        entity.first_line = before.last_line + text.count("\n", counted, entity.start)
        entity.last_line = entity.first_line + text.count("\n", entity.start, end)
        if entity.is_function:
            name = _FUNCTION_NAME.match(text, entity.start, end)
            entity.name = name_of(name[1]) if name else ""

    def text_of(self, entity: IREntity) -> str:
        return self._text[entity.start : entity.end]

    def _setting(self, name: str) -> str | None:
        entity = self._settings.get(name)
        value = re.search(STRING, self.text_of(entity)) if entity else None
        return value[0][1:-1] if value else None

    @property
    def triple(self) -> str | None:
        return self._setting("triple") or None

    @property
    def data_layout(self) -> DataLayout | None:
        """The layout as written. llc puts its target's own in its place."""
        text = self._setting("datalayout")
        return None if text is None else DataLayout(text)

    def metadata_kind(self, id: int) -> str | None:
        """Such as `DILocation`, or `MDTuple` for `!{...}`; None if there is no such node."""
        entity = self.metadata.get(id)
        if entity is None:
            return None
        node = _NODE.match(self._text, entity.start, entity.end)
        return node[1] if node and node[1] else "MDTuple"

    def function(self, name: Name) -> IRFunction | None:
        """The function that an operand `@name` refers to, if the IR defines or declares it."""
        if name not in self._functions:
            entity = self.globals.get(name)
            if entity is None or not entity.is_function:
                return None
            taken = self.address_taken.get(name, set())
            self._functions[name] = read_function(self.text_of(entity), self._group, taken)
        return self._functions[name]

    def function_for(self, machine_function: str) -> IRFunction | None:
        """The function behind the machine function of that `name:`; without IR, llc's dummy."""
        return dummy_function() if self.text is None else self.function(escape(machine_function))

    def _group(self, number: int) -> dict[str, str]:
        if number not in self._attributes:
            self._attributes[number] = {}
            if entity := self._groups.get(number):
                inside = next(iter(outermost(tokenize(self.text_of(entity)))[1].values()), [])
                tokens, groups = outermost(inside)
                self._attributes[number] = read_attributes(tokens, groups, 0, lambda _: {})
        return self._attributes[number]
