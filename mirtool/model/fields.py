"""What all nodes of the model share: comments, source text, and the shape of their JSON."""

import dataclasses
import os
import re
from enum import StrEnum
from operator import not_
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue, SkipJsonSchema
from pydantic_core import CoreSchema, core_schema

from mirtool.files import plain_text
from mirtool.records import dataclass

T = TypeVar("T")


def is_none(value: object) -> bool:
    return value is None


Sparse = Annotated[T, Field(exclude_if=not_)]
"""A field that JSON leaves out when it is false, zero or empty."""
Maybe = Annotated[T | None, Field(exclude_if=is_none)]
"""A field that JSON leaves out when it is None."""
Unstored = Annotated[SkipJsonSchema[T], Field(exclude=True)]
"""A field that records a node's source. It is neither exported nor compared."""


class _TextIfLarge:
    """JSON holds an integer beyond 53 bits as a string, since jq and JavaScript would round it."""

    _DIGITS = "^-?[1-9][0-9]{15,3999}$"

    def __get_pydantic_core_schema__(self, source: Any, inner: GetCoreSchemaHandler) -> CoreSchema:
        writer = core_schema.plain_serializer_function_ser_schema(self._write, when_used="json")
        return core_schema.no_info_before_validator_function(
            self._read, inner(source), serialization=writer
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, inner: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return {"anyOf": [inner(schema), {"type": "string", "pattern": self._DIGITS}]}

    def _read(self, value: object) -> object:
        return int(value) if isinstance(value, str) and re.match(self._DIGITS, value) else value

    def _write(self, value: object) -> object:
        return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


TEXT_IF_LARGE = _TextIfLarge()
Wide = Annotated[int, TEXT_IF_LARGE]
"""An integer that can have 64 bits or more."""


class Refers(StrEnum):
    """What a key of the header, or an attachment of an instruction, refers to."""

    PHYSICAL = "a physical register, such as '$r0'"
    VIRTUAL = "a numbered virtual register, such as '%0'"
    REGISTER = "a physical or a numbered virtual register"
    BLOCK = "a block, such as '%bb.0'"
    STACK = "a stack object, such as '%stack.0'"
    STACK_POSITION = "a stack object by its position in its list, such as '%stack.0'"
    METADATA = "metadata, such as '!7'"
    LOCATION = "a debug location, such as '!7'"
    SYMBOL = "a symbol, such as '<mcsymbol .Lhere>'"
    GLOBAL = "the name of a global of the IR"
    IR_VALUE = "the name of a value of the IR function"
    IR = "LLVM IR, which can name globals and metadata"


class Node:
    """The base of the dataclasses. Its `repr` leaves out the fields that have their default."""

    __slots__ = ()
    __pydantic_config__ = ConfigDict(extra="forbid")

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={value!r}"
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if field.compare and (value := getattr(self, field.name)) != field.default
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class FrozenNode(Node):
    """An immutable node. Equal operands share one object, and so do deep copies."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True, slots=True, repr=False)
class Comments(FrozenNode):
    """The comments of one line, each with its `;` or `#`."""

    above: Sparse[tuple[str, ...]] = ()
    trailing: Maybe[str] = None

    def __bool__(self) -> bool:
        return bool(self.above or self.trailing)

    def lines(self) -> tuple[str, ...]:
        """All of the comments, as lines of their own."""
        return (*self.above, self.trailing) if self.trailing else self.above


NO_COMMENTS = Comments()


class Source:
    """The text that a module was read from."""

    __slots__ = ("comments", "comments_end", "ir", "lines", "path", "text")

    def __init__(self, text: str, path: str | os.PathLike[str] | None = None) -> None:
        self.text = text
        self.path = Path(path) if path and path != "-" else None
        """The file that holds the text, if there is one."""
        self.lines = plain_text(text).split("\n")
        """The lines without their ends, and without a byte order mark."""
        self.ir: str | None = None
        self.comments: list[str] = []
        self.comments_end = 0
        """The parser records the IR, the leading comments and their last line, to detect edits."""

    @property
    def newline(self) -> str:
        """The line end of the first line. In YAML a lone carriage return also ends a line."""
        end = re.search(r"\r\n?|\n", self.text)
        return end[0] if end else "\n"

    @property
    def mark(self) -> str:
        """Its byte order mark, if it has one."""
        return "\ufeff" if self.text.startswith("\ufeff") else ""

    def raw_lines(self) -> list[str]:
        """The lines with their ends, and without a byte order mark."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.text.removeprefix("\ufeff"))

    def line(self, number: int) -> str:
        """The line of that number, counted from 1; empty if there is none."""
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def __deepcopy__(self, memo: object) -> Self:
        return self
