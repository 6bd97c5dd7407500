"""The records of `llvm-tblgen --dump-json`, streamed, and cut down to what the import reads."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ijson

from mirtool.diagnostics import MirtoolError
from mirtool.tablegen.dag import Dag, parse_dag

Value = int | str | tuple["Value", ...] | None
"""A record is held as its name, and a dag as its text."""

Fields = Mapping[str, str]
"""By TableGen class: the names of some fields, with spaces between them."""


@dataclass(frozen=True, slots=True)
class Record:
    """One `def`. A field that it lacks, or leaves unset, reads as empty."""

    name: str
    classes: frozenset[str]
    places: tuple[str, ...]
    """`File.td:12` of the definition, then of each `defm` that led to it."""
    fields: Mapping[str, Value]

    def text(self, field: str) -> str:
        """A string, or the name of a record."""
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    def number(self, field: str) -> int:
        """An `int`, a `bit` or `bits`."""
        value = self.fields.get(field)
        if isinstance(value, tuple):
            return sum(1 << position for position, bit in enumerate(value) if bit == 1)
        return value if isinstance(value, int) else 0

    def flag(self, field: str) -> bool | None:
        """A `bit`; None if it is unset."""
        return bool(self.fields[field]) if field in self.fields else None

    def texts(self, field: str) -> tuple[str, ...]:
        """A list of strings, records or dags."""
        return tuple(item for item in self._items(field) if isinstance(item, str))

    def numbers(self, field: str) -> tuple[int, ...]:
        """The value of a field that is a list of integers."""
        return tuple(item for item in self._items(field) if isinstance(item, int))

    def arguments(self, field: str) -> tuple[Dag, ...]:
        """The arguments of a dag such as `(ins GPR:$a)`."""
        return parse_dag(self.text(field) or "(ops)").children

    def _items(self, field: str) -> tuple[Value, ...]:
        value = self.fields.get(field)
        return value if isinstance(value, tuple) else ()


class Records(Mapping[str, Record]):
    """The records of some classes, by name."""

    def __init__(self, dump: Path, wanted: Collection[Fields]) -> None:
        self._by_name: dict[str, Record] = {}
        self._by_class: dict[str, list[Record]] = defaultdict(list)
        for record in sorted(_read(dump, wanted), key=lambda record: _in_order(record.name)):
            self._by_name[record.name] = record
            for kind in record.classes:
                self._by_class[kind].append(record)

    def of(self, kind: str) -> list[Record]:
        """The records of a class, in TableGen's order."""
        return self._by_class[kind]

    def is_a(self, name: str | int, kind: str) -> bool:
        """Whether a record of that name and class is among them."""
        record = self._by_name.get(str(name))
        return record is not None and kind in record.classes

    def by_mode(self, name: str) -> dict[str, str]:
        """What a record such as a `ValueTypeByHwMode` stands for in each hardware mode."""
        if not self.is_a(name, "HwModeSelect"):
            return {}
        return dict(zip(self[name].texts("Modes"), self[name].texts("Objects"), strict=True))

    def in_mode(self, name: str, mode: str) -> str:
        """What a record stands for in one hardware mode: most stand for themselves."""
        choices = self.by_mode(name) or {mode: name}
        return choices.get(mode) or choices.get("DefaultMode") or next(iter(choices.values()))

    def __getitem__(self, name: str) -> Record:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


def _read(dump: Path, wanted: Collection[Fields]) -> Iterator[Record]:
    @cache
    def plan(classes: tuple[str, ...]) -> tuple[frozenset[str], set[str]] | None:
        tables = (*wanted, {"HwModeSelect": "Modes Objects"})
        lists = [table[kind] for table in tables for kind in classes if kind in table]
        return (frozenset(classes), set(" ".join(lists).split())) if lists else None

    try:
        with dump.open("rb") as file:
            for name, raw in ijson.kvitems(file, ""):
                if name[0] != "!" and (found := plan(tuple(raw["!superclasses"]))):
                    classes, names = found
                    fields = {key: _value(raw[key]) for key in names if raw.get(key) is not None}
                    places = tuple(map(sys.intern, raw.get("!locs", ())))
                    yield Record(name, classes, places, fields)
    except (OSError, ijson.JSONError) as error:
        raise MirtoolError(f"llvm-tblgen --dump-json left no whole dump: {error}") from error


def _value(raw: object) -> Value:
    if isinstance(raw, dict):
        return sys.intern(raw["printable"])
    if isinstance(raw, list):
        return tuple(map(_value, raw))
    return raw if isinstance(raw, int | str) else None


def _in_order(name: str) -> str:
    """TableGen compares the numbers in names by value."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
