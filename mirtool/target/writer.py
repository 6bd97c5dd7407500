"""Writing target files. The same tables always give the same members, in the same order."""

import io
import json
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

from mirtool.target.archive import FORMAT, FORMAT_VERSION, MANIFEST, Json
from mirtool.target.choice import Choice
from mirtool.target.description import FLAG_TABLES, CommonDescription, TargetDescription
from mirtool.target.folder import COMMON
from mirtool.target.rows import Encoder
from mirtool.target.tables import Tables

_PAGE_SIZE = 1 << 17
"""The bytes of rows in one member. A page of this size inflates in 0.1 ms."""

_Members = Iterator[tuple[str, bytes]]


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
_Record = TypeVar("_Record", bound=_Named)


def pack_tables(common: CommonDescription, targets: Iterable[TargetDescription]) -> bytes:
    """The content of a target file. Only one of `targets` at a time needs to be in memory."""

    def members() -> _Members:
        entries = {}
        for target in targets:
            entries[target.name] = {
                "default_triple": target.default_triple,
                "architectures": dict(target.architectures),
                "marches": dict(target.marches),
                "implied_cpus": dict(target.implied_cpus),
            }
            yield from _inside(target.name, _target_members(target))
        yield from _inside(COMMON, _common_members(common))
        manifest = {FORMAT: FORMAT_VERSION, "llvm_version": common.llvm_version, "targets": entries}
        yield MANIFEST, encode_json(manifest)

    return zip_members(members())


def repack(
    tables: Tables, documents: Mapping[str, object], targets: Collection[str] | None = None
) -> bytes:
    """The content of a target file with these `targets` of `tables`, or with all of them.

    `documents` are JSON values to add to it, by names such as `Mips/sections/patterns`.
    """
    archive = tables.archive
    names = tables.target_names if targets is None else targets
    members = {
        member: archive.read(member)
        for member in archive.members()
        if member.partition("/")[0] in (*names, COMMON)
    }
    members.update((f"{name}.json", encode_json(value)) for name, value in documents.items())
    manifest = {key: value for key, value in archive.manifest.items() if key != "shared"}
    manifest["targets"] = {name: manifest["targets"][name] for name in names}
    return zip_members([*members.items(), (MANIFEST, encode_json(manifest))])


def _common_members(common: CommonDescription) -> _Members:
    encoder = Encoder((), (), ())
    yield from _table("opcodes", [common.generic_opcodes], encoder.opcode)
    yield from _pages("operands", [], ([row] for row in encoder.operand_rows()))
    yield from _table("intrinsics", [common.intrinsics], encoder.plain)
    yield from _table("passes", [common.passes], encoder.plain)
    yield "pipeline_passes.json", encode_json(common.pipeline_passes)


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
    yield from _table("branches", [target.branches], encoder.plain)
    for name, document in _documents(target, encoder).items():
        yield f"{name}.json", encode_json(document)
    for name, section in target.sections.items():
        yield f"sections/{name}.json", encode_json(section)


def _documents(target: TargetDescription, encoder: Encoder) -> dict[str, Json]:
    return {
        "target": {
            "flags": {name: dict(target.flags.get(name, {})) for name in FLAG_TABLES},
            "settings": {name: _choice(choice) for name, choice in target.settings.items()},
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
    for position, line in enumerate(map(encode_json, lines)):
        if size >= _PAGE_SIZE:
            page = pages[position] = []
            size = 0
        page.append(line)
        size += len(line)
    yield f"{table}/index.json", encode_json({"pages": list(pages), "names": names})
    for start, page in pages.items():
        yield f"{table}/{start}.jsonl", b"\n".join(page)


def _names(records: Iterable[_Named]) -> list[str]:
    return [record.name for record in records]


def _inside(folder: str, members: _Members) -> _Members:
    return ((f"{folder}/{name}", content) for name, content in members)


def encode_json(value: object) -> bytes:
    """The content of a JSON member."""
    return json.dumps(value, separators=(",", ":")).encode()


def zip_members(members: Iterable[tuple[str, bytes]]) -> bytes:
    """A ZIP archive of these names and contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            method = zipfile.ZIP_STORED if name.endswith(".zip") else zipfile.ZIP_DEFLATED
            # A bare ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content, method, 9)
    return buffer.getvalue()
