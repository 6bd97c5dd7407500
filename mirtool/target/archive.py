"""Reading target files: ZIP archives of JSON, whose long tables are decoded a row at a time."""

import io
import json
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, overload

from mirtool.diagnostics import MirtoolError
from mirtool.files import MAX_BYTES

FORMAT = "mirtool-target"
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
SHARED = "shared.zip"
"""The file beside the bundled target files that holds the members which several of them share."""

_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)

Json: TypeAlias = Any
Record = TypeVar("Record")
Default = TypeVar("Default")


class _Zip:
    """A ZIP archive in which a nested archive `NAME.zip` may replace the folder `NAME`.

    Listing the members of all targets would otherwise be the main cost of opening one.
    """

    def __init__(self, content: bytes) -> None:
        # Held in memory, since forked workers would share an open file's position.
        self._outer = zipfile.ZipFile(io.BytesIO(content))
        self._inner = cache(lambda name: zipfile.ZipFile(io.BytesIO(self._outer.read(name))))

    def holder(self, member: str) -> zipfile.ZipFile:
        """The archive, outer or nested, in which to look for a member."""
        name = f"{member.partition('/')[0]}.zip"
        return self._inner(name) if name in self._outer.NameToInfo else self._outer

    def read(self, member: str) -> bytes:
        return self.holder(member).read(member)

    def members(self) -> Iterator[str]:
        for name in self._outer.namelist():
            yield from self._inner(name).namelist() if name.endswith(".zip") else [name]


class Archive:
    """An open target file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if not path.is_file() or path.stat().st_size > MAX_BYTES:
                raise ValueError
            self._zip = _Zip(path.read_bytes())
            self.manifest: Json = json.loads(self._zip.read(MANIFEST))
            self.format: int = self.manifest[FORMAT]
            self._shared: dict[str, str] = dict(self.manifest.get("shared", {}))
        except OSError as error:
            raise MirtoolError(f"cannot read {path}: {error.strerror}") from error
        except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
            raise MirtoolError(
                f"{path} is not a target file; 'mirtool target import' makes one"
            ) from error
        if self.format not in range(1, FORMAT_VERSION + 1):
            raise MirtoolError(
                f"{path} has target file format {self.format}, and this mirtool reads formats up "
                f"to {FORMAT_VERSION}; upgrade mirtool, or import the target again"
            )

    def members(self) -> list[str]:
        """The names of all members."""
        return [*self._zip.members(), *self._shared]

    def __contains__(self, member: str) -> bool:
        try:
            return member in self._shared or member in self._zip.holder(member).NameToInfo
        except (zipfile.BadZipFile, zlib.error) as error:
            raise self.damaged(member) from error

    def read(self, member: str) -> bytes:
        """The content of a member."""
        try:
            if member in self._shared:
                return _open_shared(self.path.with_name(SHARED)).read(self._shared[member])
            return self._zip.read(member)
        except (zipfile.BadZipFile, zlib.error, KeyError, OSError) as error:
            raise self.damaged(member) from error

    def load(self, member: str) -> Json:
        """The value of a JSON member."""
        with self.decoding(member):
            return json.loads(self.read(member))

    @contextmanager
    def decoding(self, place: str) -> Iterator[None]:
        """Turns the errors of JSON with the wrong shape into one that names `place`."""
        try:
            yield
        except _WRONG_SHAPE as error:
            raise self.damaged(place) from error

    def damaged(self, place: str) -> MirtoolError:
        """The error for a part of the file that cannot be decoded."""
        return MirtoolError(f"{self.path} is damaged in {place}; import the target again")


@cache
def _open_shared(path: Path) -> _Zip:
    return _Zip(path.read_bytes())


class Rows:
    """A stored table: its names, and for each a row, or one row for each variant of the table."""

    def __init__(self, archive: Archive, folder: str) -> None:
        self.archive = archive
        self.folder = folder
        self._pages: dict[int, list[bytes]] = {}
        self.decoded: dict[object, Any] = {}
        """The records decoded so far. Variants of the table share a record if their rows agree."""

    @cached_property
    def _index(self) -> Json:
        return self.archive.load(f"{self.folder}/index.json")

    @cached_property
    def names(self) -> list[str]:
        """The name of each row."""
        with self.archive.decoding(self.folder):
            names: list[str] = self._index["names"]
        return names

    @cached_property
    def positions(self) -> dict[str, int]:
        """The row of each name."""
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def variants(self, position: int) -> list[Json]:
        """The parsed row of each variant of the table, or a single row if all variants agree."""
        starts = self._index["pages"]
        start = starts[bisect_right(starts, position) - 1]
        if start not in self._pages:
            self._pages[start] = self.archive.read(f"{self.folder}/{start}.jsonl").split(b"\n")
        variants: list[Json] = json.loads(self._pages[start][position - start].decode())
        return variants


class Table(Mapping[str, Record]):
    """Records by name, in LLVM's order, each decoded on its first use."""

    __slots__ = ("_decode", "_records", "_rows", "_variant")

    def __init__(
        self, rows: Rows, decode: Callable[[str, int, Json], Record], variant: int = 0
    ) -> None:
        self._rows = rows
        self._decode = decode
        self._variant = variant
        self._records: dict[str, Record] = {}

    def __getitem__(self, name: str) -> Record:
        try:
            return self._records[name]
        except KeyError:
            return self.at(self._rows.positions[name])

    @overload
    def get(self, name: str, /) -> Record | None: ...
    @overload
    def get(self, name: str, /, default: Record | Default) -> Record | Default: ...
    def get(self, name: str, /, default: object = None) -> object:
        record = self._records.get(name)
        if record is not None:
            return record
        position = self._rows.positions.get(name)
        return default if position is None else self.at(position)

    def at(self, position: int) -> Record:
        """The record in a given row."""
        name = self._rows.names[position]
        if name not in self._records:
            self._records.setdefault(name, self._rows.decoded.get(name) or self._read(position))
        return self._records[name]

    def _read(self, position: int) -> Record:
        rows = self._rows
        name = rows.names[position]
        try:
            variants = rows.variants(position)
            row = variants[self._variant if len(variants) > 1 else 0]
            key = (name, variants.index(row)) if len(variants) > 1 else name
            if key not in rows.decoded:
                rows.decoded.setdefault(key, self._decode(name, position, row))
        except _WRONG_SHAPE as error:
            raise rows.archive.damaged(f"{rows.folder}, at {name}") from error
        record: Record = rows.decoded[key]
        return record

    def __contains__(self, name: object) -> bool:
        return name in self._rows.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows.names)

    def __len__(self) -> int:
        return len(self._rows.names)
