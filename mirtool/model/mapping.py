"""The base of the YAML mappings, and what mirtool knows about each of their keys."""

from collections.abc import Mapping
from functools import cache
from operator import not_
from typing import Annotated, Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, JsonValue
from pydantic_core import CoreSchema, core_schema

from mirtool.model.fields import TEXT_IF_LARGE, Comments, Refers, Unstored, is_none
from mirtool.records import dataclass


@dataclass(frozen=True, slots=True)
class Range:
    """The integers that a key takes."""

    low: int
    high: int
    decimal: bool = False
    """Whether llc reads the number as decimal even if it has a leading zero."""

    def __get_pydantic_core_schema__(self, source: Any, inner: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.int_schema(ge=self.low, le=self.high)


U16 = Annotated[int, Range(0, 2**16 - 1)]
U32 = Annotated[int, Range(0, 2**32 - 1)]
U64 = Annotated[int, Range(0, 2**64 - 1), TEXT_IF_LARGE]
I32 = Annotated[int, Range(-(2**31), 2**31 - 1)]
I64 = Annotated[int, Range(-(2**63), 2**63 - 1), TEXT_IF_LARGE]
Alignment = Annotated[int, Range(0, 2**64 - 1, decimal=True), TEXT_IF_LARGE]


@dataclass(frozen=True, slots=True)
class Key:
    """One key of a YAML mapping. `mirtool.dialect` says which LLVM versions have it."""

    name: str
    default: object = None
    """The value that llc takes when the key is absent; None if no written value is equivalent."""
    target: str | None = None
    """The only target that knows the key."""
    flow: bool = False
    """Whether llc prints the list on one line, in brackets."""
    bare: bool = False
    """Whether llc prints the text without quotes, whatever it is."""
    refers: Refers | None = None
    """What the key's text, or each entry of its list, refers to."""


def key(name: str, default: object = None, *, required: bool = False, **facts: Any) -> Any:
    """Declare the field of the key `name`. It is None while the key is absent."""
    field = Field(alias=name) if required else Field(None, alias=name, exclude_if=is_none)
    field.metadata.append(Key(name, default, **facts))  # type: ignore[union-attr]
    return field


class YamlMapping(BaseModel):
    """A mapping of the header. Fields are named in snake case, with LLVM's keys as aliases."""

    model_config = ConfigDict(
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        arbitrary_types_allowed=True,
        defer_build=True,  # Reading MIR needs no validator, and building them all is slow.
    )
    flow: ClassVar[bool] = False
    """Whether llc prints the mapping on one line, in braces."""

    unknown: dict[str, JsonValue] = Field(default_factory=dict, exclude_if=not_, repr=False)
    """The keys that mirtool does not know, with their scalars as text."""
    comments: dict[str, Comments] = Field(default_factory=dict, exclude_if=not_, repr=False)
    """The comments by key. A list entry's are under `-`, and a document's under `---`."""
    lines: Unstored[dict[str, int]] = Field(default_factory=dict, repr=False)
    """The source line of each key, named as in `comments`."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        ours, theirs = self.__dict__, other.__dict__
        return all(ours[name] == theirs[name] for name in stored_fields(type(self)))

    def __repr_args__(self) -> list[tuple[str | None, Any]]:
        return [(name, value) for name, value in super().__repr_args__() if value is not None]

    def line_of(self, name: str) -> int:
        """The source line of the key `name`, else of the mapping; 0 if it was not read."""
        return self.lines.get(name) or min(self.lines.values(), default=0)


@cache
def keys_of(model: type[YamlMapping]) -> Mapping[str, Key]:
    """The keys of a mapping by the name of their field, in llc's order."""
    return {
        name: fact
        for name, field in model.model_fields.items()
        for fact in field.metadata
        if isinstance(fact, Key)
    }


def nested_mappings(mapping: YamlMapping) -> list[YamlMapping]:
    """The mappings that are values of its keys, or entries of its lists."""
    found: list[YamlMapping] = []
    state = mapping.__dict__
    for field in nested_fields(type(mapping)):
        if (value := state[field]) and not isinstance(value, str):
            found += value if isinstance(value, list) else (value,)
    return found


@cache
def nested_fields(model: type[YamlMapping]) -> dict[str, type[YamlMapping]]:
    """The fields that can hold a mapping, or a list of mappings, each with the mapping's model."""
    types: dict[str, Any] = {name: field.annotation for name, field in model.model_fields.items()}
    return {name: inner for name in keys_of(model) if (inner := _held(types[name]))}


@cache
def _held(annotation: object) -> type[YamlMapping] | None:
    if isinstance(annotation, type) and issubclass(annotation, YamlMapping):
        return annotation
    return next(filter(None, map(_held, get_args(annotation))), None)


@cache
def stored_fields(model: type[BaseModel]) -> tuple[str, ...]:
    """The fields that are exported and compared: all but the source text and its line numbers."""
    return tuple(name for name, field in model.model_fields.items() if not field.exclude)
