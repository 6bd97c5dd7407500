"""Registers, classes and banks of a target that no probe has seen.

The records lack all that TableGen derives: tuples, composed subregister indices, lane masks and
inferred classes. Those come from the listing of `--gen-register-info --register-info-debug`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mirtool.tablegen.catalog import ValueType
from mirtool.tablegen.definitions import read_types
from mirtool.tablegen.records import Record, Records
from mirtool.tablegen.tblgen import TableGen
from mirtool.target import Register, RegisterBank, RegisterClass, RegisterMask, SubregIndex

FIELDS = {
    "Register": "HWEncoding isConstant Aliases DwarfNumbers",
    "RegisterClass": "RegTypes Size RegInfos TSFlags",
    "RegInfo": "RegSize",
    "RegisterBank": "Name RegisterClasses",
}
_UNKNOWN_RANGE = 65535


@dataclass(slots=True)
class _ListingEntry:
    """One item of the listing. MIR's spelling of registers and classes is in lower case."""

    written: str
    values: dict[str, list[str]] = field(default_factory=dict)
    subregs: dict[str, str] = field(default_factory=dict)

    def names(self, key: str) -> list[str]:
        return [name.lower() for name in self.values[key]]

    def in_mode(self, key: str, mode: str) -> int:
        by_mode = dict(word.split(":") for word in self.values[key] if ":" in word)
        return int(by_mode.get(mode) or by_mode["Default"])

    @property
    def lane_mask(self) -> int:
        return int(self.values["LaneMask"][0], 16)


