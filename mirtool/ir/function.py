"""One function of the embedded IR. Each part of it is read when it is first asked for."""

from collections.abc import Callable, Mapping, Set
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from mirtool.ir import types
from mirtool.ir.attributes import attribute_value, header_attributes
from mirtool.ir.body import Body, IRBlock, IRLocal
from mirtool.ir.brackets import bracket_fault
from mirtool.ir.tokens import NAME, STRING, Name, group_end, keyword, name_of, spans_from, tokenize
from mirtool.lazy import regex

_UP_TO_ARGUMENTS = regex(rf'(?:[^"@;]++|{STRING}|;[^\n]*+)*+@(?P<name>{NAME})\s*+(?=(\()?)')
_UP_TO_PLAIN_BODY = regex(r"(?:[\s#\d]++|[a-oq-z_]\w*+|![a-z]++ !\d)*+(?=\{)")
_CONVENTION = regex(
    r"\w*cc|cc\d+|(?:amdgpu|ptx|spir)_\w+|aarch64_\w+|\w+_vector_cc|hhvm_c|riscv_vls_cc"
)
_SUBPROGRAM = regex(r"!dbg\s*!(\d{1,10})\b")
_PERSONALITY = regex(rf"{STRING}|{keyword('personality')}[^@]*+(?:@({NAME}))?")


class Outline(NamedTuple):
    """Where the parts of a function are, as offsets into its text. A missing part is empty."""

    name: Name
    name_start: int
    """The offset of the `@`."""
    arguments_start: int
    arguments_end: int
    """The bounds of the argument list, including its parentheses."""
    body_start: int
    body_end: int
    """The bounds of the body, including its braces."""


def function_name(code: str, start: int, end: int) -> Name:
    """The name of the function whose text lies between two offsets."""
    header = _UP_TO_ARGUMENTS.match(code, start, end)
    return name_of(header["name"]) if header else ""


def outline(text: str) -> Outline:
    """Find the parts of a `define` or a `declare`."""
    header = _UP_TO_ARGUMENTS.match(text)
    if header is None:
        return Outline("", *[len(text)] * 5)
    start = header.end()
    end = group_end(text, start) if header[2] else start
    body = _body_bounds(text, end) if text.startswith("define") else (len(text), len(text))
    return Outline(name_of(header["name"]), header.start("name") - 1, start, end, *body)


def _body_bounds(text: str, start: int) -> tuple[int, int]:
    """The body is the last group in braces, since prefix data and metadata can have braces too."""
    if text.endswith("}") and (plain := _UP_TO_PLAIN_BODY.match(text, start)):
        return plain.end(), len(text)
    bounds = len(text), len(text)
    for span in spans_from(text, start):
        if span.token.startswith(("uselistorder", "^")):
            break
        if span.token == "{":
            bounds = span.start, span.end
    return bounds


class IRFunction:
    """A function of the IR. Unnamed blocks and values have the numbers that llc gives them."""

    def __init__(
        self,
        text: str,
        group: Callable[[int], Mapping[str, str]] = lambda _: {},
        address_taken: Set[Name] = frozenset(),
    ) -> None:
        """`text` has no comments, and `group` gives the attributes that `#0` stands for."""
        self.text = text
        self.is_defined = text.startswith("define")
        self.address_taken = address_taken
        """The blocks that a `blockaddress` names."""
        self.outline = outline(text)
        self._group = group

    @property
    def _before_name(self) -> str:
        return self.text[: self.outline.name_start]

    @property
    def _after_arguments(self) -> str:
        return self.text[self.outline.arguments_end : self.outline.body_start]

    @property
    def calling_convention(self) -> str:
        """The convention as it is written, except that `cc 10` is `cc10`."""
        return _read_before_name(self._before_name)[0]

    @property
    def return_type(self) -> str | None:
        """The type of its result, without spaces."""
        return _read_before_name(self._before_name)[1]

    @property
    def returns_void(self) -> bool:
        return self.return_type == "void"

    @cached_property
    def attributes(self) -> dict[str, str]:
        """The function's own attributes, without quotes. One without a value maps to ''."""
        attributes: dict[str, str] = {}
        for span in header_attributes(
            self.text[: self.outline.body_start], self.outline.arguments_end
        ):
            if span.token[:1] == "#" and isinstance(number := name_of(span.token[1:]), int):
                attributes.update(self._group(number))
            else:
                attributes[span.token] = attribute_value(self.text, span)
        return attributes

    @property
    def personality(self) -> Name | None:
        names = filter(None, _PERSONALITY.findall(self._after_arguments))
        return next(map(name_of, names), None)

    @property
    def subprogram(self) -> int | None:
        """The id of its `!dbg` attachment."""
        found = _SUBPROGRAM.search(self._before_name + self._after_arguments)
        return int(found[1]) if found else None

    @property
    def arguments(self) -> list[Name]:
        return self.body.arguments

    @property
    def blocks(self) -> dict[Name, IRBlock]:
        """The blocks in order. The first is the entry block."""
        return self.body.blocks

    @property
    def values(self) -> dict[Name, IRLocal]:
        return self.body.values

    @cached_property
    def is_readable(self) -> bool:
        """Whether `blocks` and `values` are reliable: no bracket is stray, no opcode unknown."""
        return self.body.is_understood and bracket_fault(self.text) is None

    @cached_property
    def body(self) -> Body:
        body, parts = Body(self.address_taken), self.outline
        body.read_arguments(self.text, parts.arguments_start + 1, parts.arguments_end - 1)
        if parts.body_start < parts.body_end:
            is_closed = self.text.endswith("}", 0, parts.body_end)
            body.read_blocks(self.text, parts.body_start + 1, parts.body_end - is_closed)
        return body


@cache
def dummy_function() -> IRFunction:
    """The stand-in that llc creates for each machine function of a file without IR."""
    return IRFunction("define void @f() { entry: unreachable }")


@lru_cache(maxsize=256)
def _read_before_name(text: str) -> tuple[str, str | None]:
    """The calling convention and the type of the result."""
    tokens = tokenize(text)
    at = next((at for at, token in enumerate(tokens) if _CONVENTION.fullmatch(token)), None)
    convention = "ccc" if at is None else "".join(tokens[at : at + 1 + (tokens[at] == "cc")])
    return convention, types.first_type(text)
