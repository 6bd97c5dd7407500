"""Where each function names its registers, blocks and table entries.

The model has no columns, and leaves out the lines that it cannot parse, so this reads the text.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from mirtool.edit.renaming import NUMBERED_KINDS
from mirtool.lsp.positions import LineSpan
from mirtool.model import Function, Module
from mirtool.model.fields import Source
from mirtool.model.header import TableEntry
from mirtool.model.mapping import YamlMapping, keys_of, nested_fields
from mirtool.model.references import LOCAL_KINDS
from mirtool.syntax import tokenize
from mirtool.syntax.documents import Document, split_documents
from mirtool.syntax.parse_function import FunctionText, split_function
from mirtool.syntax.parse_header import HeaderReader
from mirtool.syntax.parse_operands import starts_register
from mirtool.syntax.yaml_tree import Pairs, YamlNode

_NAME = re.compile(
    rf"(?P<table>%(?:{NUMBERED_KINDS})\.|bb\.|%)0*(?P<number>\d+)"
    r"|[%$][-\w$]+\Z",
    re.ASCII,
)


class Usage(Enum):
    """What an occurrence does with its name."""

    USE = auto()
    DEFINITION = auto()
    """A label, a register that is written, or a live-in."""
    ENTRY = auto()
    """The `id` of an entry in one of the header's tables."""


class Occurrence(NamedTuple):
    """One place where a name is written."""

    name: str
    """The name as an operand spells it, without any IR name: `%bb.1` for the label `bb.1.loop`."""
    span: LineSpan
    kind: Usage = Usage.USE


class Scope:
    """The document of one function."""

    def __init__(self, source: Source, document: Document, functions: dict[int, Function]) -> None:
        self._source = source
        self._document = document
        self.lines = document.span
        self.function = next((functions[n] for n in self.lines if n in functions), None)
        """The parsed function, or None while its header cannot be read."""

    @cached_property
    def _parts(self) -> FunctionText:
        return split_function(self._source, self._document, HeaderReader())

    @cached_property
    def body(self) -> range:
        """The lines of its body. It is empty if the body is folded or quoted YAML text."""
        _, _, lines, first = self._parts
        in_place = all(self._source.line(n).endswith(text) for n, text in enumerate(lines, first))
        return range(first, min(first + len(lines), self.lines.stop) if in_place else first)

    @property
    def is_complete(self) -> bool:
        """Whether `occurrences` is sure to miss none, which a renaming needs."""
        return self._parts.header is not None and bool(self.body or not any(self._parts.body))

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        """Every place where a name is written, in the order of the text."""
        header = self._parts.header
        found = list(self._in_header(header, Function)) if header else []
        for number in self.body:
            found += _in_line(self._source.line(number), number)
        return sorted(found, key=lambda mention: mention.span)

    def occurrences_of(self, name: str) -> list[Occurrence]:
        return [mention for mention in self.occurrences if mention.name == name]

    def definitions_of(self, name: str) -> list[Occurrence]:
        """A name's definitions in the body, or else its entry in the header."""
        mentions = self.occurrences_of(name)
        definitions = [each for each in mentions if each.kind is Usage.DEFINITION]
        return definitions or [each for each in mentions if each.kind is Usage.ENTRY]

    def occurrence_at(self, line: int, offset: int) -> Occurrence | None:
        """The name at a position, which may be in the IR name of `%bb.1.loop`."""
        tokens = tokenize(self._source.line(line)) if line in self.body else []
        ends = {token.start: token.end for token in tokens}
        for mention in self.occurrences:
            span = mention.span
            if span.line == line and span.start <= offset <= ends.get(span.start, span.end):
                return mention
        return None

    def _in_header(self, node: YamlNode, model: type[YamlMapping]) -> Iterator[Occurrence]:
        """The mentions in a mapping of that model, or in a list of them."""
        if type(node.value) is list:
            for item in node.value:
                yield from self._in_header(item, model)
        if not isinstance(node.value, Pairs):
            return
        values = {key.value: value for key, value in node.value if isinstance(key.value, str)}
        for field, key in keys_of(model).items():
            if (value := values.get(key.name)) is None:
                continue
            if inner := nested_fields(model).get(field):
                yield from self._in_header(value, inner)
            for text, span in self._texts(value):
                if field == "id" and issubclass(model, TableEntry):
                    if number := _yaml_number(text):
                        yield Occurrence(model.prefix + number, span, Usage.ENTRY)
                elif key.refers in LOCAL_KINDS and (mention := _mention(text, *span[:2])):
                    yield mention

    def _texts(self, node: YamlNode) -> Iterator[tuple[str, LineSpan]]:
        """The text and span of a scalar, or of each in a list, unless YAML's escapes hide it."""
        for item in node.value if type(node.value) is list else [node]:
            if isinstance(item.value, str) and (text := item.value.strip()):
                start = self._source.line(item.line).find(text, item.column - 1)
                if start >= 0:
                    yield text, LineSpan(item.line, start, start + len(text))


def find_scopes(source: Source, module: Module) -> list[Scope]:
    """A scope for each function's document, even one that the parser gave up on."""
    functions = {function.line_of("name"): function for function in module.functions}
    documents = split_documents(source.lines)
    return [Scope(source, each, functions) for each in documents if each.is_function]


def _in_line(line: str, number: int) -> Iterator[Occurrence]:
    tokens = tokenize(line)
    texts = [token.text for token in tokens]
    # An `=` inside a metadata node or the like is no assignment, and has no register before it.
    equals = texts.index("=") if "=" in texts else -1
    is_def = False
    for index, (text, start) in enumerate(tokens):
        if text.startswith("bb.") and index > 0:
            continue
        if mention := _mention(text, number, start):
            defines = is_def or index < equals or text[0] == "b" or texts[0] == "liveins"
            yield mention._replace(kind=Usage.DEFINITION) if defines else mention
        is_flag = not mention and starts_register(text)
        is_def = is_flag and (is_def or text in ("def", "implicit-def"))


def _mention(text: str, line: int, start: int) -> Occurrence | None:
    match = _NAME.match(text)
    if match is None or text == "$noreg":
        return None
    name = f"%{match['table'].lstrip('%')}{match['number']}" if match["table"] else text
    return Occurrence(name, LineSpan(line, start, start + match.end()))


def _yaml_number(text: str) -> str | None:
    """An `id` in decimal. To LLVM a leading zero makes it octal."""
    try:
        return str(int(text, 8 if text.isdigit() and text[0] == "0" else 0))
    except ValueError:
        return None
