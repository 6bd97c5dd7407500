"""The references in a function's header and attachments. The model's fields declare them."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from mirtool.model.body import ATTACHMENT_KINDS, ATTACHMENTS, Instruction
from mirtool.model.fields import Refers
from mirtool.model.header import TableEntry
from mirtool.model.mapping import Key, YamlMapping, keys_of, nested_fields
from mirtool.model.module import Function
from mirtool.records import getter

LOCAL_KINDS = (Refers.PHYSICAL, Refers.VIRTUAL, Refers.REGISTER, Refers.BLOCK, Refers.STACK)
"""The references that name a register, block or stack object as an operand does."""


class HeaderReference(NamedTuple):
    """A text in a header that names something, such as the `'%bb.1'` of a jump table."""

    mapping: YamlMapping
    field: str
    key: Key
    """`key.refers` says what kind of thing the text should name."""
    text: str


def header_references(mapping: YamlMapping) -> list[HeaderReference]:
    """The references in a function's header, or in a part of one, in the order of llc's keys.

    A key that has its default value, such as `''`, refers to nothing.
    """
    found: list[HeaderReference] = []
    _collect([mapping], found)
    return found


def _collect(mappings: list[YamlMapping], found: list[HeaderReference]) -> None:
    """Append the references of some mappings, which must all be of one class."""
    keys = _leading_to_references(type(mappings[0]))
    for mapping in mappings:
        state = mapping.__dict__
        for field, key in keys:
            value = state[field]
            if value is None or value == key.default:
                continue
            items = value if type(value) is list else [value]
            if items and not isinstance(items[0], str):
                _collect(items, found)
            else:
                found += [HeaderReference(mapping, field, key, item) for item in items]


@cache
def _leading_to_references(model: type[YamlMapping]) -> list[tuple[str, Key]]:
    nested = nested_fields(model)
    return [(field, key) for field, key in keys_of(model).items() if key.refers or field in nested]


REFERRING_FIELDS = tuple(field for field, _ in _leading_to_references(Function))
"""The fields of a function in which, or below which, a reference can stand."""


def rewrite_references(mapping: YamlMapping, change: Callable[[Refers, str], str]) -> None:
    """Replace each reference in a header with the result of `change(kind, text)`."""
    by_field = {(id(each.mapping), each.field): each for each in header_references(mapping)}
    for owner, field, key, _ in by_field.values():
        assert key.refers
        old = getattr(owner, field)
        if isinstance(old, str):
            setattr(owner, field, change(key.refers, old))
        else:
            setattr(owner, field, [change(key.refers, text) for text in old])


TABLE_FIELDS = ("registers", "stack", "fixed_stack", "constants", "jump_table")
_tables_of = attrgetter(*TABLE_FIELDS)


def table_entries(function: Function) -> Iterator[TableEntry]:
    """The registers, stack objects, constants and jump tables that the header defines."""
    *tables, jump_tables = _tables_of(function)
    return chain(*filter(None, (*tables, jump_tables and jump_tables.entries)))


attachments_of = getter(*ATTACHMENTS.values())
"""The values of an instruction's attachments, in the order of `ATTACHMENTS`."""
NO_ATTACHMENTS = attachments_of(Instruction(""))


def attached(instruction: Instruction, *kinds: Refers) -> Iterator[tuple[str, Any]]:
    """The keyword and value of each attachment that is present, or only of the given kinds."""
    values = attachments_of(instruction)
    if values != NO_ATTACHMENTS:
        for (keyword, kind), value in zip(ATTACHMENT_KINDS.items(), values, strict=True):
            if value is not None and (not kinds or kind in kinds):
                yield keyword, value
