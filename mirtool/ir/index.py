"""An index of what MIR can refer to in the embedded LLVM IR.

It never fails, whatever the text. `mirtool.ir.checks` finds the mistakes in what it has read.
"""

import re
from bisect import bisect_right
from enum import StrEnum
from functools import cache, lru_cache, partial

from mirtool.ir.attributes import attribute_value, group_attributes
from mirtool.ir.data_layout import DataLayout
from mirtool.ir.function import IRFunction, dummy_function, function_name
from mirtool.ir.tokens import NAME, STRING, WORD, Name, blank_comments, keyword, name_of, spans_from
from mirtool.lazy import regex
from mirtool.model.names import escape
from mirtool.records import dataclass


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


SIGILS = {
    EntityKind.DEFINITION: "@",
    EntityKind.DECLARATION: "@",
    EntityKind.VARIABLE: "@",
    EntityKind.METADATA: "!",
    EntityKind.ATTRIBUTES: "#",
    EntityKind.TYPE: "%",
    EntityKind.COMDAT: "$",
    EntityKind.SETTING: "",
}
"""The sigil of each kind of entity's name."""


@dataclass(slots=True)
class IREntity:
    """One top-level entity. Its text runs up to the next one, without the comments between."""

    kind: EntityKind
    name: Name
    start: int
    end: int
    """`start` and `end` are offsets into the text."""
    first_line: int
    last_line: int
    """`first_line` and `last_line` count from 0."""

    @property
    def is_function(self) -> bool:
        return self.kind in (EntityKind.DEFINITION, EntityKind.DECLARATION)


# None of these can occur inside a function or a constant, so brackets need no counting.
_LANDMARK = regex(
    rf"{STRING}"
    rf"|{keyword('define')}(?P<define>)|{keyword('declare')}(?P<declare>)"
    rf"|@(?P<variable>{NAME})\s*+=|!(?P<metadata>{NAME})\s*+="
    rf"|%(?P<type>{NAME})\s*+=\s*+type\b|\$(?<!{WORD}\$)(?P<comdat>{NAME})\s*+=\s*+comdat\b"
    rf"|{keyword('attributes')}\s*+#(?P<attributes>\d++)"
    rf"|{keyword('target')}\s++(?P<target>triple|datalayout)\b"
    rf"|{keyword('module')}\s++(?P<module>asm)\b|{keyword('source_filename')}(?P<source>)"
)
BLOCK_ADDRESS = regex(
    rf"{STRING}|{keyword('blockaddress')}\s*+\(\s*+@(?P<owner>{NAME})\s*+,\s*+%(?P<block>{NAME})"
)
_NODE = regex(r"[^=]*+=\s*+(?:distinct\s*+)?!(\w*)")
_KINDS = {kind.value: kind for kind in EntityKind}


class IRIndex:
    """The entities of a module's IR. A text of `None` stands for a file that has no IR.

    Names are held as operands hold them. A function's text is read when it is first asked for.
    """

    def __init__(self, text: str | None) -> None:
        self.text = text
        self.code = blank_comments(text or "")
        """The text with spaces in place of its comments."""
        self.entities = _entities(self.code) if text else []
        self.address_taken: dict[Name, set[Name]] = {}
        """For each function, the blocks that a `blockaddress` names."""
        for owner, block in BLOCK_ADDRESS.findall(self.code) if "blockaddress" in self.code else ():
            if owner:
                self.address_taken.setdefault(name_of(owner), set()).add(name_of(block))
        by_sigil: dict[str, dict[Name, IREntity]] = {sigil: {} for sigil in SIGILS.values()}
        for entity in self.entities:
            by_sigil[SIGILS[entity.kind]][entity.name] = entity
        self.globals = by_sigil["@"]
        """Functions, variables and aliases."""
        self.metadata = by_sigil["!"]
        """Numbered nodes, and named metadata."""
        self.types = by_sigil["%"]
        self.comdats = by_sigil["$"]
        # The functions hold this, so it must not refer back to the index and form a cycle.
        self._group = cache(partial(_group, self.code, by_sigil["#"]))
        self._settings = by_sigil[""]
        self._functions: dict[int, IRFunction] = {}

    def text_of(self, entity: IREntity) -> str:
        """An entity as it is written."""
        return (self.text or "")[entity.start : entity.end]

    def entity_at(self, offset: int) -> IREntity | None:
        """The last entity that starts at or before an offset."""
        position = bisect_right(self.entities, offset, key=lambda entity: entity.start)
        return self.entities[position - 1] if position else None

    def code_of(self, entity: IREntity) -> str:
        """An entity with spaces in place of its comments."""
        return self.code[entity.start : entity.end]

    def _setting(self, name: str) -> str | None:
        entity = self._settings.get(name)
        value = re.search(STRING, self.code_of(entity)) if entity else None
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
        """A node's class, such as `DILocation`, or `MDTuple` for `!{...}`; None if it is absent."""
        entity = self.metadata.get(id)
        if entity is None:
            return None
        node = _NODE.match(self.code, entity.start, entity.end)
        return node[1] if node and node[1] else "MDTuple"

    def address_space(self, name: Name) -> int | None:
        """The address space of a global variable, or None for anything else."""
        entity = self.globals.get(name)
        code = self.code_of(entity) if entity and not entity.is_function else ""
        space, before = "0", ""
        for span in spans_from(code):
            if before == "addrspace":
                space = code[span.start + 1 : span.end - 1].strip()
            elif span.token in ("global", "constant"):
                return number if isinstance(number := name_of(space), int) else None
            before = span.token
        return None

    def function(self, name: Name) -> IRFunction | None:
        """The function that an operand `@name` refers to, if the IR defines or declares it."""
        entity = self.globals.get(name)
        return self.function_of(entity) if entity and entity.is_function else None

    def function_of(self, entity: IREntity) -> IRFunction:
        """The function that a definition or a declaration stands for."""
        if entity.start not in self._functions:
            taken = self.address_taken.get(entity.name, set())
            self._functions[entity.start] = IRFunction(self.code_of(entity), self._group, taken)
        return self._functions[entity.start]

    def function_for(self, machine_function: str) -> IRFunction | None:
        """The IR function of the machine function with that `name:`; without IR, llc's stand-in."""
        return dummy_function() if self.text is None else self.function(escape(machine_function))


def _group(code: str, groups: dict[Name, IREntity], number: int) -> dict[str, str]:
    """The attributes that `#number` stands for."""
    text = code[groups[number].start : groups[number].end] if number in groups else "{}"
    return {span.token: attribute_value(text, span) for span in group_attributes(text)}


@lru_cache(maxsize=2)
def index_of(text: str | None) -> IRIndex:
    """The index of a text. It is shared with other callers, and so must not be changed.

    A file's IR is the same under each of its RUN lines and after nearly every machine pass.
    """
    return IRIndex(text)


def _entities(code: str) -> list[IREntity]:
    landmarks = [match for match in _LANDMARK.finditer(code) if match.lastgroup]
    limits = [*(match.start() for match in landmarks[1:]), len(code)]
    entities = []
    line = counted = 0
    for match, limit in zip(landmarks, limits, strict=False):
        start, group = match.start(), match.lastgroup or ""
        text = code[start:limit].rstrip()
        end = start + len(text)
        line += code.count("\n", counted, start)
        counted = start
        if group in ("define", "declare"):
            name = function_name(code, start, end)
        else:
            name = name_of(match[group] or match[0])
        kind = _KINDS.get(group, EntityKind.SETTING)
        entities.append(IREntity(kind, name, start, end, line, line + text.count("\n")))
    return entities
