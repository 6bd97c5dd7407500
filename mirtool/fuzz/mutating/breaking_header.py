"""The edits that each aim at one rule of a function's header."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from mirtool.fuzz.mutating.subject import Subject
from mirtool.model.mapping import YamlMapping, keys_of, nested_mappings
from mirtool.reduce.details import PROPERTY_FIELDS

_TABLES = ("stack", "fixed_stack", "constants", "jump_table", "frame_info", "registers")
_NUMBERS = (0, 1, 2, 3, -1, 64, 2**16, 2**31, 2**32)
_REFERENCES = ("", "$noreg", "%0", "%99", "%bb.0", "%bb.99", "%stack.0", "%stack.99", "!0", "!999")


class _Slot(NamedTuple):
    """A key that is present."""

    mapping: YamlMapping
    field: str
    value: Any


def _slots(mapping: YamlMapping) -> Iterator[_Slot]:
    for field in keys_of(type(mapping)):
        if field != "body" and (value := getattr(mapping, field)) is not None:
            yield _Slot(mapping, field, value)
    for inner in nested_mappings(mapping):
        yield from _slots(inner)


def _slot(subject: Subject, fits: Callable[[Any], object]) -> _Slot:
    return subject.pick([slot for slot in _slots(subject.function) if fits(slot.value)])


def _flip_property(subject: Subject) -> None:
    name = subject.pick(PROPERTY_FIELDS)
    setattr(subject.function, name, not getattr(subject.function, name))


def _flip_header_flag(subject: Subject) -> None:
    mapping, field, value = _slot(subject, lambda value: type(value) is bool)
    setattr(mapping, field, not value)


def _change_header_number(subject: Subject) -> None:
    mapping, field, _ = _slot(subject, lambda value: type(value) is int)
    setattr(mapping, field, subject.pick(_NUMBERS))


def _change_header_reference(subject: Subject) -> None:
    """Refer to another kind of thing, to nothing, or to a register of the body."""
    mapping, field, _ = _slot(subject, lambda value: str(value).startswith(("$", "%", "!")))
    is_register = subject.dice.one_in(3)
    new = subject.register()[1].name if is_register else subject.pick(_REFERENCES)
    setattr(mapping, field, new)


def _drop_header_table(subject: Subject) -> None:
    function = subject.function
    setattr(function, subject.pick([name for name in _TABLES if getattr(function, name)]), None)


def _entries(subject: Subject) -> list[object]:
    entries: list[object] = _slot(subject, lambda value: type(value) is list and value).value
    return entries


def _drop_header_entry(subject: Subject) -> None:
    entries = _entries(subject)
    del entries[subject.dice.below(len(entries))]


def _repeat_header_entry(subject: Subject) -> None:
    entries = _entries(subject)
    entries.append(deepcopy(subject.pick(entries)))


BREAKING_HEADER: tuple[Callable[[Subject], None], ...] = (
    *(_flip_property, _flip_header_flag, _change_header_number, _change_header_reference),
    *(_drop_header_table, _drop_header_entry, _repeat_header_entry),
)
