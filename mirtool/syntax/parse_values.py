"""Parse the values that operands, memory operands and labels are made of."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from mirtool.lazy import regex
from mirtool.model import DILocation, LowLevelType
from mirtool.model.names import unquote
from mirtool.model.types import TypeKind
from mirtool.syntax.keywords import LOCATION_FIELDS
from mirtool.syntax.tokens import Cursor

T = TypeVar("T")

MAX_INLINING_DEPTH = 64
"""How deep `!DILocation(inlinedAt: !DILocation(...))` may nest."""

_ELEMENT = regex(r"(s|p|i|f|bf)([0-9]{1,9})")
_shared_type = lru_cache(maxsize=4096)(LowLevelType)


def parse_list(cursor: Cursor, item: Callable[[Cursor], T]) -> tuple[T, ...]:
    """Parse one or more items, separated by commas."""
    items = [item(cursor)]
    while cursor.accept(","):
        items.append(item(cursor))
    return tuple(items)


def parse_arguments(
    cursor: Cursor, item: Callable[[Cursor], T], optional: bool = False
) -> tuple[T, ...]:
    """A list in parentheses, which may be empty if it is `optional`."""
    cursor.expect("(")
    items = () if optional and cursor.token == ")" else parse_list(cursor, item)
    cursor.expect(")", "or ','")
    return items


def parse_type(cursor: Cursor) -> LowLevelType:
    """`s32`, `p0`, `<4 x s32>` or `<vscale x 4 x s32>`."""
    if not cursor.accept("<"):
        return _shared_type(*_parse_element(cursor, smallest=0))
    scalable = cursor.accept("vscale")
    if scalable:
        cursor.expect("x", "after 'vscale'")
    lanes = cursor.integer("the number of elements", 1, 2**16 - 1)
    cursor.expect("x", "after the number of elements")
    kind, number = _parse_element(cursor, smallest=1)
    cursor.expect(">", "to close the vector type")
    return _shared_type(kind, number, lanes, scalable)


def _parse_element(cursor: Cursor, smallest: int) -> tuple[TypeKind, int]:
    match = _ELEMENT.fullmatch(cursor.token)
    if not match:
        raise cursor.expected("a type such as s32, p0 or <4 x s32>")
    kind, number = cast(TypeKind, match[1]), int(match[2])
    if kind == "p" and number >= 2**24:
        raise cursor.mistake("an address space must fit in 24 bits")
    if kind != "p" and not smallest <= number < 2**16:
        raise cursor.mistake("a type's size must be between 1 and 65535 bits")
    cursor.take()
    return kind, number


def parse_offset(cursor: Cursor) -> int:
    """`+ 8`, `- 8` or nothing."""
    if cursor.token not in ("+", "-"):
        return 0
    sign = -1 if cursor.take() == "-" else 1
    return sign * cursor.integer("an offset", -(2**63), 2**63)


def parse_alignment(cursor: Cursor) -> int:
    value = cursor.integer("an alignment", 0, 2**64 - 1)
    if value.bit_count() != 1:
        raise cursor.mistake(f"the alignment {value} is not a power of two", cursor.index - 1)
    return value


def parse_lane_mask(cursor: Cursor) -> int:
    return cursor.integer("a lane mask", 0, 2**1024 - 1, hex=True)


def parse_physical_register(cursor: Cursor) -> str:
    if not cursor.token.startswith("$"):
        raise cursor.expected("a physical register, which starts with '$'")
    return cursor.take()


def parse_string(cursor: Cursor, what: str) -> str:
    if len(cursor.token) < 2 or cursor.token[0] != '"':
        raise cursor.expected(f"{what} in double quotes")
    return unquote(cursor.take())


def parse_ir_name(cursor: Cursor, prefix: str, what: str) -> str | int:
    """The name or the slot in a token such as `@f`, `%ir.0` or `%ir-block."a b"`."""
    if not cursor.token.startswith(prefix) or cursor.token == prefix:
        raise cursor.expected(what)
    spelling = cursor.token[len(prefix) :]
    name = cursor.slot(spelling) if spelling.isdigit() else unquote(spelling)
    cursor.take()
    return name


def parse_global_name(cursor: Cursor) -> str | int:
    return parse_ir_name(cursor, "@", "a global, such as @f")


def parse_ir_block(cursor: Cursor) -> str | int:
    return parse_ir_name(cursor, "%ir-block.", "an IR block, such as %ir-block.entry")


def parse_numbered(cursor: Cursor, prefix: str, what: str) -> tuple[int, str | None]:
    """The number, and the name if there is one, in a token such as `%bb.1.loop`."""
    digits, _, name = cursor.token[len(prefix) :].partition(".")
    if not cursor.token.startswith(prefix) or not digits.isdigit():
        raise cursor.expected(f"{what}, such as {prefix}0")
    number = cursor.slot(digits)
    cursor.take()
    return number, unquote(name) or None


def parse_symbol_name(cursor: Cursor) -> str:
    if not cursor.token.startswith("<mcsymbol "):
        raise cursor.expected("a symbol, such as <mcsymbol .Lhere>")
    return unquote(cursor.take()[len("<mcsymbol ") : -1])


def parse_metadata_id(cursor: Cursor) -> int:
    """`!7`."""
    if cursor.token == "<" and cursor.following.startswith("0x"):
        raise cursor.mistake(
            "this is an address, which llc prints for metadata that no IR refers to; "
            "put the node's id here"
        )
    if cursor.token == "!":  # llc lexes the number as a separate token.
        cursor.take()
        return cursor.integer("a metadata id")
    return parse_numbered(cursor, "!", "a metadata id")[0]


def parse_location(cursor: Cursor, depth: int = 0) -> int | DILocation:
    """`!7` or `!DILocation(line: 1, scope: !4)`."""
    start = cursor.index
    if not cursor.accept("!DILocation"):
        return parse_metadata_id(cursor)
    if depth >= MAX_INLINING_DEPTH:
        raise cursor.mistake(f"locations nest deeper than the limit of {MAX_INLINING_DEPTH}", start)

    def parse_field(cursor: Cursor) -> tuple[str, Any]:
        keyword = cursor.choice("a field of DILocation", LOCATION_FIELDS)
        cursor.expect(":")
        value: object
        if keyword == "inlinedAt":
            value = parse_location(cursor, depth + 1)
        elif keyword in ("scope", "irlayers"):
            value = parse_metadata_id(cursor)
        elif keyword == "isImplicitCode":
            value = cursor.choice("'true' or 'false'", ("true", "false")) == "true"
        else:
            value = cursor.integer("a number", 0, 2**64 - 1)
        return LOCATION_FIELDS[keyword], value

    fields = dict(parse_arguments(cursor, parse_field, optional=True))
    for required in ("line", "scope"):
        if required not in fields:
            raise cursor.mistake(f"a DILocation needs a '{required}'", start)
    return DILocation(**fields)
