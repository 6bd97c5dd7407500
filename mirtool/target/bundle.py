"""The target files that come with mirtool. A member that several of them have is stored once."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from mirtool.target.archive import MANIFEST, SHARED, Archive
from mirtool.target.writer import encode_json, zip_members

_NOT_COPIED = (MANIFEST, "common/dialect.json")
"""A release's dialect is stored in `mirtool.dialect`, so that reading it needs no tables."""
_WORTH_SHARING = 4096
"""The size in bytes below which sharing a member is not worth opening a second file."""


def pack_bundles(files: Mapping[str, Path]) -> dict[str, bytes]:
    """The bytes of each of these target files and of their shared file, by file name."""
    archives = {name: Archive(path) for name, path in files.items()}
    contents = {
        name: {
            member: archive.read(member)
            for member in archive.members()
            if member not in _NOT_COPIED
        }
        for name, archive in archives.items()
    }
    holders = Counter(
        (_folder(member), data) for each in contents.values() for member, data in each.items()
    )
    keys = {
        (folder, data): f"{folder}/{hashlib.sha256(data).hexdigest()[:12]}"
        for (folder, data), count in holders.items()
        if count > 1 and len(data) >= _WORTH_SHARING
    }
    packed = {SHARED: zip_members(_by_folder({key: data for (_, data), key in keys.items()}))}
    for name, members in contents.items():
        found = {member: keys.get((_folder(member), data)) for member, data in members.items()}
        shared = {member: key for member, key in sorted(found.items()) if key}
        own = {member: data for member, data in members.items() if member not in shared}
        manifest = encode_json({**archives[name].manifest, "shared": shared})
        packed[name] = zip_members([*_by_folder(own), (MANIFEST, manifest)])
    return packed


def _by_folder(members: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """An inner archive for each folder, so that opening one target lists no other's members."""
    for folder, group in groupby(sorted(members.items()), lambda member: _folder(member[0])):
        yield f"{folder}.zip", zip_members(group)


def _folder(member: str) -> str:
    return member.partition("/")[0]
