"""Turn the YAML tree of a function's header into its models.

In LLVM the key decides the type of a scalar, so `name: 010` is a name and `size: 010` is eight. The
readers are therefore derived from the models' annotations.
"""

from collections.abc import Callable, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, JsonValue

from mirtool.diagnostics import Diagnostic, Severity, did_you_mean
from mirtool.lazy import regex
from mirtool.model.mapping import Range, YamlMapping, keys_of
from mirtool.syntax.yaml_tree import Pairs, YamlMistake, YamlNode

M = TypeVar("M", bound=YamlMapping)
Read = Callable[["HeaderReader", YamlNode, str], Any]

BOOLEANS = {
    spelling: value
    for value, words in ((True, ("true", "yes", "on", "y")), (False, ("false", "no", "off", "n")))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
NULLS = (None, "null", "Null", "NULL", "~")
_INTEGER = regex(r"-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0o[0-7]+|(0[0-7]+)|0|[1-9][0-9]{0,99})")
_SET_STATE = vars(BaseModel)["__dict__"].__set__
_SET_FIELDS_SET = vars(BaseModel)["__pydantic_fields_set__"].__set__
_SET_EXTRA = vars(BaseModel)["__pydantic_extra__"].__set__
_SET_PRIVATE = vars(BaseModel)["__pydantic_private__"].__set__


class HeaderReader:
    """Reads one document. A value that is wrong is reported and left out."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []

    def report(self, code: str, message: str, line: int, column: int) -> None:
        self.diagnostics.append(Diagnostic(Severity.ERROR, code, message, line, column))

    def mapping(self, model: type[M], node: YamlNode, name: str, is_entry: bool = False) -> M:
        """Read a mapping. Raises `YamlMistake` if the node is not one, or lacks a required key."""
        pairs = Pairs() if node.value is None else node.value
        if not isinstance(pairs, Pairs):
            raise _wrong(node, name, "a mapping of keys to values")
        plan = _plan(model)
        mapping = blank_mapping(model)
        if is_entry:
            mapping.lines["-"] = node.line
        for key, value in self.entries(pairs, mapping.lines):
            if key in plan.readers:
                field, read = plan.readers[key]
                mapping.__dict__[field] = self.attempt(read, value, key)
            else:
                field, mapping.unknown[key] = "unknown", self.untyped(value)
            mapping.model_fields_set.add(field)
        for required, field in plan.required:
            if mapping.__dict__[field] is None:
                if required in mapping.lines:
                    raise _Reported
                hint = did_you_mean(required, mapping.unknown).replace(
                    "did you mean", "is it misspelt as"
                )
                message = f"'{name}' needs the key '{required}'{hint}"
                raise YamlMistake(message, node.line, node.column)
        return mapping

    def lone_key(
        self, model: type[YamlMapping], key: YamlNode, value: YamlNode
    ) -> tuple[str | None, Any]:
        """Read one key, and return its field and value. The field is None for an unknown key."""
        name = str(key.value)
        field, read = _plan(model).readers.get(name, (None, None))
        return field, read and self.attempt(read, value, name)

    def entries(self, pairs: Pairs, lines: dict[str, int]) -> Iterator[tuple[str, YamlNode]]:
        """Yield each key with its value, and record its line in `lines`. Bad keys are reported."""
        for key, value in pairs:
            name = key.value
            if not isinstance(name, str):
                self.report("invalid-value", "a key must be a plain word", key.line, key.column)
            elif name in lines:
                message = f"the key '{name}' is on line {lines[name]} already"
                self.report("duplicate-key", message, key.line, key.column)
            else:
                lines[name] = key.line
                yield name, value

    def untyped(self, node: YamlNode) -> JsonValue:
        """The value of a key that the model does not know."""
        if isinstance(node.value, Pairs):
            return {key: self.untyped(value) for key, value in self.entries(node.value, {})}
        if isinstance(node.value, list):  # LLVM reads an empty entry as a mapping with no keys.
            return [{} if item.value is None else self.untyped(item) for item in node.value]
        return node.value

    def attempt(self, read: Read, node: YamlNode, name: str) -> Any:
        """Call `read`. If it fails, report the mistake and return None."""
        try:
            return read(self, node, name)
        except YamlMistake as mistake:
            self.report("invalid-value", mistake.message, mistake.line, mistake.column)
        except _Reported:
            pass
        return None


class _Reported(Exception):
    """A mapping must be left out, because of an error that has been reported already."""


class _Plan(NamedTuple):
    readers: dict[str, tuple[str, Read]]
    required: list[tuple[str, str]]
    blank: dict[str, object]


@cache
def _plan(model: type[YamlMapping]) -> _Plan:
    plan = _Plan({}, [], {})
    keys = keys_of(model)
    for name, field in model.model_fields.items():
        plan.blank[name] = None if name in keys else field.default
        if name in keys:
            ranges = [fact for fact in field.metadata if isinstance(fact, Range)]
            read = _integer(ranges[0]) if ranges else _reader(field.annotation)
            if field.is_required():
                plan.required.append((keys[name].name, name))
            elif keys[name].default is None:
                read = _optional(read)
            plan.readers[keys[name].name] = name, read
    return plan


def blank_mapping(model: type[M]) -> M:
    """A mapping with no keys."""
    state = {**_plan(model).blank, "unknown": {}, "comments": {}, "lines": {}}
    return mapping_with(model, state, set())


def mapping_with(model: type[M], state: dict[str, Any], given: set[str]) -> M:
    """Like `model_construct(given, **state)` for a complete state, but ten times as quick."""
    mapping = model.__new__(model)
    _SET_STATE(mapping, state)
    _SET_FIELDS_SET(mapping, given)
    _SET_EXTRA(mapping, None)
    _SET_PRIVATE(mapping, None)
    return mapping


def _reader(annotation: Any, is_entry: bool = False) -> Read:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        readers = [_reader(choice) for choice in arguments if choice is not NoneType]
        return readers[0] if len(readers) == 1 else _text_or_list(*readers)
    if origin is Annotated:
        return _integer(arguments[1])
    if origin is Literal:
        return _one_of(arguments)
    if origin is list:
        return _list(_reader(arguments[0], is_entry=True))
    if origin is dict:
        return _dictionary(_reader(arguments[1]))
    if issubclass(annotation, YamlMapping):
        return lambda reader, node, name: reader.mapping(annotation, node, name, is_entry)
    return _boolean if annotation is bool else _text


def _wrong(node: YamlNode, name: str, wanted: str, hint: str = "") -> YamlMistake:
    value = node.value
    if isinstance(value, str):
        found = repr(value[:40])
    else:
        found = "nothing" if value is None else "a mapping" if type(value) is Pairs else "a list"
    return YamlMistake(f"'{name}' takes {wanted}, not {found}{hint}", node.line, node.column)


def _text(reader: HeaderReader, node: YamlNode, name: str) -> str:
    if not isinstance(node.value, str):
        raise _wrong(node, name, "text")
    return node.value


def _boolean(reader: HeaderReader, node: YamlNode, name: str) -> bool:
    if not isinstance(node.value, str) or node.value not in BOOLEANS:
        raise _wrong(node, name, "true or false")
    return BOOLEANS[node.value]


def _integer(allowed: Range) -> Read:
    def read(reader: HeaderReader, node: YamlNode, name: str) -> int:
        text = node.value if isinstance(node.value, str) else ""
        if allowed.decimal:
            text = (text.lstrip("0") or text[:1]) if text.isdigit() else ""
        match = _INTEGER.fullmatch(text)
        if not match:
            raise _wrong(node, name, "a whole number")
        value = int(text, 8 if match[1] else 0)
        if not allowed.low <= value <= allowed.high:
            raise _wrong(node, name, f"a number from {allowed.low} to {allowed.high}")
        return value

    return read


def _one_of(choices: tuple[str, ...]) -> Read:
    def read(reader: HeaderReader, node: YamlNode, name: str) -> str:
        text = _text(reader, node, name)
        if text not in choices:
            raise _wrong(node, name, f"one of {', '.join(choices)}", did_you_mean(text, choices))
        return text

    return read


def _optional(read: Read) -> Read:
    """LLVM lets a key that has no default value say `<none>`."""
    return lambda reader, node, name: None if node.value == "<none>" else read(reader, node, name)


def _text_or_list(read_text: Read, read_list: Read) -> Read:
    def read(reader: HeaderReader, node: YamlNode, name: str) -> Any:
        return (read_text if isinstance(node.value, str) else read_list)(reader, node, name)

    return read


def _list(read_item: Read) -> Read:
    def read(reader: HeaderReader, node: YamlNode, name: str) -> list[Any]:
        if node.value in NULLS:
            return []
        if type(node.value) is not list:
            raise _wrong(node, name, "a list")
        items = (reader.attempt(read_item, item, name) for item in node.value)
        return [item for item in items if item is not None]

    return read


def _dictionary(read_value: Read) -> Read:
    def read(reader: HeaderReader, node: YamlNode, name: str) -> dict[str, Any]:
        pairs = Pairs() if node.value is None else node.value
        if not isinstance(pairs, Pairs):
            raise _wrong(node, name, "a mapping of keys to values")
        return {key: read_value(reader, value, name) for key, value in reader.entries(pairs, {})}

    return read
