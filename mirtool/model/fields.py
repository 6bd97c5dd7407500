"""What all nodes of the model share: comments, source text, and the shape of their JSON."""

import dataclasses
import os
import re
from dataclasses import dataclass
from operator import not_
from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

T = TypeVar("T")


def is_none(value: object) -> bool:
    return value is None


Sparse = Annotated[T, Field(exclude_if=not_)]
"""A field that JSON leaves out when it is false, zero or empty."""
Maybe = Annotated[T | None, Field(exclude_if=is_none)]
"""A field that JSON leaves out when it is None."""
Unstored = Annotated[SkipJsonSchema[T], Field(exclude=True)]
"""A field about where a node came from. It is neither exported nor compared."""


class Node:
    """The base of the dataclasses. Its `repr` shows only the fields that say something."""

    __slots__ = ()
    __pydantic_config__ = ConfigDict(extra="forbid")

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={value!r}"
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if field.compare and (value := getattr(self, field.name)) != field.default
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class Value(Node):
    """An immutable node. One object stands for every use of a spelling, copies included."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True, slots=True, repr=False)
class Comments(Value):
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

    __slots__ = ("lines", "path", "text")

    def __init__(self, text: str, path: str | os.PathLike[str] | None = None) -> None:
        self.text = text
        self.path = Path(path) if path and path != "-" else None
        """The file that holds the text, if there is one."""
        plain = text.removeprefix("\ufeff")
        if "\r" in plain:
            plain = plain.replace("\r\n", "\n").replace("\r", "\n")
        self.lines = plain.split("\n")
        """The lines without their ends, and without a byte order mark."""

    @property
    def newline(self) -> str:
        """How its first line ends. To YAML a lone carriage return ends a line too."""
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
