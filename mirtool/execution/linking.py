"""Placing the sections of one object file in memory, and relocating them.

Each section and each undefined symbol gets a slot in the order of their names. Two compilations
of one module then agree on every address that the program can take.
"""

from bisect import bisect_right
from io import BytesIO
from operator import attrgetter
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from mirtool.execution.processors import processors

_SECTIONS = 0x0100_0000
_SLOT = 1 << 15
_EXTERNALS = 0x0040_0000
_EXTERNAL_SLOT = 1 << 12
_GOT = 0x0020_0000


class LoadedSection(NamedTuple):
    address: int
    size: int
    data: bytearray
    """Its first bytes. The rest are zero."""
    is_writable: bool


class Symbol(NamedTuple):
    address: int
    size: int | None
    """None if the object does not define it."""


class Image:
    """A linked object file."""

    def __init__(self, object_file: bytes) -> None:
        elf: Any = ELFFile(BytesIO(object_file))
        headers = list(elf.iter_sections())
        table = elf.get_section_by_name(".symtab")
        entries = list(table.iter_symbols()) if table else []
        self._sections = _place(headers, entries)
        self.symbols: dict[str, Symbol] = {}
        self.unknown_relocations: dict[int, int] = {}
        """By its address, the number of each relocation that could not be applied."""
        external = sorted(e.name for e in entries if e["st_shndx"] in ("SHN_UNDEF", "SHN_COMMON"))
        slots = {name: _EXTERNALS + at * _EXTERNAL_SLOT for at, name in enumerate(external)}
        self._addresses = []
        for entry in entries:
            section = self._sections.get(entry["st_shndx"])
            address = section.address + entry["st_value"] if section else slots.get(entry.name, 0)
            self._addresses.append(address)
            if entry.name and address:
                self.symbols[entry.name] = Symbol(address, entry["st_size"] if section else None)
        for header in headers:
            if header["sh_type"] == "SHT_RELA" and header["sh_info"] in self._sections:
                self._relocate(self._sections[header["sh_info"]], header, elf["e_machine"])
        got = bytearray(b"".join(address.to_bytes(8, "little") for address in self._addresses))
        self.sections = [LoadedSection(_GOT, len(got), got, False), *self._sections.values()]
        """In the order of their addresses."""
        self.externals = range(_EXTERNALS, _EXTERNALS + len(external) * _EXTERNAL_SLOT)

    def section_at(self, address: int) -> LoadedSection | None:
        section = self.sections[bisect_right(self.sections, address, key=attrgetter("address")) - 1]
        return section if 0 <= address - section.address < section.size else None

    def read(self, address: int, size: int) -> bytes:
        """Bytes of the section at that address, and zeros past its end."""
        section = self.section_at(address)
        start = address - section.address if section else 0
        return bytes(section.data[start : start + size] if section else b"").ljust(size, b"\0")

    def _relocate(self, section: LoadedSection, table: Any, machine: str) -> None:
        known = next((each.relocations for each in processors() if each.elf_machine == machine), {})
        entries = [(each, known.get(each["r_info_type"])) for each in table.iter_relocations()]
        values: dict[int, int] = {}
        for entry, kind in sorted(entries, key=lambda pair: bool(pair[1] and pair[1].is_paired)):
            offset, symbol = entry["r_offset"], entry["r_info_sym"]
            place = section.address + offset
            if kind is None:
                self.unknown_relocations[place] = entry["r_info_type"]
            elif kind.size:
                address = _GOT + 8 * symbol if kind.uses_got else self._addresses[symbol]
                value = kind.value(address + entry["r_addend"], place)
                values[place] = values.get(value, 0) if kind.is_paired else value
                span = slice(offset, offset + kind.size)
                new = kind.encode(int.from_bytes(section.data[span], "little"), values[place])
                section.data[span] = new.to_bytes(kind.size, "little")


def _place(headers: list[Any], symbols: list[Any]) -> dict[int, LoadedSection]:
    """The sections that a program needs, by their indices. Those with named symbols come first."""
    named = {
        symbol["st_shndx"]
        for symbol in symbols
        if symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT")
        and not symbol.name.startswith(".L")
    }
    needed = [
        (index not in named, header.name, index)
        for index, header in enumerate(headers)
        if header["sh_flags"] & SH_FLAGS.SHF_ALLOC and header.name != ".eh_frame"
    ]
    sections, address = {}, _SECTIONS
    for _, _, index in sorted(needed):
        header = headers[index]
        data = bytearray(b"" if header["sh_type"] == "SHT_NOBITS" else header.data())
        is_writable = bool(header["sh_flags"] & SH_FLAGS.SHF_WRITE) and ".rel.ro" not in header.name
        sections[index] = LoadedSection(address, header["sh_size"], data, is_writable)
        address += (header["sh_size"] // _SLOT + 1) * _SLOT
    return sections