class RegisterInfo:
    """The tables that describe registers."""

    def __init__(self, tblgen: TableGen, records: Records) -> None:
        _, log = tblgen.run("gen-register-info", "--register-info-debug")
        listing = _read_listing(log.read_text(errors="replace"))
        # Since LLVM 22, the output is several files.
        parts = sorted(tblgen.folder.glob("gen-register-info*.inc"))
        self._generated = "".join(part.read_text(errors="replace") for part in parts)
        self._records = records
        self._types = read_types(records)
        self._indices = listing["SubRegIndex"]
        self._registers = {entry.written.lower(): entry for entry in listing["Register"]}
        self._classes = {entry.written.lower(): entry for entry in listing["RegisterClass"]}
        self._members = {name: frozenset(rc.names("Regs")) for name, rc in self._classes.items()}
        self._bits = {name: 1 << number for number, name in enumerate(self._classes)}

    def registers(self) -> Iterator[Register]:
        """The registers, in LLVM's order."""
        superregs: dict[str, set[str]] = defaultdict(set)
        for name, entry in self._registers.items():
            for part in entry.subregs.values():
                superregs[part].add(name)
        owners = self._unit_owners()
        owned = defaultdict(list)
        for unit, names in enumerate(owners):
            for name in names:
                owned[name].append(unit)
        for number, (name, entry) in enumerate(self._registers.items(), 1):
            record = self._records.get(entry.written)
            classes = tuple(rc for rc, members in self._members.items() if name in members)
            units = {unit for part in (name, *entry.subregs.values()) for unit in owned[part]}
            yield Register(
                name,
                number,
                units=sum(1 << unit for unit in units),
                subregs=frozenset(entry.subregs.values()),
                superregs=frozenset(superregs[name]),
                subreg_by_index=entry.subregs,
                unit_roots=tuple(sorted({root for unit in units for root in owners[unit]})),
                classes=classes,
                encoding=record.number("HWEncoding") if record else 0,
                is_constant=bool(record and record.number("isConstant")),
                is_allocatable=any(map(self._is_allocatable, classes)),
            )

    def dwarf_numbers(self) -> list[int]:
        """The DWARF number of each register, in the first flavour; -1 where it has none."""
        records = (self._records.get(entry.written) for entry in self._registers.values())
        return [(*(record.numbers("DwarfNumbers") if record else ()), -1)[0] for record in records]

    def subreg_indices(self, mode: str) -> Iterator[SubregIndex]:
        """The subregister indices in one hardware mode."""
        for number, entry in enumerate(self._indices, 1):
            size, offset = (entry.in_mode(key, mode) for key in ("Size", "Offset"))
            known = [value if value < _UNKNOWN_RANGE else None for value in (size, offset)]
            yield SubregIndex(entry.written, number, entry.lane_mask, *known)

    def classes(self, mode: str) -> Iterator[RegisterClass]:
        """The register classes in one hardware mode."""
        for number, (name, entry) in enumerate(self._classes.items()):
            record = self._defining_record(entry)
            types = [self._types[self._records.in_mode(t, mode)] for t in record.texts("RegTypes")]
            size = record.number("Size") or types[0].size
            if infos := record.text("RegInfos"):
                size = self._records[self._records.in_mode(infos, mode)].number("RegSize")
            subclasses = entry.names("SubClasses")
            yield RegisterClass(
                name,
                number,
                members=tuple(entry.names("Regs")),
                size=size,
                is_allocatable=self._is_allocatable(name),
                types=tuple(dict.fromkeys(map(_spelling, types))),
                subclass_mask=self._mask(subclasses),
                lane_mask=entry.lane_mask,
                ts_flags=record.number("TSFlags"),
                largest_legal_superclass=name,
                subclass_with_subreg={
                    index: name if name in having else having[0]
                    for index, parts in self._parts.items()
                    if (having := [rc for rc in subclasses if rc in parts])
                },
                superreg_class_masks={
                    index: mask
                    for index, parts in self._parts.items()
                    if (mask := self._mask(rc for rc in parts if parts[rc] <= self._members[name]))
                },
            )

    def banks(self, classes: Iterable[RegisterClass]) -> Iterator[RegisterBank]:
        """A bank covers its classes, their subclasses, and the classes of their subregisters."""
        by_name = {rc.name: rc for rc in classes}
        for number, record in enumerate(self._records.of("RegisterBank")):
            covered: set[str] = set()
            waiting = [name.lower() for name in record.texts("RegisterClasses")]
            while waiting:
                if (name := waiting.pop()) not in covered:
                    covered.add(name)
                    waiting += self._classes[name].names("SubClasses")
                    waiting += (
                        rc.name
                        for rc in by_name.values()
                        if any(mask & self._bits[name] for mask in rc.superreg_class_masks.values())
                    )
            size = max((by_name[name].size for name in covered), default=0)
            yield RegisterBank(record.text("Name").lower(), number, size, frozenset(covered))

    def masks(self) -> Iterator[RegisterMask]:
        """The register masks, one for each `CalleeSavedRegs` record."""
        for name, text in re.findall(r"(\w+)_RegMask\[\] = \{([^}]*)\}", self._generated):
            words = text.replace(",", " ").split()
            bits = sum(int(word, 16) << 32 * position for position, word in enumerate(words))
            kept = (register for n, register in enumerate(self._registers, 1) if bits >> n & 1)
            yield RegisterMask(name.lower(), frozenset(kept))

    @cached_property
    def _parts(self) -> Mapping[str, Mapping[str, frozenset[str]]]:
        """By index: each class whose registers all have that part, with those parts."""
        parts: dict[str, dict[str, frozenset[str]]] = {i.written: {} for i in self._indices}
        for rc, members in self._members.items():
            tables = [self._registers[name].subregs for name in members]
            for index in set(parts).intersection(*tables) if tables else ():
                parts[index][rc] = frozenset(table[index] for table in tables)
        return parts

    def _unit_owners(self) -> list[set[str]]:
        """A register without parts owns a unit; so does each pair of `Aliases`."""
        owners = [{name} for name, entry in self._registers.items() if not entry.subregs]
        for record in self._records.of("Register"):
            owners += ({record.name.lower(), alias.lower()} for alias in record.texts("Aliases"))
        return owners

    def _defining_record(self, entry: _ListingEntry) -> Record:
        """An inferred class is like its smallest superclass."""
        names = (entry.written, *reversed(entry.values["SuperClasses"]))
        return next(self._records[n] for n in names if self._records.is_a(n, "RegisterClass"))

    def _is_allocatable(self, rc: str) -> bool:
        return self._classes[rc].values["Allocatable"] == ["1"]

    def _mask(self, classes: Iterable[str]) -> int:
        return sum(self._bits[name] for name in classes)


def _read_listing(text: str) -> Mapping[str, list[_ListingEntry]]:
    listing = defaultdict(list)
    for kind, name, body in re.findall(r"^(\w+) (\S+):\n((?:\t.*\n)+)", text, re.MULTILINE):
        entry = _ListingEntry(name)
        for key, *words in map(str.split, body.splitlines()):
            if key == "SubReg":
                entry.subregs[words[0]] = words[2].lower()
            else:
                entry.values[key.removesuffix(":")] = words
        listing[kind].append(entry)
    return listing


def _spelling(type: ValueType) -> str:
    return str(type.low_level or "untyped")
