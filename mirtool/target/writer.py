"""Writing target files. The same tables always give the same members, in the same order."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

from mirtool.target.archive import FORMAT, FORMAT_VERSION, MANIFEST, Archive, Json
from mirtool.target.choice import Choice
from mirtool.target.description import DEFAULT_SETTINGS, FLAG_TABLES, TargetDescription
from mirtool.target.folder import COMMON
from mirtool.target.records import Intrinsic, Opcode
from mirtool.target.rows import Encoder
from mirtool.target.tables import Tables

_PAGE_SIZE = 1 << 17
"""Bytes of rows in one member: few enough to inflate in 0.1 ms, enough to keep members few."""

_Members = Iterator[tuple[str, bytes]]


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
_Record = TypeVar("_Record", bound=_Named)


def pack_tables(
    llvm_version: str,
    targets: Iterable[TargetDescription],
    generic_opcodes: Iterable[Opcode] = (),
    intrinsics: Iterable[Intrinsic] = (),
) -> bytes:
    """The content of a target file. Only one of `targets` at a time needs to be in memory."""

    def members() -> _Members:
        entries = {}
        for target in targets:
            entries[target.name] = {
                "default_triple": target.default_triple,
                "architectures": dict(target.architectures),
                "marches": dict(target.marches),
            }
            yield from _inside(target.name, _target_members(target))
        yield from _inside(COMMON, _common_members(list(generic_opcodes), list(intrinsics)))
        manifest = {FORMAT: FORMAT_VERSION, "llvm_version": llvm_version, "targets": entries}
        yield MANIFEST, _json(manifest)

    return _zip(members())


def pack_with_sections(tables: Tables, target: str, sections: Mapping[str, object]) -> bytes:
    """The content of a target file with one target of `tables`, and `sections` added to it."""
    name = tables.target(target).name
    archive = Archive(tables.path)
    members = {
        member: archive.read(member)
        for member in archive.members()
        if member.partition("/")[0] in (name, COMMON)
    }
    members.update(_inside(name, _section_members(sections)))
    manifest = archive.manifest
    members[MANIFEST] = _json({**manifest, "targets": {name: manifest["targets"][name]}})
    return _zip(members.items())


def _common_members(opcodes: Sequence[Opcode], intrinsics: Sequence[Intrinsic]) -> _Members:
    encoder = Encoder((), (), ())
    yield from _table("opcodes", [opcodes], encoder.opcode)
    yield from _pages("operands", [], ([row] for row in encoder.operand_rows()))
    yield from _table("intrinsics", [intrinsics], encoder.intrinsic)


def _target_members(target: TargetDescription) -> _Members:
    encoder = Encoder(
        _names(target.registers),
        _names(target.classes.values[0]),
        _names(target.subreg_indices.values[0]),
    )
    yield from _table("opcodes", target.opcodes.values, encoder.opcode)
    yield from _pages("operands", [], ([row] for row in encoder.operand_rows()))
    yield from _table("registers", [target.registers], encoder.register)
    yield from _table("classes", target.classes.values, encoder.register_class)
    yield from _table("subreg_indices", target.subreg_indices.values, encoder.subreg_index)
    yield from _table("banks", target.banks.values, encoder.bank)
    yield from _table("register_masks", [target.register_masks], encoder.register_mask)
    yield from _table("features", [target.features], encoder.feature)
    yield from _table("cpus", [target.cpus], encoder.cpu)
    for name, document in _documents(target, encoder).items():
        yield f"{name}.json", _json(document)
    yield from _section_members(target.sections)


def _documents(target: TargetDescription, encoder: Encoder) -> dict[str, Json]:
    settings = {name: Choice([value]) for name, value in DEFAULT_SETTINGS.items()}
    settings.update(target.settings)
    return {
        "target": {
            "flags": {name: dict(target.flags.get(name, {})) for name in FLAG_TABLES},
            "settings": {name: _choice(choice) for name, choice in settings.items()},
            "variants": {
                "opcodes": _variants(target.opcodes),
                "classes": _variants(target.classes),
                "subreg_indices": _variants(target.subreg_indices),
                "banks": _variants(target.banks),
            },
        },
        "features": {
            "default": _choice(target.default_features),
            "adjusted": {name: _choice(on) for name, on in target.adjusted_features.items()},
        },
        "reserved": {
            "kinds": target.function_kinds,
            "groups": [(encoder.register_set(group), _choice(on)) for group, on in target.reserved],
        },
        "dwarf_numbers": _choice(target.dwarf_numbers),
        "immediates": _choice(target.immediates, _immediates),
    }


def _section_members(sections: Mapping[str, object]) -> _Members:
    return ((f"sections/{name}.json", _json(value)) for name, value in sections.items())


def _immediates(by_type: Mapping[int, Sequence[range]]) -> Json:
    return [(type, [(r.start, r.stop, r.step) for r in ranges]) for type, ranges in by_type.items()]


def _choice(choice: Choice[T], encode: Callable[[T], Json] = lambda value: value) -> Json:
    return [list(map(encode, choice.values)), choice.tests]


def _variants(choice: Choice[T]) -> Json:
    return [list(range(len(choice.values))), choice.tests]


def _table(
    name: str, variants: Sequence[Sequence[_Record]], encode: Callable[[_Record], Json]
) -> _Members:
    def line(records: tuple[_Record, ...]) -> list[Json]:
        alike = records.count(records[0]) == len(records)
        return [encode(record) for record in (records[:1] if alike else records)]

    return _pages(name, _names(variants[0]), map(line, zip(*variants, strict=True)))


def _pages(table: str, names: list[str], lines: Iterable[Json]) -> _Members:
    pages: dict[int, list[bytes]] = {}
    size = _PAGE_SIZE
    for position, line in enumerate(map(_json, lines)):
        if size >= _PAGE_SIZE:
            page = pages[position] = []
            size = 0
        page.append(line)
        size += len(line)
    yield f"{table}/index.json", _json({"pages": list(pages), "names": names})
    for start, page in pages.items():
        yield f"{table}/{start}.jsonl", b"\n".join(page)


def _names(records: Iterable[_Named]) -> list[str]:
    return [record.name for record in records]


def _inside(folder: str, members: _Members) -> _Members:
    return ((f"{folder}/{name}", content) for name, content in members)


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _zip(members: Iterable[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            # A bare ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()
